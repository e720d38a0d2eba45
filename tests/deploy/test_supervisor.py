"""The control loop's decisions, on a clock of the test's own."""

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mate_envs
from deploy_g1.control.legs import LegWatch
from deploy_g1.control.motion import Motion
from deploy_g1.control.operator import OperatorCommand, Remote
from deploy_g1.control.safety import Hazard, limited
from deploy_g1.control.supervisor import Supervisor
from deploy_g1.link.state import RobotState
from deploy_g1.protocol.builds import joint_ranges
from deploy_g1.protocol.settings import Limits
from mate_envs.control.controller import Controller, start_pose
from mate_envs.control.walkers.finding import find_walker
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD
from mate_envs.robot.model import robot_model
from tests.helpers import falcon_like


class Bench:
    """A supervisor whose commands go into a list."""

    def __init__(self, we_balance=False, walker=None, latency_s=None, layout=STANDARD):
        self.we_balance = we_balance
        self.sent = []
        self.now = 0.0
        self.state = RobotState(
            state_age_s=0, hand_ages_s={"left": 0, "right": 0}, mode_machine=5, remote_age_s=0
        )
        self.state.readings.joint_pos[0, [18, 25]] = 1.2
        self.motion = Motion(latency_s, find_walker(walker, layout), layout)
        self.supervisor = Supervisor(self, self.motion, self.state, dry_run=False)

    def check(self):
        yield

    take_over = check

    def open(self):
        self.sent.clear()

    def hazards(self):
        return []

    def send(self, command, weight, speeds):
        self.sent.append((command, weight, speeds.copy()))

    def damp(self):
        self.sent.append("damp")

    def run(self, seconds, *commands):
        for _ in range(round(50 * seconds)):
            self.now += 0.02
            self.supervisor.tick(self.now, commands)
        return self.supervisor.phase

    def confirm(self):
        self.run(1.1)
        return self.run(0.02, OperatorCommand.CONFIRM)

    def begin(self):
        self.supervisor.start()
        while self.confirm() != "running":
            pass
        return self

    def walk(self):
        self.supervisor.act(STANDARD.ready() + 0.3 * np.eye(21)[0], self.now + 0.1)
        self.run(0.1)
        return self.sent[-1][2][0]


def test_nothing_is_sent_until_a_fresh_confirmation():
    bench = Bench()
    bench.run(1, OperatorCommand.CONFIRM)
    bench.supervisor.start()
    assert bench.run(3, OperatorCommand.CONFIRM) == "confirm_ramp"
    assert bench.run(1, OperatorCommand.DAMP) == "idle"
    assert bench.sent == []


def test_our_walker_begins_only_after_the_ramp_and_a_second_confirmation():
    bench = Bench(we_balance=True)
    bench.supervisor.start()
    assert bench.confirm() == "ramping"
    assert bench.run(6) == "confirm_balance"
    poses = np.array([command.position for command, _, _ in bench.sent])
    assert poses[0] == pytest.approx(bench.state.readings.joint_pos[0], abs=0.011)
    assert np.abs(np.diff(poses, axis=0)).max() == pytest.approx(0.01)
    assert poses[-1] == pytest.approx(start_pose())
    assert bench.confirm() == "confirm_trial"
    assert bench.sent[-1][0].position[g1.LEGS] != pytest.approx(start_pose()[g1.LEGS], abs=0.01)


def test_another_walker_brings_its_gains_when_it_begins(own_cache):
    bench = Bench(we_balance=True, walker=falcon_like("other.onnx")).begin()
    ramping, _, _ = bench.sent[0]
    walking, _, _ = bench.sent[-1]
    assert (ramping.kp[3], walking.kp[3]) == (150, 200)
    assert (walking.kp[g1.ARMS] == 60).all()


def test_a_stop_during_the_ramp_freezes_it_and_a_new_start_goes_on_from_there():
    bench = Bench()
    bench.supervisor.start()
    bench.confirm()
    bench.run(1)
    assert bench.run(1, OperatorCommand.STOP) == "holding"
    assert bench.sent[-1][1] == bench.sent[-50][1] < 0.5
    bench.begin()
    assert (
        np.abs(np.diff([command.position[g1.ARMS] for command, _, _ in bench.sent], axis=0)).max()
        < 0.0101
    )


