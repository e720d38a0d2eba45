"""What every task must do."""

import json

import mujoco
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import mate_envs
from benchmarks.experts import VISIBLE_PIXELS, attempt
from mate_data import EpisodeStore, Record, verify
from mate_envs.tasks.registry import all_tasks
from tests.helpers import ready, wiggle

pytestmark = pytest.mark.slow

CASES = [(entry.name, {}) for entry in all_tasks() if entry.id.startswith("mate_envs/")]
CASES += [("TeamCarry", {"num_robots": count}) for count in (3, 4)]


@pytest.fixture(
    scope="module", params=CASES, ids=lambda case: case[0] + "".join(map(str, case[1].values()))
)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def make(case):
    return lambda **options: mate_envs.parallel_env(case[0], **case[1], **options)


@pytest.fixture(scope="module")
def demonstration(make, tmp_path_factory):
    """One expert episode, with dense rewards and everything randomised."""
    store = EpisodeStore(tmp_path_factory.mktemp("store"))
    env = Record(make(reward_mode="dense", randomize=2), store)
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    while env.agents:
        env.step(expert.act())
    (episode,) = store
    return episode, store.summaries()[episode.id].path.stat().st_size


@pytest.mark.filterwarnings("ignore:Unknown reset option")
def test_pettingzoos_checkers_pass(make):
    parallel_api_test(make(), num_cycles=20)
    parallel_seed_test(make, num_cycles=5)


def test_observations_fit_their_spaces_and_names_and_are_the_callers_own(make):
    env = make()
    first, _ = env.reset(seed=0)
    kept = {
        agent: {key: values.copy() for key, values in each.items()} for agent, each in first.items()
    }
    later = env.step(wiggle(env, np.random.default_rng(0)))[0]
    assert env.state() in env.state_space
    for agent in env.agents:
        assert later[agent] in env.observation_space(agent)
        for key, names in env.observation_names(agent).items():
            assert len(set(names)) == len(later[agent][key])
            assert np.array_equal(first[agent][key], kept[agent][key])
            assert not np.array_equal(first[agent][key], later[agent][key])


def test_robots_start_in_varied_places_and_clear_of_everything(make):
    env = make()
    poses = []
    for seed in range(500):
        env.begin(seed)
        world = env.simulation.world
        poses.append([[*world.position(agent)[0, :2], world.yaw(agent)[0]] for agent in env.agents])
        assert all(contact.dist > -0.002 for contact in env.data.contact)
    assert np.all(np.ptp(np.unwrap(poses, axis=0), axis=0) >= (0.3, 0.3, np.radians(20)))


def test_the_physics_has_no_helpers(make):
    env = make(randomize=2)
    env.reset(seed=0)
    model = env.model
    assert (model.neq, model.nu) == (0, 43 * len(env.possible_agents))
    assert model.geom_friction[:, 0].max() <= 1
    assert not model.body_gravcomp.any()
    assert not model.geom_adhesion.any()
    assert all("door" in model.geom(geom).name for geom in (*model.pair_geom1, *model.pair_geom2))
    assert not model.geom_contype[
        model.body_mocapid[model.body_rootid[model.geom_bodyid]] >= 0
    ].any()
    for agent in env.possible_agents:
        assert model.joint(f"{agent}/floating_base_joint").type == mujoco.mjtJoint.mjJNT_FREE


def test_the_experts_succeed_and_their_episode_is_small_and_verifies(demonstration, make):
    episode, size = demonstration
    assert [event.object for event in episode.events if event.kind == "milestone"] == [
        m.name for m in make().task.milestones
    ]
    assert episode.success
    assert size / len(episode) <= 750 * len(episode.agents)
    assert verify(episode).problem == ""


def test_the_dense_reward_ranks_expert_above_idle_above_fallen(demonstration, make):
    def total(spin_rad_s):
        env = make(reward_mode="dense", max_cycles=100)
        env.reset(seed=0)
        env.data.joint("robot_0/floating_base_joint").qvel[3:5] = spin_rad_s
        rewards = []
        while env.agents:
            rewards.append(env.advance(ready(env)))
        return sum(rewards), env.info()["failure"]

    (idle, idle_end) = total(0)
    (fallen, fallen_end) = total(40)
    assert (idle_end, fallen_end) == ("time_limit", "robot_0_fell")
    assert demonstration[0].rewards.sum() > idle + 1 > fallen + 2
    assert np.mean(demonstration[0].rewards != 0) > 0.5


def test_the_cameras_show_what_each_expert_decides_on(case, make):
    result = attempt(case[0], json.dumps({**case[1], "control_hz": 10}), seed=1, cues=True)
    assert result.outcome == "success"
    assert len({agent for agent, _, _ in result.cues}) == len(make().possible_agents)
    assert [cue for cue in result.cues if cue[2] < VISIBLE_PIXELS] == []


def test_one_seeds_actions_fail_on_another(demonstration, make):
    episode = demonstration[0]
    env = make()
    env.reset(seed=1)
    for tick in range(len(episode)):
        if env.agents:
            env.advance({agent: rows[tick] for agent, rows in episode.actions.items()})
    assert not env.info()["is_success"]


def test_no_robot_can_be_spared(demonstration, make):
    """Each in turn stands idle for as long as the team needs.

    Robots with the same role are alike, so the first robot and the last of each role will do.
    """
    env = make(control_hz=10, max_cycles=round(12 * demonstration[0].duration_s))
    last_of_role = {env.task.role(agent).name: agent for agent in env.possible_agents}
    for idle in sorted({env.possible_agents[0], *last_of_role.values()}):
        env.reset(seed=0)
        expert = mate_envs.expert(env)
        while env.agents:
            env.advance(expert.act() | {idle: np.zeros(env.layout.size)})
        assert not env.info()["is_success"]
