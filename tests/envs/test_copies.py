"""A copy, a pickle and a restored snapshot go on as the original does."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence

import mate_envs
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import GymView
from mate_envs.robot.actions import STANDARD

TASK = "mate_envs/BottleRelay-v0"
TURN = STANDARD.ready() + np.eye(21, dtype=np.float32)[2] * 0.8
PIXELS = {"obs_mode": "pixels", "image_size": 32, "depth": True, "control_hz": 10, "image_every": 4}


def make(**options):
    return gym.make(TASK, **options).unwrapped


def go_on(env, steps=4):
    return [env.step(TURN) for _ in range(steps)]


def same(first, second):
    return data_equivalence(first, second, exact=True)


def copies(env):
    return [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]


@pytest.mark.parametrize("steps", [4, 6])
def test_between_two_images_the_held_ones_are_kept(steps):
    env = make(randomize=2, **PIXELS)
    env.reset(seed=1)
    go_on(env, steps)
    state, twins = env.get_state(), copies(env)
    expected = go_on(env)
    env.reset(seed=2)
    env.set_state(state)
    assert all(same(go_on(each), expected) for each in (env, *twins))


def test_a_snapshot_between_two_images_serves_other_cameras_too():
    env, other = make(**PIXELS), make(**PIXELS | {"image_size": 16, "cameras": "head_wide"})
    for each in (env, other):
        each.reset(seed=1)
        go_on(each, 6)
    expected = go_on(other)
    other.set_state(env.get_state())
    assert same(go_on(other), expected)


def test_a_force_that_the_user_applies_is_part_of_the_state():
    env = make()
    env.reset(seed=0)
    calm, unpushed = env.get_state(), go_on(env)
    env.data.body("robot_1/pelvis").xfrc_applied[0] = 50
    state, twins = env.get_state(), copies(env)
    pushed = go_on(env)
    env.set_state(calm)
    assert same(go_on(env), unpushed)
    env.set_state(state)
    assert all(same(go_on(each), pushed) for each in (env, *twins))


@pytest.mark.parametrize("randomize", [0, 2])
def test_a_copy_has_the_users_edits_of_the_model(randomize):
    env = make(randomize=randomize)
    env.reset(seed=0)
    env.model.opt.gravity[2] = -5
    env.model.opt.impratio = 3
    env.model.body("robot_1/torso_link").mass[:] += 2
    go_on(env, 1)
    twins = copies(env)
    expected = go_on(env)
    assert all(same(go_on(twin), expected) for twin in twins)


def test_random_generators_go_on_where_they_were():
    env = make()
    env.reset(seed=0)
    env.action_space.seed(0)
    env.np_random.random()
    state, twins = env.get_state(), copies(env)
    number, action = env.np_random.random(), env.action_space.sample()
    assert all(
        same((twin.np_random.random(), twin.action_space.sample()), (number, action))
        for twin in twins
    )
    env.reset(seed=1)
    env.set_state(state)
    assert (env.np_random.random(), env.np_random_seed) == (number, 0)


class Labelled(TeamEnv):
    def __init__(self, label):
        self.label = label
        super().__init__(TASK)


class LabelledView(GymView):
    def __init__(self, label):
        super().__init__(TASK)
        self.label = label


@pytest.mark.parametrize("kind", [Labelled, LabelledView])
def test_a_copy_keeps_a_subclass_and_its_attributes(kind):
    for twin in copies(copy.deepcopy(kind("mine"))):
        assert (type(twin), twin.label) == (kind, "mine")


def test_a_copy_keeps_a_changed_time_limit_and_the_options_as_they_were_given():
    cameras = ["head"]
    env = mate_envs.parallel_env(TASK, obs_mode="pixels", cameras=cameras)
    env.max_cycles = 7
    cameras.append("head_wide")
    assert all(
        (twin.max_cycles, twin.observation_config) == (7, env.observation_config)
        for twin in copies(env)
    )


@pytest.mark.parametrize("make_env", [make, lambda: mate_envs.parallel_env(TASK)])
def test_copies_of_a_new_environment_sample_their_own_starts_and_those_of_a_seeded_one_do_not(
    make_env,
):
    def next_seeds(env):
        return {twin.reset() and twin.episode_seed for twin in copies(env)}

    env = make_env()
    assert len(next_seeds(env)) == 2
    env.reset(seed=0)
    assert len(next_seeds(env)) == 1


@pytest.mark.parametrize("make_env", [gym.make, gym.make_vec])
def test_numpy_options_work_and_their_spec_passes_through_json(make_env):
    options = {
        "image_size": np.array([12, 16]),
        "cameras": np.array(["head"]),
        "depth": np.True_,
        "fine_images": np.False_,
        "control_hz": np.int64(10),
        "randomize": np.int32(1),
        "max_cycles": np.uint8(200),
        "table_height": np.float32(0.75),
    }
    if make_env is gym.make_vec:
        options |= {"num_envs": np.int64(2), "autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
    env = make_env(TASK, obs_mode="pixels", **options)
    again = make_env(EnvSpec.from_json(env.spec.to_json()))
    assert same(again.reset(seed=np.int64(3))[0], env.reset(seed=3)[0])
