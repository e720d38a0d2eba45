import pickle

import gymnasium as gym
import numpy as np
import pytest

import mate_envs
from mate_data import EpisodeStore, Record, verify
from mate_envs.robot.actions import STANDARD
from tests.helpers import ready, wiggle


def test_a_parallel_loop_is_stored_as_it_was_observed():
    env = Record(mate_envs.parallel_env("BottleRelay", max_cycles=60), "store")
    seen, rng = [env.reset(seed=4)[0]], np.random.default_rng(0)
    while env.agents:
        seen.append(env.step(wiggle(env, rng) | {"robot_0": STANDARD.high + 1})[0])
    (episode,) = EpisodeStore("store")
    for agent, observations in episode.observations.items():
        for key, rows in observations.items():
            np.testing.assert_array_equal(rows, [each[agent][key] for each in seen])
    assert np.all(episode.actions["robot_0"] == STANDARD.high)
    assert (episode.failure, episode.terminated, episode.provenance["origin"]) == (
        "time_limit",
        False,
        "scripted",
    )
    assert verify(episode).ok


def test_a_slow_gymnasium_loop_is_stored_at_50_hz_with_its_partner():
    inner = gym.make("mate_envs/BottleRelay-v0", control_hz=10, max_episode_steps=4)
    env = Record(inner, "store", drivers={"robot_1": {"kind": "policy", "checkpoint": "run-7"}})
    env.reset()
    for _ in range(4):
        env.step(STANDARD.ready())
    (episode,) = EpisodeStore("store")
    assert len(episode) == 20
    assert len(np.unique(episode.actions["robot_0"], axis=0)) > 4
    assert [driver["kind"] for driver in episode.provenance["drivers"].values()] == [
        "expert",
        "policy",
    ]
    assert (episode.provenance["origin"], episode.provenance["seed"]) == (
        "policy",
        inner.unwrapped.team.episode_seed,
    )


def test_an_episode_cut_by_reset_set_state_or_close_is_kept_and_verifies():
    env = Record(mate_envs.parallel_env("BottleRelay"), "store")
    env.reset(seed=0)
    for cut in (lambda: env.reset(seed=0), lambda: env.set_state(env.get_state()), env.close):
        for _ in range(7):
            env.step(ready(env))
        cut()
    assert [(len(e), e.failure, verify(e).ok) for e in EpisodeStore("store")] == [
        (7, "interrupted", True)
    ] * 3
    assert sum(episode.provenance["restored"] for episode in EpisodeStore("store")) == 1


def test_a_partners_noise_is_stored_beside_what_it_intended():
    class Noisy(mate_envs.Driver):
        def act(self, observation):
            self.intended_action = STANDARD.ready()
            return STANDARD.ready() + 0.005

    env = Record(gym.make("mate_envs/BottleRelay-v0", partner=Noisy(), max_cycles=1), "store")
    env.reset()
    env.step(STANDARD.ready())
    (episode,) = EpisodeStore("store")
    np.testing.assert_allclose(
        episode.actions["robot_0"] - episode.intended_actions["robot_0"], 0.005, atol=1e-6
    )


def test_a_store_or_a_description_that_cannot_be_written_is_refused_before_the_first_step(
    env, tmp_path
):
    (tmp_path / "file").touch()
    with pytest.raises(mate_envs.MateError, match="Cannot write"):
        Record(env, tmp_path / "file/store")
    with pytest.raises(mate_envs.InputError, match="kind of driver"):
        Record(env, "store", drivers={"robot_0": {"kind": "person"}})
    with pytest.raises(mate_envs.InputError, match="cannot be recorded"):
        Record(env, "store", drivers={"robot_0": {"kind": "policy", "model": object()}})


def test_a_pickled_copy_and_one_from_the_spec_record_too():
    single = Record(gym.make("mate_envs/BottleRelay-v0", agent="all", max_cycles=1), "store")
    team = Record(mate_envs.parallel_env("BottleRelay", max_cycles=1), "store")
    for env in (
        pickle.loads(pickle.dumps(single)),
        gym.make(single.spec),
        pickle.loads(pickle.dumps(team)),
    ):
        env.reset(seed=0)
        env.step(ready(team))
    assert [episode.failure for episode in EpisodeStore("store")] == ["time_limit"] * 3


def heavier(env):
    env.model.body("bottle").mass[0] *= 2


def lighter_gravity(env):
    env.model.opt.gravity[2] = -5


def pushed(env):
    env.data.body("bottle").xfrc_applied[0] = 2


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (lighter_gravity, "model.opt.gravity"),
        (heavier, "model.body_mass"),
        (pushed, "xfrc_applied"),
    ],
)
def test_an_edit_that_no_episode_could_hold_is_refused_before_anything_moves(env, edit, name):
    recorded = Record(env, "store")
    recorded.reset(seed=0)
    for _ in range(3):
        recorded.step(ready(env))
    edit(env)
    for refused in (
        lambda: recorded.step(ready(env)),
        lambda: env.step(ready(env)),
        lambda: Record(env, "other"),
    ):
        with pytest.raises(mate_envs.InputError, match=name):
            refused()
    recorded.close()
    assert [(len(episode), verify(episode).ok) for episode in EpisodeStore("store")] == [(3, True)]


def test_an_edit_after_a_randomised_reset_is_refused_and_one_for_a_viewer_is_not():
    env = Record(gym.make("mate_envs/BottleRelay-v0", randomize=1), "store")
    env.reset(seed=0)
    env.unwrapped.model.geom_rgba[:] = 1
    env.unwrapped.model.vis.global_.offwidth = 1920
    env.step(STANDARD.ready())
    env.reset(seed=1)
    lighter_gravity(env.unwrapped)
    with pytest.raises(mate_envs.InputError, match="gravity"):
        env.step(STANDARD.ready())


def test_moving_something_by_hand_begins_an_episode_that_verifies():
    env = Record(mate_envs.parallel_env("BottleRelay", reward_mode="dense"), "store")
    env.reset(seed=0)
    for steps in (4, 6):
        env.data.joint("bottle").qpos[0] += 0.04
        for _ in range(steps):
            env.step(ready(env))
    env.close()
    found = [
        (len(each), each.provenance["restored"], verify(each).problem)
        for each in EpisodeStore("store")
    ]
    assert sorted(found) == [(4, True, ""), (6, True, "")]
