"""Each phase and each fault, with a simulated robot that squats or leans."""

import numpy as np
import pytest

from deploy_g1.control.operator import OperatorCommand
from deploy_g1.control.safety import Hazard
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, WHOLE_BODY
from tests.deploy.closed_loop import ARMS_APART, ClosedLoop, action

pytestmark = pytest.mark.slow

RISE = OperatorCommand.RISE
STOP = OperatorCommand.STOP
#: The hands are beside the knees, a little above the floor, and one of them pinches.
AT_THE_FLOOR = action(
    pelvis_height=-0.4,
    torso_lean=0.7,
    left_shoulder_pitch=-0.8,
    right_shoulder_pitch=-0.8,
    left_shoulder_roll=0.4,
    right_shoulder_roll=-0.4,
    left_elbow=1.3,
    right_elbow=1.3,
    right_thumb_curl=0.6,
    right_index_curl=0.6,
)
BOWED = action(torso_lean=1)
#: An arm joint needs less than this to keep clear of a leg, and far more to reach the ready pose.
GIVING_WAY_RAD = 0.3


def squatting():
    loop = ClosedLoop()
    assert loop.follow(AT_THE_FLOOR, 3) == "running"
    return loop


def posture(loop):
    return [loop.measured("pelvis_height"), loop.measured("torso_lean")]


def arms_and_fingers(loop, first_tick):
    return np.array([command.position[g1.ARMS.start :] for command, _, _ in loop.sent[first_tick:]])


def arm_touches_something(loop):
    simulation = loop.body.simulation
    bodies = simulation.model.geom_bodyid[simulation.data.contact.geom]
    for pair in bodies:
        names = [simulation.model.body(body).name for body in pair]
        in_arm = [
            name.startswith(loop.body.agent)
            and any(part in name for part in ("shoulder", "elbow", "wrist", "hand"))
            for name in names
        ]
        if sum(in_arm) == 1:
            return True
    return False


@pytest.mark.parametrize("standin", [{}, {"model_error": True, "seed": 1}])
def test_the_deepest_squat_and_the_full_lean_trip_nothing(standin):
    loop = ClosedLoop(**standin)
    for height, lean in ((-0.4, 0.4), (-0.4, 1), (-0.03, 1), (0, 0)):
        goal = action(pelvis_height=height, torso_lean=lean, **ARMS_APART)
        assert loop.follow(goal, 3) == "running"
        assert not loop.fallen
        assert loop.measured("pelvis_height") == pytest.approx(height, abs=0.04)
        assert loop.measured("torso_lean") == pytest.approx(lean, abs=0.15)


def test_rising_from_the_floor_at_full_speed_trips_nothing():
    loop = ClosedLoop(model_error=True, seed=1)
    upright = AT_THE_FLOOR.copy()
    upright[[WHOLE_BODY.height, WHOLE_BODY.lean]] = 0
    assert loop.follow(AT_THE_FLOOR, 2.5) == "running"
    assert loop.follow(upright, 2.5) == "running"
    assert loop.measured("pelvis_height") == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize(
    ("strike", "reason"),
    [
        (lambda loop: None, "policy_hung"),
        (lambda loop: loop.supervisor.withdraw(Hazard("policy_gone", "")), "policy_gone"),
        (lambda loop: loop.run(0.02, STOP), "operator_stopped"),
        (lambda loop: loop.run(0.02, OperatorCommand.RELEASE), "released"),
        (lambda loop: loop.state.temperatures_c.fill(80), "overheating"),
    ],
    ids=["silence", "close", "stop", "release", "fault"],
)
def test_a_robot_that_is_stopped_in_a_squat_stays_in_it(strike, reason):
    loop = squatting()
    before = posture(loop)
    struck = len(loop.sent) - 1
    strike(loop)
    assert (loop.run(3), loop.supervisor.ending.reason) == ("holding", reason)
    assert posture(loop) == pytest.approx(before, abs=0.04)
    assert not np.ptp(arms_and_fingers(loop, struck), axis=0).any()


def test_a_stop_on_the_way_down_ends_the_descent():
    loop = ClosedLoop()
    loop.follow(AT_THE_FLOOR, 0.8)
    at_the_stop = loop.measured("pelvis_height")
    loop.run(2, STOP)
    assert -0.3 < at_the_stop < -0.1
    assert loop.measured("pelvis_height") == pytest.approx(at_the_stop, abs=0.03)


