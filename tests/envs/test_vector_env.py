import pickle

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers.vector import (
    FlattenObservation,
    NormalizeObservation,
    RecordEpisodeStatistics,
)

import mate_envs
from mate_envs.base.errors import InputError, ResetNeeded
from mate_envs.robot.actions import STANDARD
from mate_envs.tasks.registry import all_tasks
from mate_envs.vector.env import TeamVectorEnv
from tests.helpers import python

pytestmark = pytest.mark.slow

TASK = "mate_envs/BottleRelay-v0"
#: The tolerance that the docs state. Where it was measured, the difference is 0.
TOLERANCE = 1e-3


def assert_same(ours, theirs):
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = list(ours.values()), [theirs[key] for key in ours]
    if isinstance(ours, tuple | list) or getattr(ours, "dtype", None) == np.dtype(object):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(ours, np.ndarray):
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours.astype(float), theirs, atol=TOLERANCE, rtol=0)
    else:
        assert ours == theirs


def both(task=TASK, mode="NextStep", **options):
    """Ours, and Gymnasium's loop over single environments."""
    native = gym.make_vec(task, 3, autoreset_mode=mode, **options)
    assert isinstance(native, TeamVectorEnv)
    return native, gym.make_vec(task, 3, "sync", {"autoreset_mode": mode}, **options)


def run_both(native, looped, steps, **reset):
    assert (native.observation_space, native.action_space) == (
        looped.observation_space,
        looped.action_space,
    )
    assert_same(native.reset(seed=7, **reset), looped.reset(seed=7, **reset))
    native.action_space.seed(0)
    for _ in range(steps):
        actions = native.action_space.sample()
        assert_same(result := native.step(actions), looped.step(actions))
    assert result[0] in native.observation_space


@pytest.mark.parametrize(
    "task", [entry.id for entry in all_tasks() if entry.id.startswith("mate_envs/")]
)
def test_every_task_agrees_with_the_single_environment_for_25_ticks(task):
    run_both(*both(task, agent="all", reward_mode="dense"), 25)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(
    "options",
    [
        {"max_cycles": 7},
        {
            "max_cycles": 3,
            "randomize": 2,
            "control_hz": 10,
            "agent": "robot_0",
            "partner": "expert:noise=0.02",
        },
        {
            "max_cycles": 4,
            "randomize": 1,
            "obs_mode": "pixels",
            "image_size": 32,
            "image_every": 3,
            "depth": True,
        },
    ],
)
def test_autoresets_partners_randomisation_and_images_agree_too(options, mode):
    run_both(*both(mode=mode, **options), 10)


def test_an_episode_that_ends_inside_a_long_step_stays_as_it_ended():
    native, looped = both(agent="all", control_hz=5)
    assert_same(native.reset(seed=0), looped.reset(seed=0))
    native.sub_envs[1].simulation.data.joint("robot_0/floating_base_joint").qvel[0] = 6
    looped.envs[1].unwrapped.data.joint("robot_0/floating_base_joint").qvel[0] = 6
    actions, failures = (
        dict.fromkeys(("robot_0", "robot_1"), np.tile(STANDARD.ready(), (3, 1))),
        set(),
    )
    for _ in range(10):
        assert_same(result := native.step(actions), looped.step(actions))
        failures |= set(result[4]["failure"])
    assert failures == {"", "robot_0_fell"}


def test_experts_succeed_in_it_from_a_milestone_and_after_an_autoreset():
    envs = gym.make_vec("mate_envs/CokeInFridge-v0", 2, control_hz=10)
    assert envs.reset(seed=0, options={"milestone": 3})[1]["milestone"].tolist() == [3, 3]
    expert, successes = mate_envs.expert(envs), np.zeros(2)
    for _ in range(150):
        infos = envs.step(expert.act())[4]
        successes += infos["is_success"]
        assert infos["milestone"].min() >= 3
        if successes.min() >= 2:
            break
    assert successes.min() >= 2


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_diverged_environment_is_reported_and_reset_and_harms_no_other(mode):
    healthy, harmed = (gym.make_vec(TASK, 3, autoreset_mode=mode, control_hz=10) for _ in range(2))
    actions = np.tile(STANDARD.ready(), (3, 1))
    healthy.reset(seed=0), harmed.reset(seed=0)
    harmed.sub_envs[1].simulation.data.qvel[:] = 1e12
    for step in range(4):
        expected, (observations, rewards, terminated, _, infos) = (
            healthy.step(actions)[0],
            harmed.step(actions),
        )
        assert terminated.tolist() == [False, step == 0, False]
        assert infos.get("final_info", infos)["failure"][1] == (
            "" if step else "simulation_diverged"
        )
        assert observations in harmed.observation_space
        assert not rewards.any()
        np.testing.assert_array_equal(
            observations["joint_pos"][[0, 2]], expected["joint_pos"][[0, 2]]
        )
    assert harmed.episode_seeds[1] != healthy.episode_seeds[1]


