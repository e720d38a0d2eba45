"""Snapshots, copies and recording in the vector environment."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import mate_data
import mate_envs
from mate_envs import InputError

TASK = "mate_envs/BottleRelay-v0"
OPTIONS = {"randomize": 2, "control_hz": 10, "agent": "robot_1", "partner": "expert:noise=0.02"}


def walk(envs, steps):
    actions = np.tile(envs.unwrapped.layout.ready(), (envs.num_envs, 1))
    actions[:, 2] = 0.5
    return [envs.step(actions) for _ in range(steps)]


def same(first, second):
    return data_equivalence(first, second, exact=True)


def test_snapshots_and_copies_go_on_as_the_original_does_also_past_an_autoreset():
    envs = gym.make_vec(TASK, 2, max_cycles=22, **OPTIONS)
    envs.reset(seed=3)
    walk(envs, 8)
    envs.get_state()  # a later snapshot builds on an earlier one
    walk(envs, 8)
    states = pickle.loads(pickle.dumps(envs.get_state()))
    twins = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    expected = walk(envs, 10)
    assert expected[5][3].all()

    envs.reset(seed=9)
    envs.set_state(states)
    for each in (envs, *twins):
        assert same(walk(each, 10), expected)


def test_a_snapshot_passes_between_a_single_environment_and_the_vector():
    single = gym.make(TASK, **OPTIONS).unwrapped
    envs = gym.make_vec(TASK, 2, **OPTIONS)
    action = single.layout.ready()
    single.reset(seed=1)
    for _ in range(5):
        single.step(action)
    envs.set_state([single.get_state()] * 2)
    for _ in range(5):
        single.step(action)
        envs.step([action, action])
    np.testing.assert_array_equal(envs.state(), [single.state()] * 2)

    single.reset(seed=2)
    single.set_state(envs.get_state()[1])
    single.step(action)
    envs.step([action, action])
    np.testing.assert_array_equal(envs.state()[1], single.state())


def test_the_callers_experts_follow_a_snapshot():
    envs = gym.make_vec(TASK, 2, agent="all", control_hz=10)
    envs.reset(seed=0)
    expert = mate_envs.expert(envs)

    def play():
        return [envs.step(expert.act()) for _ in range(15)]

    play()
    states = envs.get_state()
    expected = play()
    envs.set_state(states)
    assert same(play(), expected)


def test_a_list_with_one_wrong_snapshot_changes_nothing():
    envs = gym.make_vec(TASK, 2)
    envs.reset(seed=0)
    states = envs.get_state()
    walk(envs, 2)
    before = envs.state()
    other_task = mate_envs.parallel_env("BottleHandoff").get_state()
    for wrong, message in (([states[0], other_task], "options"), (states[:1], "list of 2")):
        with pytest.raises(InputError, match=message):
            envs.set_state(wrong)
    np.testing.assert_array_equal(envs.state(), before)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_record_stores_what_a_single_environment_would(mode, tmp_path):
    options = {"max_cycles": 12, **OPTIONS}
    envs = mate_data.Record(gym.make_vec(TASK, 2, autoreset_mode=mode, **options), tmp_path / "all")
    envs.reset(seed=4)
    expert = mate_envs.expert(envs, noise=0.05)
    for _ in range(15):
        envs.step(expert.act())
    envs.close()
    episodes = list(mate_data.EpisodeStore(tmp_path / "all"))
    assert sorted(each.failure for each in episodes) == ["interrupted"] * 2 + ["time_limit"] * 2
    assert [mate_data.verify(each).problem for each in episodes] == [""] * 4

    single = mate_data.Record(gym.make(TASK, **options), tmp_path / "one")
    single.reset(seed=5)
    expert = mate_envs.expert(single, noise=0.05)
    for _ in range(12):
        single.step(expert.act())
    (alone,) = mate_data.EpisodeStore(tmp_path / "one")
    (batched,) = [each for each in episodes if each.provenance["seed"] == 5]
    for field in ("qpos", "actions", "intended_actions", "observations", "snapshots", "events"):
        np.testing.assert_equal(getattr(batched, field), getattr(alone, field))
    for agent in alone.agents:
        assert (batched.actions[agent] != batched.intended_actions[agent]).any()


def test_record_names_the_way_for_gymnasiums_own_vectors(tmp_path):
    with pytest.raises(InputError, match="make_vec's `wrappers`"):
        mate_data.Record(gym.make_vec(TASK, 2, "sync"), tmp_path)


def test_only_an_experts_own_numbers_get_its_intended_action(tmp_path):
    envs = mate_data.Record(gym.make_vec(TASK, 2, max_cycles=1), tmp_path)
    envs.reset(seed=0)
    actions = mate_envs.expert(envs, noise=0.05).act().tolist()
    actions[1][0] = 0.123
    envs.step(actions)
    unchanged, changed = mate_data.EpisodeStore(tmp_path)
    assert (unchanged.intended_actions["robot_1"] != unchanged.actions["robot_1"]).any()
    assert (changed.intended_actions["robot_1"] == changed.actions["robot_1"]).all()


def test_an_episode_that_cannot_be_written_does_not_harm_the_others(tmp_path):
    class FullOnce(mate_data.EpisodeStore):
        is_full = True

        def add(self, episode):
            if self.is_full:
                self.is_full = False
                raise OSError("No space left")
            return super().add(episode)

    envs = mate_data.Record(gym.make_vec(TASK, 3, max_cycles=2), FullOnce(tmp_path))
    envs.reset(seed=0)
    walk(envs, 1)
    with pytest.raises(OSError, match="No space"):
        walk(envs, 1)
    walk(envs, 1)
    envs.close()
    stored = [(len(each), each.failure) for each in mate_data.EpisodeStore(tmp_path)]
    assert stored == [(2, "time_limit")] * 2


class Swaying:
    """It remembers, but has no `get_state`."""

    calls = 0

    def act(self, observation):
        self.calls += 1
        return np.eye(21)[4] * np.sin(self.calls)


def test_a_copy_has_the_partners_as_they_are_now():
    envs = gym.make_vec(TASK, 2, partner=Swaying())
    envs.reset(seed=0)
    walk(envs, 4)
    assert same(walk(copy.deepcopy(envs), 3), walk(envs, 3))


def test_a_force_from_a_snapshot_is_part_of_the_experts_history():
    single = gym.make(TASK, control_hz=10).unwrapped
    single.reset(seed=0)
    single.data.body("robot_0/pelvis").xfrc_applied[1] = 20
    envs = gym.make_vec(TASK, 2, control_hz=10)
    envs.set_state([single.get_state()] * 2)
    walk(envs, 15)
    states = envs.get_state()
    expected = walk(envs, 5)
    envs.set_state(states)
    assert same(walk(envs, 5), expected)
