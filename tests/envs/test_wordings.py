"""The options `wording` and `observe_instruction`."""

import copy
import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.test import parallel_api_test

import mate_envs
from mate_envs import InputError
from mate_envs.authoring import Role
from mate_envs.observations.instruction import instruction_space
from mate_envs.rendering.looks.clutter.catalogue import UNSEEN, USUAL
from mate_envs.rendering.looks.wording import instruction_words
from mate_envs.robot.actions import STANDARD
from mate_envs.scene.build import build_scene
from mate_envs.sim.colour_words import props_that_keep_colour
from mate_envs.sim.wording import Wording
from mate_envs.suite.bottle_relay import bottle_relay
from mate_envs.tasks.registry import all_tasks, find_task
from tests.helpers import ready

RELAY = "mate_envs/BottleRelay-v0"
RELEASED = (
    "BottleRelay",
    "BottleHandoff",
    "CokeInFridge",
    "BottleIntoCart",
    "PushHospitalBed",
    "TeamCarry",
)
HEARING = {"wording": "random", "observe_instruction": True}
LIFTER = Role(
    "lifter",
    "Lift the {can}.",
    wordings=("Raise the {can}.", "Up with the {can}!"),
    unseen_wordings=("Lift the {can} (slowly).", "Hoist the {can}."),
)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"wordings": "Raise the {can}."}, "must be a tuple, such as"),
        ({"unseen_wordings": {"Raise the {can}."}}, "tuple of sentences"),
        ({"wordings": (" ",)}, "must be sentences"),
        ({"wordings": ("Raise it.",)}, "same fields.* has {can}"),
        ({"unseen_wordings": ("Raise the {can} and the {cup}.",)}, "same fields.* has {cup}"),
        ({"unseen_wordings": ("lift the  {can}!",)}, "both a usual and an unseen"),
    ],
)
def test_a_role_refuses_bad_wordings(fields, message):
    with pytest.raises(InputError, match=message):
        Role("lifter", "Lift the {can}.", **fields)


@pytest.mark.parametrize(("option", "field"), [("random", "botle"), (None, "bottle")])
def test_a_field_that_no_episode_fills_is_refused_but_other_braces_are_text(option, field):
    task = bottle_relay(object=option)
    with pytest.raises(InputError, match=f"has {{{field}}}, but only the name of a RandomItem"):
        dataclasses.replace(task, roles=[Role("lifter", f"Lift the {{{field}}}.")] * 2)
    text = 'Say {"done": true}.'
    assert dataclasses.replace(task, roles=[Role("a", text)] * 2).instruction("robot_0") == text


@given(st.integers(0, 2**64 - 1), st.integers(0, 7))
def test_the_copies_of_an_episode_get_each_sentence_of_their_option_once(seed, robot):
    for option, expected in [
        ("default", [LIFTER.instruction]),
        ("random", [LIFTER.instruction, *LIFTER.wordings]),
        ("unseen", LIFTER.unseen_wordings),
    ]:
        wordings = [Wording(option, seed, number) for number in range(len(expected))]
        assert sorted(each.sentence(LIFTER, robot) for each in wordings) == sorted(expected)


@given(st.text("abc .*", min_size=1, max_size=12))
def test_a_role_recognises_its_sentences_whatever_fills_their_fields(noun):
    named = LIFTER.naming({"can": noun})
    for sentence in named.all_wordings:
        assert LIFTER.words_in(sentence) == {"can": noun}
        assert LIFTER.is_unseen(sentence) == (sentence in named.unseen_wordings)
    assert LIFTER.words_in(f"Drop the {noun}.") is None


def test_no_unseen_sentence_of_a_built_in_task_is_a_usual_one_of_any():
    entries = [entry for entry in all_tasks() if not entry.task_sha256]
    roles = [role for entry in entries for role in entry.task({}).roles]
    for role in roles:
        assert len(set(role.usual_wordings)) >= 4, role.name
        assert len(set(role.unseen_wordings)) >= 2, role.name
    usual = {sentence for role in roles for sentence in role.usual_wordings}
    assert not usual & {sentence for role in roles for sentence in role.unseen_wordings}


@pytest.mark.parametrize("wording", ["default", "random", "unseen"])
def test_the_seed_chooses_the_sentences_and_nothing_else_changes(env, wording):
    other = mate_envs.parallel_env("BottleRelay", wording=wording)
    model = other.model
    pairs = set()
    for seed in range(40):
        other.reset(seed=seed)
        pairs.add((other.instruction("robot_0"), other.instruction("robot_1")))
    role = other.task.role("robot_1")
    expected = {
        "default": {role.instruction},
        "random": {role.instruction, *role.wordings},
        "unseen": set(role.unseen_wordings),
    }[wording]
    assert {second for _, second in pairs} == expected
    assert wording == "default" or len(pairs) > len(expected)  # each robot samples its own
    assert other.model is model
    assert other.env_options.get("wording") == (None if wording == "default" else wording)

    other.reset(seed=0)
    for each in (env, other):
        each.step(ready(each))
    assert np.array_equal(env.data.qpos, other.data.qpos)


