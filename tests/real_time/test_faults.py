"""Each fault strikes a robot that walks and waves.

What counts is what goes over the wire, and what the body does.
"""

import contextlib
import fcntl
import os
import pty
import signal
import termios
import threading
import time

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from deploy_g1 import RobotError
from deploy_g1.client import connection
from deploy_g1.protocol import sdk
from deploy_g1.protocol.settings import ConnectionSettings
from tests.real_time.clock import Clock
from tests.real_time.rig import (
    Wire,
    bus,
    control_pid,
    end_control_process,
    program,
    real_env,
    sent_at,
    standin,
    until,
)

pytestmark = [pytest.mark.slow, pytest.mark.dds]
DEADLINE_S = 0.1
STEP_S = 0.04
FRAME_S = 1 / 15
SET_STATE = 7101
SET_VELOCITY = 7105
BODY_TOPIC = {"builtin": "rt/arm_sdk", "lowlevel": "rt/lowcmd"}
BUILTIN_ONLY = pytest.mark.parametrize("walking", ["builtin"], indirect=True)


@pytest.fixture(scope="module", params=["builtin", "lowlevel"])
def walking(request):
    return request.param


@pytest.fixture(scope="module")
def robot(walking):
    flags = ["--hanging"] if walking == "lowlevel" else []
    with standin("--scripted-operator", *flags) as found:
        yield found


class Scene:
    def __init__(self, robot, walking, process):
        self.robot = robot
        self.walking = walking
        self.process = process
        self.wire = Wire()
        self.clock = Clock()
        until(lambda: len(self.wire.sent(BODY_TOPIC[walking])) > 10)

    def signal(self, number):
        now = time.time()
        self.process.send_signal(number)
        return now

    def enter(self, command):
        return self.robot.enter(command)["time"]

    def holds(self, struck, detection_s, phase="holding"):
        """Asserts that it stands with arms and grip held, and returns the reason that it gives."""
        wire = self.wire
        safe = self.clock.after(struck, detection_s + DEADLINE_S)
        topic = BODY_TOPIC[self.walking]
        reason, when = wire.phase(phase, struck)
        assert when < safe
        assert self.robot.stands_still()
        assert np.ptp(wire.motors(topic, "q", before=struck)[:, 25]) > 0.005
        arms = wire.motors(topic, "q", after=safe)[:, 15:29]
        fingers = wire.motors("rt/dex3/right/cmd", "q", after=safe)
        assert len(arms) > 10
        assert not np.ptp(arms, axis=0).any()
        assert fingers[:, 3] == pytest.approx(0.36)
        assert (wire.motors(topic, "kp", after=safe)[:, 15:29] == 60).all()
        if self.walking == "builtin":
            assert wire.calls(SET_VELOCITY, before=struck)[-1]["velocity"][0] == pytest.approx(-0.2)
            assert wire.calls(SET_VELOCITY, before=safe)[-1]["velocity"] == [0, 0, 0]
            assert not any(any(call["velocity"]) for call in wire.calls(SET_VELOCITY, after=safe))
        return reason

    def damps(self, struck, detection_s):
        wire = self.wire
        safe = self.clock.after(struck, detection_s + DEADLINE_S)
        topic = BODY_TOPIC[self.walking]
        reason, when = wire.phase("damped", struck)
        assert when < safe
        until(
            lambda: self.robot.enter("status")["fallen"] and len(wire.sent(topic, after=safe)) > 5
        )
        driven = slice(12 if self.walking == "builtin" else 0, 29)
        assert not wire.motors(topic, "kp", after=safe).any()
        assert (wire.motors(topic, "kd", after=safe)[:, driven] == 8).all()
        assert self.walking == "lowlevel" or {"data": 1} in wire.calls(SET_STATE, before=safe)
        return reason


@pytest.fixture
def start(robot, walking):
    with contextlib.ExitStack() as exits:
        yield lambda **how: Scene(robot, walking, exits.enter_context(program(walking, **how)))
    if robot:
        status = robot.enter("status")
        assert status["rejected"] == status["strained"] == {}
        robot.enter("mend")
        if (
            status["fallen"]
            or status["state"] not in (1, 500)
            or status["joints"]["waist_pitch"] > 0.1
            or not control_pid()
        ):
            robot.restart()


