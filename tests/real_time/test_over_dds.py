"""The environment and the commands against the stand-in. Here the tests are the operator."""

import functools
import json
import re
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import av
import numpy as np
import pytest
from PIL import Image

import mate_data
from deploy_g1 import RobotError
from deploy_g1.client import connection
from deploy_g1.link.services import Service, finish
from deploy_g1.protocol import sdk
from deploy_g1.protocol.settings import ConnectionSettings
from mate_envs import JOINT_NAMES
from mate_envs.base.extras import missing_lerobot
from mate_envs.robot.actions import STANDARD
from tests.helpers import REFERENCE, mate, mate_in_one_process, need, need_extra
from tests.policies import servers
from tests.real_time.rig import Wire, bus, control_pid, real_env, standin, until

pytestmark = [pytest.mark.slow, pytest.mark.dds]
COMMAND_TOPICS = ("rt/lowcmd", "rt/arm_sdk", "rt/dex3/right/cmd")


@pytest.fixture(scope="module")
def running():
    with standin("--index-first", "right", "--noise", "0.1") as found:
        yield found


@pytest.fixture
def robot(running):
    yield running
    if running:
        status = running.enter("status")
        assert status["rejected"] == status["strained"] == {}
        running.restart()


def phase():
    status = connection.status(ConnectionSettings("lo"))
    return status.phase if status else None


@contextmanager
def operator(robot):
    """Presses A now and then."""
    done = threading.Event()

    def press():
        while not done.wait(1.25):
            print("press A", file=robot.process.stdin, flush=True)

    thread = threading.Thread(target=press)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_it_is_armed_driven_recorded_and_released(robot):
    wire = Wire()
    real = real_env(control_hz=10, index_first="right", max_speed=0.2, observe_instruction=True)
    env = mate_data.Record(real, "store")
    real.unwrapped.task_description = "Fetch my tea."
    with closing(env):
        resetting = threading.Thread(target=env.reset)
        resetting.start()
        until(lambda: phase() == "confirm_ramp", 30)
        robot.enter("press L2+A")
        time.sleep(1)
        assert phase() == "confirm_ramp"
        assert not any(wire.sent(topic) for topic in COMMAND_TOPICS)
        assert not wire.calls(7105)
        with operator(robot):
            resetting.join(20)
        ramp = wire.motors("rt/arm_sdk", "q")
        assert np.abs(np.diff(ramp[:, 12:29], axis=0)).max() <= 0.5 / 50 + 1e-6
        assert ramp[0, 18] == pytest.approx(0.9, abs=0.15)
        assert ramp[[0, 75, -1], 29] == pytest.approx([0, 0.5, 1], abs=0.03)

        action = STANDARD.ready()
        start = robot.enter("status")["place"]
        action[5:19] += np.linspace(-0.25, 0.25, 14)
        action[[0, 4, 19]] = -0.6, 0.2, 0.5
        for step in range(25):
            action[0] *= step < 15
            observation, *outcome = env.step(action)
        assert observation in env.observation_space
        assert observation["instruction"] == "Fetch my tea."
        assert observation["pixels"]["head"].std() > 5
        assert observation["agent_pos"][4:21] == pytest.approx(action[4:], abs=0.06)
        status = robot.enter("status")
        assert 0.15 < np.hypot(*np.subtract(status["place"], start)[:2]) < 0.35
        assert status["height"] < 0.74
        assert observation["joint_pos"] == pytest.approx(
            [status["joints"][name] for name in JOINT_NAMES], abs=0.1
        )
        with (
            pytest.raises(RobotError, match="driving the robot already"),
            closing(real_env()) as second,
        ):
            second.reset()
        robot.enter("press X 0.3")
        while not any(outcome[1:3]):
            observation, *outcome = env.step(action)
        assert outcome == [4, True, False, {"is_success": True, "milestone": 4, "failure": ""}]
    assert phase() == "holding"
    with (
        pytest.raises(RobotError, match="held with walking='builtin'"),
        closing(real_env(walking="lowlevel")) as other,
    ):
        other.reset()
    assert mate("deploy", "release", "--interface", "lo", "--yes").stdout == "It is released.\n"
    assert robot.enter("status")["weight"] == 0
    until(lambda: not control_pid())

    (episode,) = mate_data.EpisodeStore("store")
    assert (episode.success, episode.scene, episode.provenance["world"]) == (True, None, "standin")
    assert episode.provenance["drivers"]["robot_1"]["instruction"] == "Fetch my tea."
    assert mate_data.verify(episode).ok
    assert episode.actions["robot_1"][:, 0].min() == pytest.approx(-0.2)
    np.testing.assert_array_equal(
        episode.observations["robot_1"]["agent_pos"][-1], observation["agent_pos"]
    )
    assert (
        mate("replay", "store", episode.id, "--out", "a.mp4", "--fps", 5, "--width", 224).returncode
        == 0
    )
    with av.open("a.mp4") as video:
        last = [*video.decode()][-1].to_ndarray(format="rgb24")
    assert np.abs(last.astype(int) - observation["pixels"]["head"]).mean() < 5


