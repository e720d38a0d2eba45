"""TorchRL and SuperSuit, as their own tutorials use them."""

import numpy as np
import pytest

import mate_envs
from mate_envs import FlatObservations, NumericInfos, RelativeActions
from tests.helpers import need_extra, ready

pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")


def make(**options):
    return mate_envs.parallel_env("BottleRelay", **options)


@pytest.fixture
def torchrl_envs():
    need_extra("torchrl")
    import torchrl.envs

    return torchrl.envs


@pytest.fixture
def supersuit():
    need_extra("supersuit")
    import supersuit

    return supersuit


@pytest.mark.parametrize(
    "options", [{}, {"obs_mode": "pixels", "image_size": 16}], ids=["state", "pixels"]
)
def test_a_torchrl_rollout_crosses_an_episodes_end_and_holds_what_the_environment_gave(
    torchrl_envs, options
):
    team = NumericInfos(FlatObservations(make(max_cycles=4, **options)))
    twin = NumericInfos(FlatObservations(make(max_cycles=4, **options)))
    env = torchrl_envs.PettingZooWrapper(team, return_state=True)
    torchrl_envs.check_env_specs(env)
    rollout = env.rollout(
        6, tensordict=env.reset(seed=3), auto_reset=False, break_when_any_done=False
    )
    assert rollout["next", "truncated"].ravel().tolist() == [
        False,
        False,
        False,
        True,
        False,
        False,
    ]
    assert (
        team.failure_names[int(rollout["next", "robot", "info", "failure"][3, 0])] == "time_limit"
    )

    twin.reset(seed=3)
    for step in rollout:
        if not twin.agents:
            twin.reset()
        seen = twin.step(dict(zip(twin.agents, step["robot", "action"].numpy(), strict=True)))[0]
        np.testing.assert_array_equal(step["next", "robot", "observation"], list(seen.values()))
        np.testing.assert_array_equal(step["next", "state"], twin.state())


def test_torchrl_takes_images_as_they_are_with_a_group_for_each_robot(torchrl_envs):
    team = NumericInfos(make(obs_mode="pixels", image_size=16))
    env = torchrl_envs.PettingZooWrapper(
        team, group_map=torchrl_envs.MarlGroupMapType.ONE_GROUP_PER_AGENT
    )
    torchrl_envs.check_env_specs(env)
    assert env.rollout(2)["robot_0", "observation", "pixels", "head_wide"].shape == (
        2,
        1,
        12,
        16,
        3,
    )


def test_torchrl_makes_a_gymnasium_view_by_its_name_and_skips_frames_itself(torchrl_envs):
    env = torchrl_envs.GymEnv("mate_envs/BottleRelay-v0", frame_skip=2, max_cycles=6)
    torchrl_envs.check_env_specs(env)
    assert env.rollout(10)["agent_pos"].shape == (3, 24)


def test_supersuit_stacks_every_third_observation(supersuit):
    plain = FlatObservations(make())
    env = supersuit.frame_stack_v1(supersuit.frame_skip_v0(FlatObservations(make()), 3), 2)
    plain.reset(seed=0)
    env.reset(seed=0)
    frames = [plain.step(ready(plain))[0]["robot_0"] for _ in range(6)]
    stacks = [env.step(ready(env))[0]["robot_0"] for _ in range(2)]
    np.testing.assert_array_equal(stacks[1], np.concatenate([frames[2], frames[5]]))
    assert stacks[1] in env.observation_space("robot_0")


def test_supersuits_random_skipping_follows_the_seed_and_a_snapshot(supersuit):
    env = supersuit.frame_skip_v0(make(), (1, 4))

    def ticks():
        return [env.step(ready(env)) and env.simulation.tick for _ in range(8)]

    env.reset(seed=0)
    state = env.get_state()
    first = ticks()
    env.reset(seed=1)
    assert ticks() != first
    env.set_state(state)
    assert ticks() == first
    env.reset(seed=0)
    assert ticks() == first


def test_sampling_from_np_random_changes_no_start():
    used = make()
    unused = make()
    for env in (used, unused):
        env.reset(seed=0)
    used.np_random.random(5)
    for env in (used, unused):
        env.reset()
    np.testing.assert_array_equal(used.state(), unused.state())


def test_supersuits_copies_play_different_episodes(supersuit):
    env = supersuit.agent_indicator_v0(FlatObservations(RelativeActions(make(max_cycles=1))))
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 2)
    for observations in (envs.reset()[0], envs.step(np.zeros((4, 21), np.float32))[0]):
        assert not np.array_equal(observations[:2], observations[2:])