def test_without_autoreset_the_caller_resets_by_mask():
    envs = gym.make_vec(
        TASK, 2, autoreset_mode="Disabled", max_cycles=2, agent="robot_0", partner="zero"
    )
    actions = np.zeros((2, 21))
    with pytest.raises(ResetNeeded):
        envs.step(actions)
    envs.reset(seed=0)
    before = envs.step(actions)[0]
    after = envs.reset(seed=[None, 9], options={"reset_mask": np.array([False, True])})[0]
    np.testing.assert_array_equal(after["joint_pos"][0], before["joint_pos"][0])
    assert envs.episode_seeds == [0, 9]
    assert envs.step(actions)[3].tolist() == [True, False]
    with pytest.raises(ResetNeeded, match=r"environments \[0\]"):
        envs.step(actions)


def test_results_do_not_depend_on_the_number_of_threads():
    one, three = (gym.make_vec(TASK, 3, agent="all", num_threads=threads) for threads in (1, 3))
    run_both(one, three, 10)
    np.testing.assert_array_equal(one.state(), three.state())
    assert one.state().shape == (3, *one.single_state_space.shape)


def test_a_bad_action_names_the_environment_robot_and_field_and_changes_nothing():
    envs = gym.make_vec(TASK, 2, agent="all")
    envs.reset(seed=0)
    good, bad, before = np.zeros((2, 21)), np.zeros((2, 21)), envs.state()
    bad[1, 3] = np.nan
    for actions, message in (
        ({"robot_0": good, "robot_1": bad}, "robot_1 in environment 1 has nan in pelvis_height"),
        ({"robot_0": good, "robot_1": good[0]}, r"robot_1 have shape \(21,\)"),
        ({"robot_0": good}, "robot_1 is missing"),
    ):
        with pytest.raises(InputError, match=message):
            envs.step(actions)
    np.testing.assert_array_equal(envs.state(), before)


@pytest.mark.parametrize(
    "options",
    [
        {"num_envs": 0},
        {"num_envs": 10**6},
        {"autoreset_mode": "Next"},
        {"render_mode": "human"},
        {"num_threads": 0},
        {"num_workers": -1},
        {"num_workers": 1.5},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        gym.make_vec(TASK, **options)


@pytest.mark.parametrize("agent", ["robot_1", "all"])
@pytest.mark.parametrize("wrapper", [mate_envs.RelativeActions, mate_envs.WristActions])
def test_our_action_wrappers_mean_the_same_around_it(wrapper, agent):
    looped = gym.make_vec(TASK, 2, "sync", wrappers=[wrapper], agent=agent, max_cycles=3)
    run_both(wrapper(gym.make_vec(TASK, 2, agent=agent, max_cycles=3)), looped, 6)


def test_gymnasiums_wrappers_and_rendering_work():
    envs = gym.make_vec(TASK, 2, max_cycles=3, render_mode="rgb_array")
    wrapped = NormalizeObservation(FlattenObservation(RecordEpisodeStatistics(envs)))
    wrapped.reset(seed=0)
    infos = [wrapped.step(np.zeros((2, 21)))[4] for _ in range(3)][-1]
    assert infos["episode"]["l"].tolist() == [3, 3]
    first, second = envs.render()
    assert first.shape == (480, 640, 3)
    assert (first != second).any()


def test_each_environment_gets_its_own_copy_of_a_driver():
    class Counter(mate_envs.Driver):
        calls = 0

        def act(self, observation):
            self.calls += 1
            return STANDARD.ready()

    envs = gym.make_vec(TASK, 2, partner=Counter())
    envs.reset(seed=0)
    envs.step(np.zeros((2, 21)))
    assert [env.partners.drivers["robot_0"].calls for env in envs.sub_envs] == [1, 1]


def test_a_forked_child_can_collect_a_dropped_environment():
    code = """
import gc, os, signal, gymnasium as gym, mate_envs
gc.disable()
gym.make_vec("mate_envs/BottleRelay-v0", 2, num_threads=2).reset()
if not os.fork():
    signal.alarm(30)
    gc.collect()
    os._exit(0)
print(os.wait()[1])
"""
    assert python(code).stdout == "0\n"


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_pickled_copy_does_what_the_original_does(mode):
    envs = FlattenObservation(
        gym.make_vec(TASK, 2, mode, agent="robot_0", partner="zero", control_hz=10)
    )
    twin, actions = pickle.loads(cloudpickle.dumps(envs)), envs.action_space.sample()
    assert twin.spec == envs.spec
    assert_same(twin.reset(seed=3), envs.reset(seed=3))
    assert_same(twin.step(actions), envs.step(actions))


def test_a_misspelt_option_is_explained():
    with pytest.raises(InputError, match="Did you mean 'partner'"):
        gym.make_vec("mate_envs/BottleRelay-v0", 2, partnr="zero")
