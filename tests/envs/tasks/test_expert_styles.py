"""The experts' pauses, and their noise and veer in the tasks that leave little room."""

import numpy as np
import pytest

import mate_envs
from mate_envs.authoring import Pose, walk_to
from mate_envs.drivers.experts.driver import Expert
from mate_envs.drivers.experts.style import Pauses, Style
from tests.helpers import ready

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("is_careful", [False, True])
def test_a_careful_robot_veers_only_far_from_its_goal(is_careful):
    def walker(me):
        me.is_careful = is_careful
        yield from walk_to(me, goal)

    env = mate_envs.parallel_env("PourIntoCup")
    env.reset(seed=0)
    goal = Pose(0.3, -0.5, 0)
    expert = Expert(env, "robot_0", style=Style(veer=1), script=walker)
    far, near = [], []
    for _ in range(350):
        action = expert.act({})
        veer = np.abs(action - expert.intended_action).max()
        distance_m = np.linalg.norm(env.simulation.world.position("robot_0")[0, :2] - goal[:2])
        if distance_m > 1:
            far.append(veer)
        elif distance_m < 0.3:
            near.append(veer)
        env.advance(ready(env) | {"robot_0": action})
    assert max(far) > 0.15
    assert (max(near) == 0) == is_careful


@pytest.mark.parametrize(
    ("task", "seed", "style"),
    [
        pytest.param("PourIntoCup", 3, {"veer": 1}, id="the cup is not knocked over"),
        pytest.param("PourIntoCup", 1, {"noise": 0.03}, id="the cup is never still"),
        pytest.param("TableThroughDoor", 3, {"noise": 0.03, "veer": 1}, id="the table is let go"),
    ],
)
def test_unsteady_experts_succeed(task, seed, style):
    env = mate_envs.parallel_env(task)
    env.reset(seed=seed)
    expert = mate_envs.expert(env, **style)
    while env.agents:
        env.advance(expert.act())
    assert env.info()["is_success"], env.info()


def test_pauses_have_their_rate_and_length_at_any_control_rate():
    for step_s in (0.02, 0.1):
        pauses = Pauses(np.random.default_rng(0))
        is_pausing = np.array([pauses.is_pausing(14, step_s) for _ in range(int(7200 / step_s))])
        count = (np.diff(is_pausing.astype(int)) == 1).sum()
        working_min = (~is_pausing).sum() * step_s / 60
        assert count / working_min == pytest.approx(14, rel=0.1)
        assert is_pausing.sum() * step_s / count == pytest.approx(0.57, rel=0.1)


def test_a_pausing_expert_stops_in_mid_walk_and_resumes_from_a_snapshot():
    def walker(me):
        while True:
            me.action[me.layout.velocity] = (0, 0, 0.4)
            yield

    env = mate_envs.parallel_env("BottleRelay")
    env.reset(seed=0)
    expert = Expert(env, "robot_0", style=Style(pauses=30), script=walker)

    def turns(steps):
        return [bool(expert.act({})[2]) for _ in range(steps)]

    env.get_state()
    assert 0.6 < np.mean(turns(1000)) < 0.9
    snapshot = expert.get_state()
    expected = turns(500)
    expert.set_state(snapshot)
    assert turns(500) == expected
    assert not all(expected)
