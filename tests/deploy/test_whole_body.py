"""The whole-body mode on a real robot: what is refused, and what counts as a fall."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from deploy_g1.control.operator import OperatorCommand, Remote
from deploy_g1.control.safety import hazards
from deploy_g1.link.state import Bend, RobotState
from deploy_g1.protocol.builds import joint_ranges
from deploy_g1.protocol.settings import settings_for
from mate_envs import InputError
from mate_envs.control.posture import posture_at
from mate_envs.robot import fingers, g1
from mate_envs.robot.actions import STANDARD, WHOLE_BODY
from mate_envs.tasks.registry import find_task
from tests.deploy.test_supervisor import Bench

TASK = find_task("BottleRelay").task({})
BENDING = {"action_mode": "whole_body", "walking": "lowlevel"}
HEIGHTS = st.floats(g1.SQUAT_HEIGHT_M, g1.STANDING_HEIGHT_M)
LEANS = st.floats(0, g1.MAX_LEAN_RAD)


def settings(task=TASK, **options):
    return settings_for(task, {"interface": "lo", **options})


def test_the_task_chooses_the_mode_and_the_mode_chooses_the_walker():
    bending_task = replace(TASK, action_mode="whole_body")
    chosen = [
        settings(),
        settings(**BENDING),
        settings(bending_task, walking="lowlevel"),
        settings(bending_task, action_mode="standard"),
    ]
    assert [(each.action_mode, each.walker) for each in chosen] == [
        ("standard", "mate"),
        ("whole_body", "whole_body"),
        ("whole_body", "whole_body"),
        ("standard", "mate"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"action_mode": "whole_body"}, "neither leans nor squats.*walking='lowlevel'"),
        ({"action_mode": "joints"}, "for simulation only"),
        ({"action_mode": "joints", "walking": "lowlevel"}, "for simulation only"),
        ({**BENDING, "walker": "mate"}, "needs a walker that squats and leans"),
        ({"walker": "whole_body"}, "A walker needs walking='lowlevel'"),
    ],
)
def test_what_no_robot_could_follow_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        settings(**options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *(({"mode_machine": build}, "has a locked waist") for build in (6, 12, 14, 16)),
        ({"hand_ages_s": {"left": 0, "right": np.inf}}, "MATE needs two Dex3"),
    ],
)
def test_a_build_that_cannot_follow_is_never_commanded(change, message):
    bench = Bench(we_balance=True, layout=WHOLE_BODY)
    vars(bench.state).update(change)
    bench.supervisor.start()
    assert bench.confirm() == "idle"
    assert message in bench.supervisor.ending.detail
    assert bench.sent == []


def tipped(height, lean, angle=0, heading=0, waist_yaw=0):
    """The state of a robot in a posture that has tipped over as one piece, and that posture."""
    posture = posture_at(np.array([height]), np.array([lean]))
    state = RobotState(
        state_age_s=0, hand_ages_s={"left": 0, "right": 0}, mode_machine=5, remote_age_s=0
    )
    state.readings.joint_pos[0, g1.LOWER_BODY] = posture.angles[0]
    state.readings.joint_pos[0, g1.WAIST.start] = waist_yaw
    fall = Rotation.from_rotvec(angle * np.array([-np.sin(heading), np.cos(heading), 0]))
    pelvis = fall * Rotation.from_euler("y", posture.pelvis_pitch[0])
    state.readings.gravity[0] = pelvis.inv().apply([0, 0, -1])
    return state, Bend(posture.pelvis_pitch[0], posture.angles[0, 14])


def verdicts(found):
    return [(hazard.reason, hazard.damps) for hazard in found]


@given(HEIGHTS, LEANS, st.floats(-0.8, 0.8))
def test_no_posture_is_taken_for_a_fall(height, lean, waist_yaw):
    state, bend = tipped(height, lean, waist_yaw=waist_yaw)
    assert hazards(state, True, WHOLE_BODY, bend) == []


@given(
    HEIGHTS,
    LEANS,
    st.sampled_from([0.29, 0.31, 0.49, 0.51, 0.99, 1.01]),
    st.floats(-np.pi, np.pi),
    st.floats(-0.8, 0.8),
)
def test_a_fall_from_any_posture_trips_as_early_as_a_standing_robots(
    height, lean, angle, heading, waist_yaw
):
    standing, _ = tipped(g1.STANDING_HEIGHT_M, 0, angle, heading, waist_yaw)
    expected = verdicts(hazards(standing, True))
    state, bend = tipped(height, lean, angle, heading, waist_yaw)
    found = verdicts(hazards(state, True, WHOLE_BODY, bend))
    assert bool(expected) == (angle > 0.3)
    assert found == expected or any(damps for _, damps in found)


def test_a_leaning_robot_goes_limp_at_unitrees_limit_from_the_vertical():
    for pelvis_pitch, damps in ((0.99, False), (1.01, True)):
        _, bend = tipped(0.72, 1)
        state, _ = tipped(0.72, 1, angle=pelvis_pitch - bend.pelvis_pitch)
        (hazard,) = hazards(state, True, WHOLE_BODY, bend)
        assert hazard.damps == damps


def test_a_robot_that_sits_down_without_a_tilt_goes_limp():
    state, bend = tipped(0.35, 0)
    state.readings.joint_pos[0, [0, 6]] = -2.4
    state.readings.joint_pos[0, [3, 9]] = 1.1
    assert verdicts(hazards(state, True, WHOLE_BODY, bend)) == [("collapsed", True)]


@pytest.mark.parametrize(("layout", "walker"), [(STANDARD, "whole_body"), (WHOLE_BODY, None)])
def test_a_lean_that_nobody_commanded_ends_the_trial(layout, walker):
    bench = Bench(we_balance=True, walker=walker, layout=layout).begin()
    bench.state.readings = tipped(0.72, 0.4)[0].readings
    assert (bench.run(0.02), bench.supervisor.ending.reason) == ("holding", "torso_tilt")


@pytest.mark.parametrize("height", [0, -0.3])
def test_a_waist_that_gives_way_ends_the_trial_at_once(height):
    bench = Bench(we_balance=True, layout=WHOLE_BODY).begin()
    goal = WHOLE_BODY.ready()
    goal[WHOLE_BODY.height] = height
    bench.supervisor.act(goal, bench.now + 10)
    for _ in range(60):
        bench.run(0.02)
        bench.state.readings.gravity[0] = bench.motion.bend.down_in_pelvis
    bench.state.readings.joint_pos[0, 14] = 0.5
    assert (bench.run(0.02), bench.supervisor.ending.reason) == ("holding", "torso_tilt")


def test_the_real_ranges_have_room_for_every_posture_and_each_thumbs_whole_rotation():
    low, high = joint_ranges()
    heights, leans = np.meshgrid(np.linspace(0.35, 0.76, 42), np.linspace(0, 1, 11))
    angles = posture_at(heights.ravel(), leans.ravel()).angles
    assert (angles > low[g1.LOWER_BODY]).all() and (angles < high[g1.LOWER_BODY]).all()
    values = np.tile([[0, 0.5, 0.5, 0.5], [1, 0.5, 0.5, 0.5]], 2)
    angles = fingers.finger_targets(values)
    assert (angles >= low[g1.FINGERS]).all() and (angles <= high[g1.FINGERS]).all()


def test_up_asks_to_rise_unless_it_is_part_of_one_of_unitrees_pairs():
    assert Remote().commands(frozenset({"Up"}), 0) == {OperatorCommand.RISE}
    assert Remote().commands(frozenset({"L2", "Up"}), 0) == set()