def test_the_commands_are_those_of_the_simulators_controller():
    bench = Bench().begin()
    controller = Controller(1)
    controller.memory["gait"][:] = bench.supervisor.motion.controller.memory["gait"]
    action = STANDARD.ready() + np.linspace(0, 0.01, 21)
    bench.supervisor.act(action, bench.now + 0.02)
    bench.run(0.02)
    expected = controller(action[None], bench.state.readings)
    assert bench.sent[-1][0].position[12:] == pytest.approx(
        expected.position[0].clip(*joint_ranges())[12:]
    )
    assert bench.sent[-1][0].torque == pytest.approx(expected.torque[0])


def test_a_slow_policy_is_waited_for_standing_but_not_for_ever():
    bench = Bench().begin()
    assert bench.walk() == 0.3
    assert bench.run(1) == "paused"
    assert not bench.sent[-1][2].any()
    assert bench.walk() == 0.3
    assert bench.run(2.2) == "holding"
    assert bench.walk() == 0


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"hand_ages_s": {"left": 0, "right": 0.6}}, "hand_lost"),
        ({"battery_percent": 19}, "battery_low"),
        ({"motor_errors": np.eye(43, dtype=int)[3]}, "motor_error"),
        ({"remote_age_s": 0.6}, "remote_lost"),
        ({"mode_machine": 4}, "wrong_variant"),
        ({"competing_topics": ("rt/lowcmd",)}, "competing_controller"),
        ({"temperatures_c": 130 * np.eye(43)[:, -2:]}, "overheating"),
    ],
)
def test_a_hazard_ends_the_trial_and_refuses_the_next(change, reason):
    bench = Bench(we_balance=True).begin()
    bench.walk()
    vars(bench.state).update(change)
    assert (bench.walk(), bench.supervisor.ending.reason) == (0, reason)
    bench.supervisor.start()
    assert (bench.confirm(), bench.supervisor.ending.reason) == ("holding", reason)


def test_a_flailing_arm_ends_the_trial():
    bench = Bench().begin()
    bench.state.readings.joint_vel[0, 25] = -11
    assert bench.run(0.02) == "holding"
    assert "right_elbow moves at 11" in bench.supervisor.ending.detail


def test_a_limp_robot_stays_limp():
    bench = Bench().begin()
    bench.run(0.02, OperatorCommand.STOP, OperatorCommand.DAMP)
    bench.supervisor.start()
    bench.supervisor.release()
    assert (bench.confirm(), bench.sent[-1]) == ("damped", "damp")


def test_a_release_fades_the_arms_out_despite_a_hazard_and_can_be_stopped():
    bench = Bench().begin()
    bench.state.battery_percent = 5
    bench.run(0.02, OperatorCommand.RELEASE)
    bench.supervisor.withdraw(Hazard("interrupted", "The program has closed the environment."))
    assert bench.run(2) == "releasing"
    bench.supervisor.start()
    assert (bench.supervisor.phase, bench.supervisor.ending.detail) == (
        "releasing",
        "The robot is being released.",
    )
    assert bench.run(1, OperatorCommand.STOP) == "holding"
    assert 0 < bench.sent[-1][1] < 1
    assert bench.run(0.02, OperatorCommand.RELEASE) == "releasing"
    assert (bench.run(5), bench.sent[-1][1], bench.supervisor.engaged) == ("idle", 0, False)


def test_a_release_does_not_drop_a_robot_that_we_walk():
    bench = Bench(we_balance=True).begin()
    assert [bench.run(0.02, OperatorCommand.RELEASE) for _ in range(2)] == ["holding", "damped"]


def test_a_robot_that_may_have_been_restarted_must_be_armed_again():
    bench = Bench().begin()
    bench.state.state_age_s = 11
    bench.run(0.02)
    bench.state.state_age_s = 0
    count = len(bench.sent)
    bench.supervisor.start()
    assert (bench.run(1), len(bench.sent)) == ("confirm_ramp", count)