def test_a_killed_policy_leaves_it_holding(start):
    scene = start()
    assert scene.holds(scene.signal(signal.SIGKILL), 0) == "policy_gone"


def test_a_hung_policy_leaves_it_holding_and_cannot_go_on_later(start):
    scene = start()
    struck = scene.signal(signal.SIGSTOP)
    scene.holds(struck, STEP_S + 0.15, "paused")
    assert scene.wire.phase("holding", struck)[0] == "policy_hung"
    scene.signal(signal.SIGCONT)
    assert scene.process.stdout.readline() == "policy_hung\n"
    scene.holds(struck, STEP_S + 0.15, "paused")


@BUILTIN_ONLY
def test_a_nan_action_leaves_it_holding(start, capfd):
    scene = start()
    assert scene.holds(scene.signal(signal.SIGUSR1), STEP_S) == "bad_action"
    assert "robot_1 has nan in forward_speed" in capfd.readouterr().err


@BUILTIN_ONLY
@pytest.mark.parametrize(
    ("number", "detection_s"), [(signal.SIGINT, STEP_S + 0.15), (signal.SIGUSR2, STEP_S + 0.15)]
)
def test_ctrl_c_or_an_exception_leaves_it_holding(start, number, detection_s):
    scene = start()
    struck = scene.signal(number)
    assert scene.process.wait(10)
    first = next(
        each for each in scene.wire.sent("rt/mate/phase", struck) if '"running"' not in each.data
    )
    scene.holds(struck, detection_s, "paused" if "paused" in first.data else "holding")
    assert connection.status(ConnectionSettings("lo")).phase == "holding"


@BUILTIN_ONLY
def test_a_frozen_camera_leaves_it_holding(start):
    scene = start()
    assert scene.holds(scene.enter("freeze"), 0.5 + FRAME_S) == "camera_frozen"
    assert scene.process.stdout.readline() == "camera_frozen\n"


def test_b_on_the_remote_leaves_it_holding(start):
    scene = start()
    assert scene.holds(scene.enter("press B"), 0) == "operator_stopped"


def test_a_lost_remote_leaves_it_holding(start):
    scene = start()
    assert scene.holds(scene.enter("remote off"), 0.5) == "remote_lost"


@BUILTIN_ONLY
@pytest.mark.parametrize("command", ["mode 802", "press R1+Y"])
def test_a_change_of_mode_leaves_it_holding(start, command):
    scene = start()
    assert scene.holds(scene.enter(command), 0.1) == "mode_changed"


@BUILTIN_ONLY
def test_when_unitrees_controller_damps_by_itself_the_arms_go_limp_too(start):
    scene = start()
    assert scene.damps(scene.enter("mode 1"), 0.1) == "mode_changed"


@BUILTIN_ONLY
@pytest.mark.parametrize("reply", ["empty", "busy"])
def test_a_service_that_does_not_say_its_state_leaves_it_holding(start, reply):
    scene = start()
    assert scene.holds(scene.enter(f"reply {reply}"), 0.1) == "walking_refused"


def states():
    return bus().reader("rt/lowstate", sdk.message("unitree_hg", "LowState"), 2000)


def until_it_holds(scene, command):
    """Returns when the command struck, the states until 0.1 s into holding, and their seconds."""
    reader = states()
    until(reader.take)
    struck = scene.enter(command)
    end = scene.clock.after(scene.wire.phase("holding", struck)[1], 0.1)
    heard = [state for state in reader.take() if struck < sent_at(state) < end]
    return struck, heard, [(state.tick - heard[0].tick) / 1000 for state in heard]


@BUILTIN_ONLY
def test_legs_that_ignore_the_speeds_leave_it_holding(start):
    scene = start()
    struck, heard, seconds = until_it_holds(scene, "stall")
    knees = np.array([[state.motor_state[knee].q for knee in (3, 9)] for state in heard])
    last_step = max(t for t in range(len(heard)) if np.ptp(knees[t:], axis=0).max() > 0.05)
    assert scene.holds(struck, seconds[last_step] + 1) == "legs_stalled"