def test_a_dry_run_shows_actions_and_sends_none(robot, tmp_path):
    (tmp_path / "mine.py").write_text("def forward(observation):\n    return [0.3] + [0] * 20\n")
    wire = Wire()
    line = ("deploy", "run", "mine.py:forward", "--interface", "lo", "--task", "BottleRelay")
    result = mate(*line, "--dry-run", "-o", "max_cycles=60")
    assert "Not sent: [ 0.30  0.00" in result.stderr
    assert (result.returncode, result.stdout.endswith("The time is up.\n")) == (0, True)
    assert not any(wire.sent(topic) for topic in (*COMMAND_TOPICS, "rt/api/sport/request"))
    until(lambda: not control_pid())


@pytest.mark.parametrize(
    "server",
    [
        functools.partial(servers.groot, config=servers.modalities(video=(["head"], [0]))),
        servers.oft,
    ],
)
def test_a_policy_server_sees_the_robots_camera_and_gives_its_actions(robot, server):
    need_extra("msgpack_numpy", "json_numpy")
    with server() as url:
        name = url + servers.trained_on(cameras=["head"])
        line = ("deploy", "run", name, "--interface", "lo", "--task", "BottleRelay")
        result = mate(*line, "--dry-run", "-o", "max_cycles=12")
    assert (result.returncode, "Not sent: [" in result.stderr) == (0, True), result.stderr
    until(lambda: not control_pid())


def test_the_reference_policy_runs_and_its_trials_are_stored(robot):
    need(not missing_lerobot(), missing_lerobot())
    with operator(robot):
        before = robot.enter("status")["place"][0]
        line = (
            "deploy",
            "run",
            REFERENCE,
            "--interface",
            "lo",
            "--allow",
            "walker",
            "--out",
            "store",
            "--json",
        )
        result = mate(*line, "-o", "max_cycles=40", "--instruction", "Fetch my tea.")
    assert result.returncode == 0, result.stderr
    assert (
        "NO KEYBOARD: only the remote stops the robot. Set the scene. A starts the trial. B stops"
        in result.stderr
    )
    assert (
        json.loads(result.stdout).items()
        >= {"episodes": 1, "successes": 0, "world": "standin"}.items()
    )
    assert 0.45 < robot.enter("status")["place"][0] < 0.75 < before  # it has walked up to the table
    (episode,) = mate_data.EpisodeStore("store")
    assert (episode.failure, episode.provenance["origin"]) == ("time_limit", "policy")
    assert episode.provenance["drivers"]["robot_1"]["checkpoint_sha256"]
    assert episode.provenance["drivers"]["robot_1"]["instruction"] == "Fetch my tea."