def test_a_wrong_wording_or_a_task_without_unseen_ones_is_refused(own_registry):
    def plain_relay():
        return dataclasses.replace(bottle_relay(), roles=[Role("porter", "Trag die Flöte.")] * 2)

    mate_envs.register_task("mine/Plain-v0", plain_relay)
    with pytest.raises(InputError, match="Did you mean 'random'"):
        mate_envs.parallel_env("BottleRelay", wording="randon")
    with pytest.raises(InputError, match="role porter has no sentence that is kept for testing"):
        mate_envs.parallel_env("mine/Plain-v0", wording="unseen")
    env = gym.make("mine/Plain-v0", partner="zero", **HEARING)
    observation, _ = env.reset(seed=0)
    assert observation["instruction"] == "Trag die Flöte."
    assert observation in env.observation_space


def test_the_sentence_survives_snapshots_and_copies(env):
    view = gym.make(RELAY, **HEARING).unwrapped
    first, _ = view.reset(seed=0)
    state = view.get_state()
    twin = copy.deepcopy(view)
    later = {view.reset()[0]["instruction"] for _ in range(8)}
    assert len(later) > 1
    view.set_state(state)
    for each in (view, twin):
        assert each.step(STANDARD.ready())[0]["instruction"] == first["instruction"]

    unseen = mate_envs.parallel_env("BottleRelay", wording="unseen")
    unseen.set_state(env.get_state())
    assert unseen.instruction("robot_1") in env.task.role("robot_1").unseen_wordings


def test_an_observation_has_the_instruction_only_on_request(env):
    assert "instruction" not in env.reset(seed=0)[0]["robot_0"]
    team = mate_envs.parallel_env("BottleRelay", object="random", **HEARING)
    observations, _ = team.reset(seed=1)
    for agent, observation in observations.items():
        assert observation["instruction"] == team.instruction(agent)
        assert "{" not in observation["instruction"]
        assert observation in team.observation_space(agent)
    parallel_api_test(mate_envs.parallel_env("BottleRelay", **HEARING), num_cycles=3)

    view = gym.make(RELAY, **HEARING).unwrapped
    check_env(view, skip_render_check=True)
    view.task_description = "Fetch it."
    assert view.reset(seed=0)[0]["instruction"] == "Fetch it."
    with pytest.raises(InputError, match="an instruction is text"):
        mate_envs.FlatObservations(view)


def test_all_built_in_tasks_share_one_space():
    for entry in all_tasks():
        if not entry.task_sha256:
            assert instruction_space(entry.task({}).all_wordings) == instruction_space([])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_environment_gives_the_sentences_of_single_ones(mode):
    envs = gym.make_vec(RELAY, 4, max_cycles=1, autoreset_mode=mode, num_threads=1, **HEARING)
    single = gym.make(RELAY, **HEARING)
    first, _ = envs.reset(seed=0)
    assert first in envs.observation_space
    for _ in range(2):
        observations, *_, infos = envs.step(np.tile(STANDARD.ready(), (4, 1)))
        if mode == "SameStep":
            assert tuple(each["instruction"] for each in infos["final_obs"]) == first["instruction"]
            break
    expected = [single.reset(seed=seed)[0]["instruction"] for seed in envs.episode_seeds]
    assert list(observations["instruction"]) == envs.task_descriptions == expected
    assert observations["instruction"] != first["instruction"]


def test_gymnasiums_async_vector_environment_never_gives_a_stale_text():
    how = {"vectorization_mode": "async", **HEARING}
    with pytest.raises(InputError, match="'shared_memory': False"):
        gym.make_vec(RELAY, 1, **how)
    envs = gym.make_vec(RELAY, 1, vector_kwargs={"shared_memory": False}, **how)
    try:
        assert envs.reset(seed=0)[0]["instruction"] == envs.call("task_description")
    finally:
        envs.close()


def _what_looks_heed(task):
    words = instruction_words(task, build_scene([], task.props).spec())
    left_out = [kind.family for kind in (*USUAL, *UNSEEN) if words.intersection(kind.nouns)]
    return left_out, bool(props_that_keep_colour(task))


def test_looks_heed_every_wording():
    roles = [Role("waiter", "Serve it.", wordings=("Serve the red drink.",))] * 2
    assert _what_looks_heed(dataclasses.replace(bottle_relay(), roles=roles)) == ([], True)
    roles = [Role("waiter", "Serve it.", unseen_wordings=("Serve the banana.",))] * 2
    left_out, _ = _what_looks_heed(dataclasses.replace(bottle_relay(), roles=roles))
    assert [family.__name__ for family in left_out] == ["banana"]


@pytest.mark.parametrize("name", RELEASED)
def test_the_further_wordings_of_a_released_task_do_not_change_its_looks(name):
    task = find_task(name).task({})
    roles = [Role(role.name, role.instruction) for role in task.roles]
    assert _what_looks_heed(task) == _what_looks_heed(dataclasses.replace(task, roles=roles))