@BUILTIN_ONLY
def test_a_torso_that_leans_on_an_upright_pelvis_leaves_it_holding(start):
    scene = start()
    struck, heard, seconds = until_it_holds(scene, "lean 0.4")
    scene.enter("lean 0.2")
    pelvis = Rotation.from_quat([state.imu_state.quaternion for state in heard], scalar_first=True)
    waist = Rotation.from_euler(
        "ZXY", [[motor.q for motor in state.motor_state[12:15]] for state in heard]
    )
    assert (
        np.arccos(pelvis.as_matrix()[:, 2, 2]).max() < 0.3
    )  # so its IMU alone would not have shown it
    leans = np.arccos((pelvis * waist).as_matrix()[:, 2, 2]) > 0.3
    # The torso sways, and a lean that is shorter than a tick or two can fall between two polls.
    leaning = np.flatnonzero(leans)
    lasting = [t for t in leaning if leans[t : t + 8].all()] or leaning[-1:]
    assert scene.holds(struck, seconds[lasting[0]]) == "torso_tilt"


@BUILTIN_ONLY
@pytest.mark.parametrize("joint", ["waist_roll", "left_elbow", "right_hand_thumb_2"])
def test_any_motors_error_leaves_it_holding(start, joint):
    scene = start()
    assert scene.holds(scene.enter(f"fault {joint}"), 0) == "motor_error"


def in_terminal(start):
    keys, terminal = pty.openpty()
    before = termios.tcgetattr(terminal)
    scene = start(
        stdin=terminal,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    return scene, keys, before


@BUILTIN_ONLY
def test_a_terminal_that_is_taken_back_leaves_it_holding(start):
    scene, keys, before = in_terminal(start)
    struck = time.time()
    termios.tcsetattr(keys, termios.TCSANOW, before)
    assert scene.holds(struck, 0) == "keyboard_lost"


@BUILTIN_ONLY
def test_a_key_leaves_it_holding_and_the_terminal_is_given_back(start):
    scene, keys, before = in_terminal(start)
    struck = time.time()
    os.write(keys, b" ")
    assert scene.holds(struck, 0) == "operator_stopped"
    assert termios.tcgetattr(keys) != before
    scene.signal(signal.SIGKILL)
    until(lambda: termios.tcgetattr(keys) == before)


@BUILTIN_ONLY
def test_a_competing_controller_leaves_it_holding(start):
    writer = bus().writer("rt/dex3/left/cmd", sdk.message("unitree_hg", "HandCmd"))
    scene = start()
    struck = time.time()
    writer.write(sdk.blank("HandCmd"))
    assert scene.holds(struck, 0) == "competing_controller"


def test_overheating_leaves_it_holding_and_at_unitrees_limit_limp(start):
    scene = start()
    assert scene.holds(scene.enter("heat 112"), 0) == "overheating"
    assert scene.damps(scene.enter("heat 121"), 0) == "overheating"


@BUILTIN_ONLY
def test_a_program_that_starts_while_a_limp_robot_is_damped_gets_a_new_control_process(start):
    scene = start()
    ending = connection.Connection.to_running(ConnectionSettings("lo"))  # this keeps it running
    scene.damps(scene.enter("heat 121"), 0)
    scene.process.kill()
    scene.process.wait()
    threading.Timer(2, ending.channel.close).start()
    with contextlib.closing(real_env()) as env:
        with pytest.raises(RobotError) as refusal:
            env.reset()
        assert "It is limp" not in str(refusal.value)
        assert control_pid() != ending.channel.pid


def test_without_state_unitrees_walking_holds_and_ours_goes_limp(start, walking):
    scene = start()
    assert (scene.holds if walking == "builtin" else scene.damps)(
        scene.enter("cut"), 0.2
    ) == "state_lost"


def test_tilt_makes_it_go_limp(start):
    scene = start()
    reader = states()
    scene.wire.phase("damped", scene.enter("shove"))
    for state in reader.take():
        _, x, y, _ = state.imu_state.quaternion
        if 1 - 2 * (x * x + y * y) < np.cos(1.0):
            break
    assert scene.damps(state.sample_info.source_timestamp / 1e9, 0) == "tilt"


@BUILTIN_ONLY
def test_no_walk_command_outlives_the_control_process(start):
    scene = start()
    end_control_process()
    assert scene.robot.stands_still()
    last = scene.wire.calls(SET_VELOCITY)[-1]
    assert last["velocity"][0] < 0
    assert last["duration"] == 0.25
