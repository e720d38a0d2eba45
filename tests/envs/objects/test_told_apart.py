"""Objects that only an instruction tells apart, and the colours that instructions name."""

import dataclasses
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import mate_envs
from mate_envs.authoring import Can, RandomItem, Role, Start, shuffled, told_apart
from mate_envs.base.errors import InputError
from mate_envs.scene.randomization import sample_randomization
from mate_envs.sim.colour_words import props_that_keep_colour
from mate_envs.sim.start import sample_starts
from mate_envs.suite.coke_in_fridge import coke_in_fridge
from mate_envs.suite.stow_in_drawer import OBJECTS, stow_in_drawer

TASK = stow_in_drawer()
SEEDS = 600


@pytest.fixture(scope="module")
def episodes():
    return [sample_randomization(1, seed, [], TASK.props) for seed in range(SEEDS)]


def looks(sampled):
    objects = [sampled["objects"][name] for name in OBJECTS]
    return [(each["kind"], tuple(each["colour"])) for each in objects]


def assert_the_first_is_like_the_others(values):
    """Over the episodes, the first value is as often the smallest, the middle and the largest."""
    values = np.asarray(values)
    ranks = (values[:, :1] > values).sum(axis=1)
    assert stats.chisquare(np.bincount(ranks, minlength=3)).pvalue > 0.001


def test_the_named_object_is_sampled_like_the_others(episodes):
    for feature in (0, 1):
        counts = [Counter(looks(each)[number][feature] for each in episodes) for number in range(3)]
        table = [[count[value] for value in counts[0]] for count in counts]
        assert stats.chi2_contingency(table).pvalue > 0.001

    def of_objects(value):
        return [[value(each, name) for name in OBJECTS] for each in episodes]

    assert_the_first_is_like_the_others(of_objects(lambda each, name: each["size"][name]))
    for axis in range(3):
        sizes = of_objects(lambda each, name, axis=axis: each["objects"][name]["size_m"][axis])
        assert_the_first_is_like_the_others(sizes)

    starts = [sample_starts(TASK.starts, np.random.default_rng(seed)) for seed in range(SEEDS)]
    poses = np.array([[each[name] for name in OBJECTS] for each in starts])
    for axis in range(3):
        assert_the_first_is_like_the_others(poses[..., axis])


@pytest.mark.parametrize(("feature", "share"), [(0, 0.51), (1, 0.27)], ids=["kind", "colour"])
def test_each_object_is_as_often_the_one_that_one_word_does_not_single_out(
    episodes, feature, share
):
    assert all(len(set(looks(each))) == 3 for each in episodes)
    features = [[look[feature] for look in looks(each)] for each in episodes]
    for number in range(3):
        is_shared = [values.count(values[number]) > 1 for values in features]
        assert np.mean(is_shared) == pytest.approx(share, abs=0.06)


def test_the_instruction_names_the_object_that_is_built():
    env = mate_envs.parallel_env("StowInDrawer")
    sentences = set()
    for seed in range(6):
        env.reset(seed=seed)
        sentence = env.instruction("robot_1")
        built = env.task.as_built(env.simulation.source.spec())
        [wanted] = [prop for prop in built.props if prop.name == "wanted"]
        assert f" {wanted.noun} " in sentence
        assert built.role("robot_1").instruction == sentence
        sentences.add(sentence)
    assert len(sentences) > 3


def with_objects(*objects):
    return dataclasses.replace(TASK, props=[*TASK.props, *objects])


def test_the_last_free_colour_is_always_found():
    cans = told_apart(RandomItem("a", ["soda_can"]), "b", colours=["red", "blue"])
    for seed in range(20):
        first, second = sample_randomization(0, seed, [], cans)["objects"].values()
        assert first["colour"] != second["colour"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: told_apart(Can(), "b"), "must be of built-in kinds"),
        (lambda: told_apart(RandomItem("a"), ["b"]), "Unpack a list"),
        (lambda: told_apart(RandomItem("a"), "b", colours="red"), "must be a list"),
        (lambda: told_apart(RandomItem("a"), "b", colours=["rde"]), "Did you mean 'red'"),
        (lambda: shuffled("can", Start((0, 1), (0, 1)), 0.1), "list of names"),
        (
            lambda: with_objects(*told_apart(RandomItem("a", ["jam_jar"]), "b", colours=["red"])),
            "b cannot always be told from a",
        ),
    ],
)
def test_wrong_arguments_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ("Stand the can on the green spot.", set()),
        ("Bring the covered can.", set()),
        ("Bring the Red can.", {"can", "shelf_spot"}),
        ("Bring all red cans.", {"can", "shelf_spot"}),
        ("Bring the red one.", {"can", "shelf_spot", "pickup_table", "fridge", "door", "room"}),
    ],
)
def test_a_colour_in_any_wording_keeps_the_colours_that_it_could_mean(sentence, kept):
    role = Role("waiter", "Serve.", unseen_wordings=(sentence,))
    task = dataclasses.replace(coke_in_fridge(), roles=[role, role])
    assert props_that_keep_colour(task) == kept


def test_a_task_that_names_only_its_marks_keeps_its_random_colours():
    env = mate_envs.parallel_env("CokeInFridge", randomize=1)
    env.reset(seed=0)
    expected = sample_randomization(1, 0, env.possible_agents, env.task.props)
    assert env.simulation.randomization == expected
