import copy
import pickle
import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pettingzoo
import pettingzoo.test as checkers
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.utils import parallel_to_aec

import mate_envs
from mate_envs import InputError, MateError
from mate_envs.robot.actions import STANDARD
from mate_envs.tasks.registry import find_task
from tests.helpers import python, ready, wiggle

make = partial(mate_envs.parallel_env, "BottleRelay")


def same(first, second):
    return data_equivalence(first, second, exact=True)


def run(env, steps=30):
    rng = np.random.default_rng(1)
    return [env.step(wiggle(env, rng)) for _ in range(steps)]


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # advice on normalised spaces
def test_pettingzoos_other_checkers_pass():
    def aec(**options):
        return parallel_to_aec(make(**options))

    checkers.api_test(aec(), num_cycles=20)
    checkers.seed_test(aec, num_cycles=10)
    checkers.state_test(aec(), make())
    checkers.max_cycles_test(SimpleNamespace(parallel_env=make, env=aec))


@pytest.mark.parametrize(
    "name",
    ["BottleRelay", "bottle_relay", "BOTTLE-RELAY-v0", "mate_envs/bottlerelay", "bottle_relay_v0"],
)
def test_a_task_is_found_however_it_is_spelt(name):
    assert find_task(name).id == "mate_envs/BottleRelay-v0"


def test_a_seed_gives_the_same_episode_whatever_ran_before():
    code = """
import hashlib, sys, pettingzoo, mate_envs
env = pettingzoo.make("parallel", "mate_envs/BottleRelay-v0")
for seed in sys.argv[1:]:
    env.reset(seed=int(seed))
    expert, digest = mate_envs.expert(env), hashlib.sha256()
    while env.agents:
        seen = env.step(expert.act())[0]["robot_1"]["environment_state"]
        digest.update(seen.tobytes() + env.data.qpos.tobytes())
    print(digest.hexdigest())
"""
    (fresh,), (other, later) = python(code, 5).stdout.split(), python(code, 6, 5).stdout.split()
    assert fresh == later != other


def test_an_unseeded_reset_has_a_seed_that_reproduces_it(env):
    first = env.reset()[0]
    assert not same(env.reset(seed=0)[0], first)
    assert same(env.reset()[0], first)
    assert same(
        pettingzoo.make("parallel", "mate_envs/BottleRelay-v0").reset(seed=env.episode_seed)[0],
        first,
    )


def test_a_snapshot_a_pickle_and_a_copy_all_continue_exactly(env):
    run(env)
    state, twins = env.get_state(), [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
    expected = run(env), env.reset()
    env.set_state(state)
    for each in (env, *twins):
        assert same((run(each), each.reset()), expected)


@pytest.mark.parametrize("rate", [25, 10, 5])
def test_a_slower_step_holds_the_action_over_its_ticks(env, rate):
    slow, actions = make(control_hz=rate), wiggle(env, np.random.default_rng(0))
    slow.reset(seed=0)
    expected = [env.step(actions) for _ in range(50 // rate)][-1]
    assert same(slow.step(actions), expected)
    assert slow.data.time == pytest.approx(1 / rate)


@given(st.integers(0, 20), st.sampled_from([np.nan, np.inf, -np.inf]))
def test_a_number_that_is_not_finite_is_named(index, value):
    action = np.zeros(21)
    action[index] = value
    with pytest.raises(InputError, match=f"robot_1 has {value} in {mate_envs.ACTION_NAMES[index]}"):
        STANDARD.checked(action, "robot_1")


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"robot_1": np.full(21, np.nan)}, "robot_1 has nan in forward_speed"),
        ({"robot_1": np.zeros(20)}, "robot_1 has shape (20,)"),
        ({"robot_1": "forward"}, "robot_1 must be 21 numbers"),
        ({"robot_1": None}, "robot_1 must be 21 numbers"),
        ({}, "robot_1 is missing"),
        ({"robot_1": np.zeros(21), "robot_2": np.zeros(21)}, "Unknown robot 'robot_2'"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(env, bad, message):
    before = env.get_state()["simulation"]
    with pytest.raises(InputError, match=re.escape(message)):
        env.step({"robot_0": np.ones(21), **bad})
    assert same(env.get_state()["simulation"], before)


def test_values_out_of_range_are_clipped(env):
    clipped = env.step(dict.fromkeys(env.agents, [1e300] * 21))
    env.reset(seed=0)
    assert same(env.step(dict.fromkeys(env.agents, STANDARD.high)), clipped)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"obs_mode": "pixel"}, "Did you mean 'pixels'"),
        ({"control_hz": 30}, "50, 25, 10 or 5"),
        ({"control_rate": 10}, "Did you mean 'control_hz'"),
        ({"depth": True}, "need obs_mode='pixels'"),
        ({"obs_mode": "pixels", "cameras": ["wrist"]}, "left_wrist"),
        ({"obs_mode": "pixels", "cameras": []}, "at least one"),
        ({"obs_mode": "pixels", "image_size": 10**6}, "from 8 to 2048"),
        ({"render_mode": "rgb"}, "rgb_array"),
    ],
)
def test_a_bad_option_says_what_is_valid(options, message):
    with pytest.raises(InputError, match=message):
        make(**options)


def test_stepping_needs_an_episode_in_progress():
    env = make(max_cycles=1)
    with pytest.raises(MateError, match="reset"):
        env.step(ready(env))
    env.reset()
    _, _, terminated, truncated, infos = env.step(ready(env))
    assert (terminated["robot_0"], truncated["robot_0"], infos["robot_0"]["failure"]) == (
        False,
        True,
        "time_limit",
    )
    with pytest.raises(MateError, match="reset"):
        env.step(ready(env))


def test_a_fall_ends_the_episode_with_its_reason(env):
    env.data.joint("robot_1/floating_base_joint").qvel[:2] = (3, 3)
    while env.agents:
        _, _, terminated, _, infos = env.step(ready(env))
    assert terminated["robot_0"]
    assert infos["robot_0"] == {"is_success": False, "milestone": 0, "failure": "robot_1_fell"}


@pytest.mark.parametrize("steps", [0, 3])
def test_physics_that_blows_up_ends_the_episode(env, steps):
    run(env, steps)
    env.data.qvel[:] = 1e30
    observations, _, terminated, _, infos = env.step(ready(env))
    assert (terminated["robot_0"], infos["robot_0"]["failure"]) == (True, "simulation_diverged")
    assert observations["robot_0"] in env.observation_space("robot_0")


def test_environment_state_is_in_the_robots_heading_frame(env):
    observation = run(env)[-1][0]["robot_1"]
    state = dict(
        zip(
            env.observation_names("robot_1")["environment_state"],
            observation["environment_state"],
            strict=True,
        )
    )
    pelvis = env.data.body("robot_1/pelvis")
    heading = np.arctan2(pelvis.xmat[3], pelvis.xmat[0])
    for name, body in (
        ("bottle", "bottle"),
        ("goal_spot", "goal_spot"),
        ("robot_0", "robot_0/pelvis"),
    ):
        x, y, z = env.data.body(body).xpos - pelvis.xpos
        expected = (
            x * np.cos(heading) + y * np.sin(heading),
            y * np.cos(heading) - x * np.sin(heading),
            z,
        )
        assert [state[f"{name}.position_{axis}"] for axis in "xyz"] == pytest.approx(
            expected, abs=2e-4
        )


def test_proprio_has_nothing_privileged():
    assert set(make(obs_mode="proprio").reset(seed=0)[0]["robot_0"]) == {
        "agent_pos",
        "joint_pos",
        "joint_vel",
    }