def test_the_check_passes_writes_the_overlay_and_commands_nothing(robot):
    wire = Wire()
    (x, y, yaw) = robot.enter("status")["place"]
    result = mate(
        "deploy",
        "check",
        "--interface",
        "lo",
        "--overlay",
        "o.png",
        "--at",
        f"{x},{y},{np.degrees(yaw)}",
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "The stand-in" in result.stdout
    assert not any(wire.sent(topic) for topic in COMMAND_TOPICS)
    assert {each.header.identity.api_id for each in wire.sent("rt/api/sport/request")} == {7001}
    real, simulated, _ = np.hsplit(np.array(Image.open("o.png"), int), 3)
    assert (
        np.abs(real - simulated).mean() < 0.5 * np.abs(real - np.roll(simulated, 40, axis=1)).mean()
    )


def test_the_overlay_shows_what_a_policy_finds_and_fails_where_the_room_lacks_the_mark(robot):
    need(not missing_lerobot(), missing_lerobot())
    check = ("deploy", "check", "--interface", "lo", "--policy", REFERENCE, "--json")
    (x, y, yaw) = robot.enter("status")["place"]

    results = mate_in_one_process(
        (*check, "--overlay", "start.png", "--at", f"{x},{y},{np.degrees(yaw)}"),
        (*check, "--overlay", "goal.png", "--at", "1.3,0.92,90"),  # where the robot does not stand
    )
    at_start, at_goal = (
        next(each for each in json.loads(result.stdout) if each["name"] == "policy")
        for result in results
    )
    found = re.split("Not found|but misses", at_start["detail"])[0]
    assert "midway_table" in found and "bottle" not in found
    real, _, _, marked = np.hsplit(np.array(Image.open("start.png")), 4)
    assert 0 < (real != marked).any(axis=2).mean() < 0.1
    assert not at_goal["ok"] and re.search("misses .*goal_spot", at_goal["detail"])


def test_the_finger_test_finds_the_hand_with_the_other_order(robot):
    line = [sys.executable, "-m", "mate_cli", "deploy", "check", "--interface", "lo", "--fingers"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as check:
        for side in ("left", "right"):
            print("y", file=check.stdin, flush=True)

            def bent(side=side):
                joints = robot.enter("status")["joints"]
                return [
                    name
                    for name in ("index", "middle")
                    if abs(joints[f"{side}_hand_{name}_0"]) > 0.3
                ]

            print(*until(bent, 30), file=check.stdin, flush=True)
        assert "Give --index-first right." in check.communicate(timeout=30)[0]


def test_unitrees_own_client_is_answered_and_a_wrong_crc_is_not_obeyed(running):
    bus()
    client = sdk.module("rpc.client").Client("motion_switcher")
    client._RegistApi(1001, 0)
    code, answer = client._Call(1001, "{}")
    assert (code, json.loads(answer)["name"]) == (0, "ai")
    writer = bus().writer("rt/arm_sdk", sdk.message("unitree_hg", "LowCmd"))
    command = sdk.blank("LowCmd")
    command.motor_cmd[29].q = 1.0
    until(lambda: writer.write(command) or "wrong CRC" in running.enter("status")["rejected"])
    time.sleep(0.2)
    assert running.enter("status")["weight"] == 0
    assert "Did you mean 'freeze'" in running.enter("freez")["detail"]
    running.restart()


def test_problems_are_named_and_the_robot_is_not_armed(robot):
    with (
        pytest.raises(RobotError, match="Hang the robot up"),
        closing(real_env(walking="lowlevel")) as env,
    ):
        env.reset()
    robot.enter("heat 115")
    robot.enter("freeze")
    result = mate("deploy", "check", "--interface", "lo", "--json", "--fingers")
    failed = {each["name"]: each["detail"] for each in json.loads(result.stdout) if not each["ok"]}
    assert (result.returncode, list(failed)) == (1, ["overheating", "camera", "fingers"])
    assert failed["fingers"] == "No finger was moved, because of overheating."
    assert failed["overheating"] == "The winding of left_knee is at 115 C. Let it cool."


def check(*flags):
    result = mate("deploy", "check", "--interface", "lo", "--json", *flags)
    findings = json.loads(result.stdout)
    failed = {each["name"]: each["detail"] for each in findings if not each["ok"]}
    assert result.returncode == bool(failed)
    return failed, {each["name"]: each["detail"] for each in findings}


def refusal(**options):
    wire = Wire()
    with (
        pytest.raises(RobotError) as error,
        closing(real_env(obs_mode="proprio", **options)) as env,
    ):
        env.reset()
    until(lambda: not control_pid())
    assert not any(wire.sent(topic) for topic in COMMAND_TOPICS)
    return str(error.value)


def test_run_mode_is_refused_with_the_buttons_that_leave_it(robot):
    robot.enter("press R2+A")
    assert "Run mode (state 802)" in refusal()
    robot.enter("fault right_hand_thumb_1")
    failed = check()[0]
    assert "R1+X" in failed["walking"] and "right_hand_thumb_1 (0x1)" in failed["motor_error"]
    robot.enter("mend")
    robot.enter("press R1+Y")
    failed, details = check()
    assert failed == {} and "lock the waist" in details["build"]


def test_an_empty_reply_is_not_taken_for_a_released_controller_and_a_busy_service_is_asked_again(
    robot,
):
    robot.enter("reply empty")
    assert "answered call 1001 with '': no name" in refusal(walking="lowlevel")
    assert robot.enter("status")["builtin"]
    robot.enter("reply busy")
    steps = Service(bus(), "motion_switcher").ask(1001, "name", str)
    for _ in range(50):
        next(steps)
        time.sleep(0.02)
    robot.enter("mend")
    assert finish(steps) == "ai"


def test_a_locked_waist_is_accepted_and_neither_read_nor_commanded(running):
    running.close()
    with standin("--mode-machine", "6", "--scripted-operator") as robot:
        failed, details = check()
        assert failed == {} and "a locked waist" in details["build"]
        with closing(mate_data.Record(real_env(control_hz=10), "store")) as env:
            env.reset()
            for _ in range(15):
                observation, *_, info = env.step(
                    STANDARD.ready() + 0.3 * (np.eye(21)[4] - np.eye(21)[0])
                )
        assert info["failure"] == ""
        assert observation["joint_pos"][12:15] == pytest.approx([0.3, 0, 0], abs=0.08)
        assert robot.enter("status")["strained"] == {}
    assert next(iter(mate_data.EpisodeStore("store"))).provenance["robot"]["mode_machine"] == 6


def test_without_its_remote_it_fails_the_check_and_is_not_armed(running):
    running.close()
    with standin("--remote-off") as robot:
        assert list(check()[0]) == ["remote_lost"]
        assert "does not hear its remote" in refusal()
        robot.enter("remote on")
        assert check()[0] == {}


def test_a_wrong_variant_and_an_absent_robot_are_refused(running):
    running.close()
    with standin("--mode-machine", "4"):
        assert "has 23 joints (mode_machine 4)" in refusal()
    assert "No state comes" in refusal()
