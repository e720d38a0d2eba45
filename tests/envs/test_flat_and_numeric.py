import pickle
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, parallel_api_test
from pettingzoo.utils import parallel_to_aec

import mate_data
import mate_envs
from mate_envs import FlatObservations, InputError, NumericInfos, RelativeActions
from mate_envs.tasks.registry import all_tasks

TASK = "mate_envs/BottleRelay-v0"
KINDS = {
    "parallel": partial(mate_envs.parallel_env, TASK),
    "one": partial(gym.make, TASK),
    "all": partial(gym.make, TASK, agent="all"),
    "vector": partial(gym.make_vec, TASK, 2),
    "vector of all": partial(gym.make_vec, TASK, 2, agent="all"),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


def both(env):
    return NumericInfos(FlatObservations(env))


def of_robot_1(kind, values):
    return values if kind in ("one", "vector") else values["robot_1"]


@each_kind
def test_a_flat_state_is_gymnasiums_flattening_and_the_experts_still_drive(kind):
    plain, flat = KINDS[kind](), both(KINDS[kind]())
    for env in (plain, flat):
        env.reset(seed=0)
    expected, seen = (
        of_robot_1(kind, env.step(mate_envs.expert(env).act())[0]) for env in (plain, flat)
    )
    np.testing.assert_array_equal(
        seen, np.concatenate([expected[key] for key in sorted(expected)], axis=-1)
    )
    space = (
        flat.observation_space("robot_1")
        if kind == "parallel"
        else of_robot_1(kind, flat.observation_space)
    )
    assert seen in space


@pytest.mark.parametrize("kind", ["parallel", "all", "vector of all"])
def test_robots_with_different_cameras_share_one_box_and_lose_no_value(kind):
    options = {"obs_mode": "pixels", "image_size": 16, "depth": True}
    flat = FlatObservations(KINDS[kind](**options))
    expected, seen = (env.reset(seed=0)[0] for env in (KINDS[kind](**options), flat))
    slices = flat.observation_slices
    assert list(slices["robot_1"]) == [
        "agent_pos",
        "joint_pos",
        "joint_vel",
        "depth_head",
        "pixels/head",
    ]
    assert slices["robot_0"]["joint_vel"] == slices["robot_1"]["joint_vel"]
    for agent, places in slices.items():
        for name, place in places.items():
            camera = name.partition("pixels/")[2]
            values = expected[agent]["pixels"][camera] / 255 if camera else expected[agent][name]
            np.testing.assert_allclose(
                seen[agent][..., place].reshape(values.shape), values, rtol=1e-6
            )
    padding = seen["robot_1"][..., slices["robot_1"]["pixels/head"].stop :]
    assert padding.shape[-1] == 12 * 16 * 4
    assert not padding.any()
    boxes = flat.observation_spaces if kind == "parallel" else flat.observation_space
    assert boxes["robot_0"] == boxes["robot_1"]
    assert all(seen[agent] in boxes[agent] for agent in seen)


@each_kind
def test_the_failure_is_a_number_that_leads_to_its_name(kind):
    env = NumericInfos(KINDS[kind](max_cycles=1))
    infos = [env.reset(seed=0)[1], env.step(mate_envs.expert(env).act())[4]]
    first, last = (
        np.ravel((info["robot_0"] if kind == "parallel" else info)["failure"])[0] for info in infos
    )
    assert (first, env.failure_names[last]) == (0, "time_limit")


@pytest.mark.parametrize("task", [entry.id for entry in all_tasks()])
def test_every_reason_of_a_task_has_a_number(task):
    env = NumericInfos(mate_envs.parallel_env(task))
    assert set(env.failure_names) == {*env.simulation.batch.progress.failure_names, "time_limit"}


def test_the_last_observation_and_info_of_a_same_step_reset_are_changed_too():
    flat, waiting = (
        both(KINDS["vector"](max_cycles=1, autoreset_mode=mode))
        for mode in ("SameStep", "NextStep")
    )
    for envs in (flat, waiting):
        envs.reset(seed=0)
    infos, last = flat.step(np.zeros((2, 21)))[4], waiting.step(np.zeros((2, 21)))[0]
    np.testing.assert_array_equal(np.stack(infos["final_obs"]), last)
    assert infos["failure"].tolist() == [0, 0]
    assert [flat.failure_names[code] for code in infos["final_info"]["failure"]] == [
        "time_limit"
    ] * 2


@each_kind
def test_they_combine_with_an_action_wrapper_in_either_order_and_can_be_pickled(kind):
    envs = [
        both(RelativeActions(KINDS[kind]())),
        RelativeActions(FlatObservations(NumericInfos(KINDS[kind]()))),
    ]
    envs += pickle.loads(pickle.dumps(envs))
    action = np.full((2, 21) if "vector" in kind else 21, 0.3)
    actions = action if kind in ("one", "vector") else {"robot_0": action, "robot_1": action}
    results = [(env.reset(seed=0), env.step(actions)) for env in envs]
    assert all(data_equivalence(results[0], other, exact=True) for other in results[1:])


@pytest.mark.parametrize("kind", ["parallel", "one", "all"])
def test_record_stores_the_whole_episode_inside_or_outside_them(kind):
    make = partial(KINDS[kind], max_cycles=2)
    for env in (both(mate_data.Record(make(), "store")), mate_data.Record(both(make()), "store")):
        env.reset(seed=0)
        expert = mate_envs.expert(env)
        for _ in range(2):
            env.step(expert.act())
        env.close()
    first, second = mate_data.EpisodeStore("store")
    assert first.failure == second.failure == "time_limit"
    np.testing.assert_array_equal(first.qpos, second.qpos)


@pytest.mark.filterwarnings("ignore")
def test_the_checkers_pass_and_a_spec_makes_the_wrappers_again_through_json():
    parallel_api_test(both(KINDS["parallel"]()), num_cycles=10)
    api_test(parallel_to_aec(both(KINDS["parallel"](max_cycles=5))), num_cycles=10)
    for kind in ("one", "all"):
        env = both(KINDS[kind]())
        check_env(env, skip_render_check=True)
        again = gym.make(type(env.spec).from_json(env.spec.to_json()))
        assert data_equivalence(again.reset(seed=0), env.reset(seed=0), exact=True)


@pytest.mark.parametrize("wrapper", [FlatObservations, NumericInfos, RelativeActions])
def test_an_environment_of_another_kind_is_refused_with_advice(wrapper):
    with pytest.raises(InputError, match="parallel_to_aec afterwards"):
        wrapper(parallel_to_aec(KINDS["parallel"]()))
    with pytest.raises(InputError, match="make_vec's `wrappers`"):
        wrapper(gym.make_vec(TASK, 1, vectorization_mode="sync"))


def test_observations_that_are_no_longer_by_robot_are_refused():
    with pytest.raises(InputError, match="merged the robots' observations"):
        FlatObservations(gym.wrappers.FlattenObservation(KINDS["all"]()))
