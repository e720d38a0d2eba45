import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test
from scipy.spatial.transform import Rotation

import mate_envs
from mate_envs import InputError, RelativeActions, WristActions
from tests.helpers import at_milestone

TASK = "mate_envs/BottleRelay-v0"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("wrapper", [RelativeActions, WristActions])
def test_the_checkers_pass_and_the_spec_makes_it_again(wrapper):
    parallel_api_test(wrapper(mate_envs.parallel_env("TeamCarry", num_robots=3)), num_cycles=10)
    for agent in ("robot_0", "all"):
        env = wrapper(gym.make(TASK, agent=agent))
        check_env(env, skip_render_check=True)
        assert gym.make(env.spec).action_space == env.action_space


def test_gymnasiums_time_limit_gives_its_time_observation_and_only_shortens():
    for ours, theirs in ((3, 5), (5, 3)):
        env = gym.wrappers.TimeAwareObservation(
            gym.make(TASK, max_cycles=ours, max_episode_steps=theirs), False
        )
        env.reset(seed=0)
        steps = [env.step(env.action_space.sample()) for _ in range(3)]
        assert [(seen["time"][0], cut) for seen, _, _, cut, _ in steps] == [
            (1, False),
            (2, False),
            (3, True),
        ]


def test_zero_holds_what_the_robot_is_carrying():
    env = RelativeActions(at_milestone("BottleRelay", 3))
    before = env.simulation.holding_actions()
    for _ in range(100):
        env.step(dict.fromkeys(env.agents, np.zeros(21)))
    np.testing.assert_array_equal(env.simulation.holding_actions(), before)
    assert env.simulation.world.held_by("bottle", "robot_1")


@pytest.mark.parametrize("rate", [50, 10])
def test_a_relative_action_is_a_rate_at_any_control_rate(rate):
    env = RelativeActions(gym.make(TASK, partner="zero", control_hz=rate))
    start, _ = env.reset(seed=0)
    action = np.zeros(21)
    action[[5, 20]] = -0.2, 0.25
    for step in range(rate + rate // 2):
        observation = env.step(action * (step < rate))[0]
    assert (observation["agent_pos"] - start["agent_pos"])[[5, 20]] == pytest.approx(
        [-0.6, 0.5], abs=0.02
    )


def test_relative_speeds_span_their_ranges():
    env = RelativeActions(gym.make(TASK))
    assert env.action(np.ones(21))[:3] == pytest.approx([0.9, 0.35, 0.9])
    assert env.action(-np.ones(21))[:3] == pytest.approx([-0.6, -0.35, -0.9])


@pytest.mark.parametrize("rate", [50, 10])
def test_the_hands_go_to_the_given_poses(rate):
    env = WristActions(gym.make(TASK, partner="zero", control_hz=rate))
    env.reset(seed=0)
    poses = {"left": (0.3, 0.2, 0.2, 0.3, 0, 0), "right": (0.35, -0.1, 0.1, 0, -0.2, 0.3)}
    for _ in range(2 * rate):
        env.step(np.concatenate([np.zeros(5), *poses.values(), (0, 0)]))
    torso = env.unwrapped.data.body("robot_1/torso_link")
    axes = torso.xmat.reshape(3, 3)
    for side, pose in poses.items():
        hand = env.unwrapped.data.site(f"robot_1/{side}_hand")
        assert (hand.xpos - torso.xpos) @ axes == pytest.approx(pose[:3], abs=0.01)
        assert Rotation.from_matrix(axes.T @ hand.xmat.reshape(3, 3)).as_rotvec() == pytest.approx(
            pose[3:], abs=0.05
        )


def test_a_bad_action_is_named_in_the_wrappers_own_terms():
    env = WristActions(gym.make(TASK))
    env.reset(seed=0)
    with pytest.raises(InputError, match="robot_1 has nan in left_hand_z"):
        env.step(np.where(np.arange(19) == 7, np.nan, 0))
    with pytest.raises(InputError, match=r"must have shape \(19,\)"):
        env.step(np.zeros(21))


@pytest.mark.parametrize("wrapper", [RelativeActions, WristActions])
def test_a_pickled_copy_moves_as_the_original_does(wrapper):
    env = wrapper(gym.make(TASK, partner="zero"))
    env.reset(seed=0)
    copy, action = pickle.loads(pickle.dumps(env)), np.full(env.action_space.shape, 0.2)
    for _ in range(10):
        np.testing.assert_allclose(
            env.step(action)[0]["agent_pos"], copy.step(action)[0]["agent_pos"], atol=1e-4
        )


@pytest.mark.parametrize(
    "make",
    [lambda: gym.make(TASK), lambda: gym.make_vec(TASK, 2), lambda: mate_envs.parallel_env(TASK)],
)
def test_a_second_action_wrapper_is_refused_and_experts_warn_of_the_first(make):
    env = WristActions(make())
    with pytest.raises(InputError, match="changes the action space already"):
        RelativeActions(env)
    with pytest.warns(UserWarning, match="Step env.unwrapped"):
        mate_envs.expert(env)