def test_unitrees_button_pairs_start_nothing():
    remote = Remote()
    assert [
        remote.commands(frozenset(pair), 0) for pair in (("L2", "A"), ("R1", "X"), ("Select", "Y"))
    ] == [set()] * 3
    assert [remote.commands(frozenset(left), 0) for left in ("A", "", "A")] == [
        set(),
        set(),
        {OperatorCommand.CONFIRM},
    ]
    held = [remote.commands(frozenset({"Select"}), now) for now in (1, 2.9, 3, 3.1, 6)]
    assert held == [set(), set(), {OperatorCommand.RELEASE}, set(), set()]
    assert remote.commands(frozenset({"L2", "B", "A"}), 4) == {
        OperatorCommand.DAMP,
        OperatorCommand.STOP,
    }


@given(
    st.lists(arrays(float, 21, elements=st.floats(-100, 100)), min_size=1, max_size=5),
    st.floats(0, 0.9),
)
def test_no_goal_gets_past_the_limits(goals, speed):
    action = STANDARD.ready().astype(float)
    for goal in np.repeat(goals, 60, axis=0):
        before = action
        action = limited(goal, before, Limits(speed, speed, 1.5), STANDARD)
        assert max(np.hypot(*action[:2]), abs(action[2])) <= speed + 1e-9
        assert np.abs(action - before)[5:19].max() <= 1.5 / 50 + 1e-9
        assert (
            np.minimum(action - STANDARD.low, STANDARD.high - action)
            >= np.r_[[0] * 5, [0.0499] * 14, 0, 0]
        ).all()


@given(
    arrays(float, 3, elements=st.floats(-0.5, 0.5)), arrays(float, 3, elements=st.floats(-0.5, 0.5))
)
def test_the_torsos_tilt_is_the_one_that_the_model_has(pelvis_turn, waist):
    model = robot_model()
    state = RobotState()
    data = mujoco.MjData(model)
    mujoco.mju_quatIntegrate(data.qpos[3:7], pelvis_turn, 1)
    data.qpos[7:][g1.WAIST] = waist
    state.readings.joint_pos[0, g1.WAIST] = waist
    mujoco.mj_kinematics(model, data)
    state.readings.gravity[0] = -data.body("pelvis").xmat[6:]
    assert np.cos(state.torso_tilt_rad()) == pytest.approx(data.body("torso_link").xmat[8])


@pytest.mark.parametrize("hardware", [{}, {"locked_waist": True, "torque_limits": "urdf"}])
def test_legs_that_follow_even_the_slowest_commands_are_not_called_stalled(hardware):
    env = mate_envs.parallel_env("BottleRelay", **hardware)
    watch = LegWatch()
    observation = env.reset(seed=0)[0]["robot_1"]
    for tick in range(400):
        action = STANDARD.ready()
        action[:3] = [(-0.081, 0, 0), (0, 0, 0), (0, 0, 0.151), (0, 0.081, 0)][tick // 100]
        assert not watch.is_stalled(action[:3], observation["joint_pos"])
        observation = env.step(dict.fromkeys(env.agents, action))[0]["robot_1"]


@pytest.mark.parametrize(("pause_ticks", "is_stalled"), [(1, True), (20, True), (60, False)])
def test_short_pauses_in_the_commands_do_not_hide_stalled_legs(pause_ticks, is_stalled):
    watch = LegWatch()
    speeds = ([0.4] * 40 + [0] * pause_ticks) * 3
    assert (
        any(watch.is_stalled(np.array([speed, 0, 0]), start_pose()) for speed in speeds)
        == is_stalled
    )


def test_in_a_mode_that_does_not_balance_the_arms_are_given_back():
    bench = Bench().begin()
    bench.hazards = lambda: [Hazard("mode_changed", "It sits.", releases=True)]
    assert bench.run(0.02) == "releasing"
    assert (bench.run(6), bench.sent[-1][1], bench.supervisor.ending.reason) == (
        "idle",
        0,
        "mode_changed",
    )
