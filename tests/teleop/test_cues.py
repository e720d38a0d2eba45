"""The cues for grasping, against what the physics then does."""

import numpy as np
import pytest

import mate_envs
from benchmarks.teleop.in_reach import outcomes
from mate_teleop.server.cues import hand_cues

pytestmark = pytest.mark.slow

NO_TOUCH = np.zeros(2, bool)


def test_a_hand_that_closes_in_reach_lifts_the_bottle_and_others_mostly_do_not():
    counts = outcomes(trials=30, seed=7)
    assert counts[True, True] >= 8
    assert counts[True, False] <= 1
    assert counts[False, False] > 3 * counts[False, True]


@pytest.mark.parametrize(
    ("task", "props"),
    [("BottleRelay", {"right": "bottle"}), ("BottleIntoCart", {"left": "cart", "right": "cart"})],
)
def test_each_grasp_of_an_expert_is_in_reach_first_and_the_cues_change_nothing(task, props):
    env = mate_envs.parallel_env(task)
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    in_reach = {}
    while True:
        env.advance(expert.act())
        before = env.simulation.snapshot()
        cues = dict(
            zip(("left", "right"), hand_cues(env.simulation, "robot_0", NO_TOUCH), strict=True)
        )
        np.testing.assert_equal(env.simulation.snapshot(), before)
        in_reach |= {side: cue["in_reach"] for side, cue in cues.items() if cue["in_reach"]}
        if all(cues[side]["holding"] for side in props):
            break
    assert in_reach == props
    assert {side: cues[side]["holding"] for side in props} == props
    if task == "BottleRelay":
        assert cues["right"]["surface_m"] == pytest.approx(0.78, abs=0.005)


def test_over_the_floor_nothing_is_in_reach(env):
    idle = {"grip": 0, "touching": False, "in_reach": None, "holding": None, "surface_m": 0}
    assert hand_cues(env.simulation, "robot_1", NO_TOUCH) == [idle, idle]
