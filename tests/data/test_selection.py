from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mate_data.episode.codec import Summary
from mate_data.episode.lineage import root_of
from mate_data.exports.card import card
from mate_data.exports.view import View
from mate_data.store.selection import Selection
from mate_envs.base.errors import InputError
from mate_envs.base.seeds import EVALUATION_SEEDS

TASKS = ("mate_envs/BottleRelay-v0", "mate_envs/CokeInFridge-v0")


class Listed:
    """Selection reads nothing of a store but its summaries."""

    folder = "listed"

    def __init__(self, family_sizes, operator="op"):
        self.episodes = {}
        for family, size in enumerate(family_sizes):
            for member in range(size):
                root, origin = f"r{family}", ("scripted", "human")[family % 3 == 0]
                drivers = {
                    "robot_0": {"operator": f"{operator}{family % 2}"} if origin == "human" else {}
                }
                provenance = {
                    "origin": "variant" if member else origin,
                    "root_id": root,
                    "drivers": drivers,
                }
                name = f"{member}{root}" if member else root
                provenance["parent_id"] = root if member else None
                self.episodes[name] = Summary(
                    Path(name), "", name, TASKS[family % 2], True, "", True, 50, provenance
                )

    def summaries(self):
        return dict(sorted(self.episodes.items()))


@given(st.lists(st.integers(1, 4), min_size=4, max_size=30), st.floats(0.01, 0.9))
def test_no_family_is_ever_split(family_sizes, share):
    store = Listed(family_sizes)
    whole, train, validation = (
        Selection(validation=share, split=each).of(store) for each in ("all", "train", "validation")
    )
    assert whole == train + validation
    assert len(whole) == sum(family_sizes)
    assert {each.task for each in train} == {each.task for each in validation} == set(TASKS)
    roots = [root_of(each) for each in whole]
    firsts = [
        each for each, before in zip(whole, [None, *roots], strict=False) if root_of(each) != before
    ]
    assert sorted(each.id for each in firsts) == sorted(set(roots))
    assert not set(map(root_of, train)) & set(map(root_of, validation))


def test_the_split_does_not_depend_on_what_else_is_selected():
    store = Listed([3] * 20)
    sources = Selection(origins=["scripted", "human"], validation=0.2, split="validation").of(store)
    variants = Selection(origins=["variant"], validation=0.2, split="train").of(store)
    assert (len(sources), len(variants)) == (4, 32)
    assert not set(map(root_of, sources)) & set(map(root_of, variants))


def test_an_operator_is_selected_in_any_letter_case_and_unicode_form():
    store = Listed([1] * 7, operator="Zo\u00eb")
    store.episodes["r6"].provenance["drivers"]["robot_0"]["operator"] = "ZOE\u03080"
    for typed in ("Zo\u00eb0", "zoe\u03080"):
        assert [each.id for each in Selection(operators=[typed]).of(store)] == ["r0", "r6"]
    with pytest.raises(InputError, match="Zoe0"):
        Selection(operators=["Zoe0"]).of(store)


def test_an_operator_selects_their_recordings_and_the_variants_of_those():
    store = Listed([2] * 7)
    assert [each.id for each in Selection(operators=["op0"]).of(store)] == [
        "r0",
        "1r0",
        "r6",
        "1r6",
    ]
    assert [each.id for each in Selection("coke in fridge", origins=["human"]).of(store)] == ["r3"]


def test_a_name_stays_text_in_a_card():
    from markdown_it import MarkdownIt

    name = "<b>|*x* _y_ [a](b)\n# `c`"
    text = card("LeRobot", list(Listed([1], name).episodes.values()), (), View("all", "state"), 50)
    html = MarkdownIt().enable("table").render(text)
    assert "<td>&lt;b&gt;|*x* _y_ [a](b)\n# `c`0</td>" in html


def of_seeds(episodes):
    """A store with an episode for each pair of a seed and whether it succeeded."""
    store = Listed([])
    for number, (seed, success) in enumerate(episodes):
        name, provenance = f"e{number}", {"origin": "scripted", "seed": seed}
        store.episodes[name] = Summary(
            Path(name), "", name, TASKS[0], success, "fell", True, 50, provenance
        )
    return store


@given(st.lists(st.tuples(st.integers(0, 7), st.booleans()), max_size=30), st.floats(0.01, 0.9))
def test_no_start_is_on_both_sides_and_each_side_has_a_success(episodes, share):
    store = of_seeds([(0, True), (1, True), (EVALUATION_SEEDS[0], True), *episodes])

    def seeds(split, outcome):
        return {
            each.provenance["seed"]
            for each in Selection(None, outcome, validation=share, split=split).of(store)
        }

    assert not seeds("train", "all") & seeds("validation", "all")
    assert seeds("train", "success") and seeds("validation", "success")
    assert EVALUATION_SEEDS[0] not in seeds("all", "all")


def test_trials_without_a_seed_are_starts_of_their_own():
    assert len(Selection(validation=0.3, split="validation").of(of_seeds([(None, True)] * 10))) == 3