@pytest.mark.parametrize("commands", [(STOP,), ()], ids=["stop", "silence"])
def test_a_robot_that_is_stopped_while_it_walks_does_not_begin_the_squat_of_its_action(commands):
    loop = ClosedLoop()
    assert loop.follow(action(yaw_rate=0.3, pelvis_height=-0.4, torso_lean=1), 2) == "running"
    loop.run(3, *commands)
    assert posture(loop) == pytest.approx([-0.07, 0], abs=0.08)


def test_the_time_to_straighten_up_is_not_taken_for_stalled_legs():
    loop = ClosedLoop()
    loop.follow(BOWED, 2)
    before = loop.world.yaw(loop.body.agent)[0]
    assert loop.follow(BOWED + action(yaw_rate=0.4) - action(), 3.5) == "running"
    assert np.sin(loop.world.yaw(loop.body.agent)[0] - before) > 0.3


def test_a_reset_waits_for_the_operator_and_raises_the_robot_before_its_arms_return():
    loop = squatting()
    assert loop.world.position(f"{loop.body.agent}/right_hand")[0, 2] < 0.25
    loop.supervisor.withdraw(Hazard("interrupted", ""))
    loop.supervisor.start()
    assert loop.run(1) == "confirm_ramp"
    assert loop.measured("pelvis_height") < -0.36
    held = arms_and_fingers(loop, -1)
    loop.confirm()
    while loop.run(0.02) == "ramping":
        assert not arm_touches_something(loop)
        if np.abs(arms_and_fingers(loop, -1) - held).max() > GIVING_WAY_RAD:
            assert posture(loop) == pytest.approx([0, 0], abs=0.1)
    assert loop.confirm() == "running"
    assert loop.motion.action.tolist() == WHOLE_BODY.ready().tolist()


def test_the_operator_raises_a_hot_robot_for_as_long_as_the_button_is_down():
    loop = squatting()
    struck = len(loop.sent) - 1
    loop.state.temperatures_c.fill(80)
    loop.run(0.1)
    loop.run(1, RISE)
    loop.run(1)
    assert loop.measured("pelvis_height") == pytest.approx(-0.3, abs=0.03)
    assert loop.run(4, RISE) == "holding"
    assert posture(loop) == pytest.approx([0, 0], abs=0.06)
    arms, fingers = np.hsplit(arms_and_fingers(loop, struck), 2)
    assert np.ptp(arms, axis=0).max() < GIVING_WAY_RAD
    assert np.abs(np.diff(arms, axis=0)).max() <= 0.5 / 50 + 1e-9
    assert not np.ptp(fingers, axis=0).any()


def test_the_button_raises_nothing_in_a_trial_or_if_it_is_kept_down_through_a_stop():
    loop = squatting()
    loop.run(0.5, RISE)
    loop.run(0.02, RISE, STOP)
    loop.run(0.5, RISE)
    loop.run(0.1)
    loop.run(0.02, RISE, STOP)
    loop.run(0.5, RISE)
    assert loop.motion.action[WHOLE_BODY.height] == pytest.approx(-0.4)


def pushed_over(loop, goal, heading):
    """Returns the first tick in which it holds, is limp, and has fallen by the simulator's rule."""
    loop.follow(goal, 2.5)
    yaw = loop.world.yaw(loop.body.agent)[0] + heading
    loop.push(250 * np.array([np.cos(yaw), np.sin(yaw)]))
    history = []
    for _ in range(75):
        phase = loop.follow(goal, 0.02)
        history.append((phase != "running", phase == "damped", loop.fallen))
    assert all(history[-1])
    return np.argmax(history, axis=0).tolist()


@pytest.mark.parametrize("heading", [0, np.pi / 2, np.pi], ids=["forward", "left", "backward"])
def test_a_bent_robot_that_is_pushed_over_goes_limp_as_it_falls(heading):
    standard = pushed_over(ClosedLoop(STANDARD), STANDARD.ready(), heading)
    assert pushed_over(ClosedLoop(), action(), heading)[:2] == standard[:2]
    for goal in (AT_THE_FLOOR, BOWED):
        holds, is_limp, has_fallen = pushed_over(ClosedLoop(), goal, heading)
        assert holds <= standard[0] + 5  # 0.1 s: the same push turns another posture more slowly
        assert is_limp <= has_fallen + 2
