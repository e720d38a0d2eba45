"""What every task must do."""

import mujoco
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import mate_envs
from mate_envs.registry import all_tasks
from tests.helpers import expert_states, wiggle

TASKS = [entry.name for entry in all_tasks() if entry.id.startswith("mate_envs/")]
pytestmark = pytest.mark.parametrize("task", TASKS)


def test_pettingzoos_checkers_pass(task):
    parallel_api_test(mate_envs.parallel_env(task), num_cycles=30)
    parallel_seed_test(lambda: mate_envs.parallel_env(task), num_cycles=10)


def test_observations_fit_their_spaces_and_names_and_are_the_callers_own(task):
    env = mate_envs.parallel_env(task)
    first, _ = env.reset(seed=0)
    kept = {agent: {key: values.copy() for key, values in each.items()} for agent, each in first.items()}
    later = env.step(wiggle(env, np.random.default_rng(0)))[0]
    for agent in env.agents:
        assert later[agent] in env.observation_space(agent)
        for key, names in env.observation_names(agent).items():
            assert len(set(names)) == len(later[agent][key])
            assert np.array_equal(first[agent][key], kept[agent][key])
            assert not np.array_equal(first[agent][key], later[agent][key])


def test_robots_start_in_varied_places_and_clear_of_everything(task):
    env, poses = mate_envs.parallel_env(task), []
    for seed in range(200):
        env.begin(seed)
        world = env.simulation.world
        poses.append([[*world.position(agent)[0, :2], world.yaw(agent)[0]] for agent in env.agents])
        assert all(contact.dist > -0.002 for contact in env.data.contact)
    spread = np.ptp(np.unwrap(poses, axis=0), axis=0)
    assert np.all(spread >= (0.3, 0.3, np.radians(20)))


def test_the_physics_has_no_helpers(task):
    env = mate_envs.parallel_env(task)
    model = env.model
    assert (model.neq, model.nu) == (0, 43 * len(env.possible_agents))
    assert model.geom_friction[:, 0].max() <= 1
    assert not model.body_gravcomp.any()
    assert not model.geom_contype[model.body_mocapid[model.geom_bodyid] >= 0].any()
    for agent in env.possible_agents:
        assert model.joint(f"{agent}/floating_base_joint").type == mujoco.mjtJoint.mjJNT_FREE


def test_the_experts_reach_every_milestone_in_order(task):
    assert len(expert_states(task)) == len(mate_envs.parallel_env(task).task.milestones) + 1


def test_no_robot_can_be_spared(task):
    env = mate_envs.parallel_env(task, control_hz=25)
    needed = expert_states(task)[-1]["simulation"]["tick"]
    for idle in env.possible_agents:
        env.reset(seed=0)
        expert = mate_envs.expert(env)
        while env.agents and env.simulation.tick < 1.2 * needed:
            env.advance(expert.act() | {idle: np.zeros(21)})
        assert not env.info()["is_success"]
