"""The options that make the simulated robot more like one of Unitree's builds."""

import gymnasium as gym
import numpy as np
import pytest

import mate_envs
from mate_data import EpisodeStore, verify
from mate_data.playback.rebuild import rebuild_options
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_envs.robot.actions import STANDARD

BOTH = {"locked_waist": True, "torque_limits": "urdf"}


def waist_bend(**options):
    """The most that roll or pitch gives way while the arms are stretched forwards."""
    envs = gym.make_vec("mate_envs/BottleRelay-v0", 1, partner="zero", randomize=1, **options)
    envs.reset(seed=0)
    action = STANDARD.ready()
    action[[0, 5, 8, 12, 15]] = -0.3, -1.5, 1.5, -1.5, 1.5
    return max(np.abs(envs.step(action[None])[0]["joint_pos"][0, 13:15]).max() for _ in range(80))


def test_a_locked_waist_does_not_bend():
    assert waist_bend(locked_waist=True) < 0.005 < 0.03 < waist_bend()


@pytest.mark.parametrize(("limits", "most_nm"), [("menagerie", 50), ("urdf", 35)])
def test_an_ankle_that_is_asked_for_more_gives_its_limit(limits, most_nm):
    env = mate_envs.parallel_env("BottleRelay", torque_limits=limits)
    env.reset(seed=0)
    env.data.actuator("robot_1/left_ankle_pitch").ctrl = 100
    env.simulation.integrate(1)
    assert env.data.joint("robot_1/left_ankle_pitch_joint").qfrc_actuator == pytest.approx(most_nm)


def test_episodes_keep_the_options_and_the_defaults_keep_their_ids(collected):
    store = EpisodeStore("store")
    plain, changed = (
        next(collect(Setting("BottleRelay", {"max_cycles": 150, **each}), store, 1, seed=1)).id
        for each in ({"locked_waist": False}, BOTH)
    )
    assert plain in collected and store[plain].provenance["env_options"].keys() == {
        "reward_mode",
        "randomize",
    }
    assert verify(store[changed]).ok and rebuild_options(store[changed]).items() >= BOTH.items()
    for wanted, episode_id in ((False, plain), (True, changed)):
        assert [
            each.id for each in Selection(outcome="all", options={"locked_waist": wanted}).of(store)
        ] == [episode_id]


@pytest.mark.parametrize(
    ("option", "message"),
    [({"locked_waist": "yes"}, "True or False"), ({"torque_limits": "udrf"}, "mean 'urdf'")],
)
def test_a_wrong_value_is_named(option, message):
    with pytest.raises(mate_envs.InputError, match=message):
        mate_envs.parallel_env("BottleRelay", **option)


@pytest.mark.parametrize("vector", [False, True])
def test_with_a_locked_waist_the_walker_comes_to_rest_under_raised_arms(vector):
    action = STANDARD.ready()
    action[[5, 8, 12, 15]] = -1.1, 1.0, -1.1, 1.0
    options = {"partner": "zero", "locked_waist": True}
    if vector:
        env, action = gym.make_vec("mate_envs/BottleRelay-v0", 1, **options), action[None]
    else:
        env = gym.make("mate_envs/BottleRelay-v0", **options)
    env.reset(seed=0)
    knees = np.array([env.step(action)[0]["joint_pos"][..., [3, 9]] for _ in range(250)])
    assert np.ptp(knees[100:], axis=0).max() < 0.005
