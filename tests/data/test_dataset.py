"""A small build of the dataset, and what can be done with it: augment, audit, report and export."""

import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from mate_data import EpisodeStore
from mate_data.augment.dataset import TASKS, build_dataset
from mate_data.augment.run import Order, augment
from mate_data.episode.lineage import digest, lineage_problem
from mate_data.episode.spans import event_spans
from mate_data.exports.to_minari import export_minari
from mate_data.exports.view import View
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_envs.drivers.experts.driver import Expert
from tests.helpers import mate, mate_here

pytestmark = pytest.mark.slow

BUILD = ("build-dataset", "--scale", 0.004, "--workers", 2, "--json", "--out")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    store = EpisodeStore(tmp_path_factory.mktemp("built"))
    result = mate(*BUILD, store.folder)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["episodes"] == 10
    return store


def family_of(built, name, folder="family"):
    """A store with one task's source and variant."""
    Path(folder).mkdir()
    for path in built.folder.glob(f"{name}-*"):
        shutil.copy(path, folder)
    store = EpisodeStore(folder)
    return store, *store


@pytest.mark.parametrize("task", TASKS)
def test_each_task_has_a_scripted_source_and_a_moved_variant_that_names_it(built, task):
    source, variant = (built[each.id] for each in Selection(task).of(built))
    assert (source.success, variant.success) == (True, True)
    assert [source.provenance["origin"], source.provenance["drivers"]["robot_0"]["noise"] > 0] == [
        "scripted",
        True,
    ]
    lineage = [
        variant.provenance[key]
        for key in ("origin", "parent_id", "root_id", "root_origin", "parent_sha256")
    ]
    assert lineage == ["variant", source.id, source.id, "scripted", digest(source)]
    moves = {each["thing"]: each for each in variant.provenance["transforms"]}
    shifts = {
        name: variant.objects[name][0, :2] - source.objects[name][0, :2]
        for name in moves.keys() & source.objects
    }
    assert max(map(np.linalg.norm, shifts.values())) >= 0.1
    for name, shift in shifts.items():
        np.testing.assert_allclose(
            shift, np.subtract(moves[name]["to"], moves[name]["from"])[:2], atol=1e-3
        )
    assert not np.array_equal(variant.actions["robot_0"], variant.intended_actions["robot_0"])


def test_building_again_adds_nothing(built):
    again = json.loads(mate_here(*BUILD, built.folder).stdout)
    assert (again["episodes"], again["new_variants"], len(built)) == (10, 0, 10)


def test_one_tasks_part_is_what_the_whole_has_of_it(built):
    part = json.loads(
        mate_here(*BUILD, built.folder, "--task", "coke_in_fridge", "--task", "CokeInFridge").stdout
    )
    assert (part["episodes"], part["other_episodes"], part["new_variants"], len(built)) == (
        2,
        8,
        0,
        10,
    )


def test_a_timing_variant_keeps_the_order_of_a_handover_without_any_expert(built, monkeypatch):
    store, source, _ = family_of(built, "BottleHandoff")
    monkeypatch.delattr(Expert, "act")
    (outcome,) = augment(store, [Order([store.summary(source.id)], 1, kind="timing")])
    variant = store[outcome.id]
    np.testing.assert_array_equal(variant.qpos[0], source.qpos[0])
    assert abs(len(variant) - len(source)) > 25
    assert all(each["waits"] and each["pace"] != 1 for each in variant.provenance["transforms"])
    giver, taker = (
        event_spans(variant, 25)["hold", agent, "bottle"][0] for agent in variant.agents
    )
    assert giver.begin < taker.begin < giver.end


def test_variants_do_not_depend_on_the_workers_and_a_variant_can_be_a_source(built):
    store, source, variant = family_of(built, "CokeInFridge")
    store.summary(variant.id).path.unlink()
    assert "1 variant of 1 source (1 new)" in mate("augment", "family", "--variants", 1).stdout
    np.testing.assert_array_equal(store[variant.id].qpos, variant.qpos)
    assert mate_here("augment", "family", "--variants", 1, "--source", variant.id).returncode == 0
    (grandchild,) = store.summaries().keys() - {source.id, variant.id}
    seen = json.loads(mate_here("lineage", "family", grandchild, "--json").stdout)
    assert [each["id"] for each in seen["chain"]] == [grandchild, variant.id, source.id]
    assert [each["id"] for each in seen["family"]] == [source.id, variant.id, grandchild]
    assert "contact.force_n" in mate_here("lineage", "family", variant.id).stdout
    assert "3 episodes" in mate_here("lineage", "family", source.id[:19]).stdout


def test_verify_finds_a_missing_and_an_altered_parent(built):
    store, source, variant = family_of(built, "CokeInFridge")
    store.summary(source.id).path.unlink()
    assert f"its parent {source.id} is missing" in mate_here("verify", "family").stderr
    assert "MISSING" in mate_here("lineage", "family", variant.id).stdout
    store.add(dataclasses.replace(source, provenance=source.provenance | {"origin": "human"}))
    altered = mate_here("verify", "family")
    assert (altered.returncode, altered.stdout) == (1, "1 of 2 episodes verified.\n")
    assert "is not the episode that it was made from" in altered.stderr


def test_a_variant_cannot_pass_for_a_recording_or_claim_another_root(built):
    store, source, variant = family_of(built, "CokeInFridge")
    summary, digests = store.summary(variant.id), {source.id: digest(source)}
    claims = [{}, {"origin": "human"}, {"root_origin": "human"}, {"parent_id": None}]
    forged = [
        dataclasses.replace(summary, provenance=summary.provenance | claim) for claim in claims
    ]
    assert [bool(lineage_problem(each, store.summaries(), digests)) for each in forged] == [
        False,
        True,
        True,
        True,
    ]


def test_episodes_marked_as_peoples_become_the_sources_and_their_variants_are_not_marked_so(built):
    _, source, _ = family_of(built, "CokeInFridge")
    drivers = {
        agent: each | {"kind": "human", "operator": "op-1"}
        for agent, each in source.provenance["drivers"].items()
    }
    store = EpisodeStore("people")
    store.add(
        dataclasses.replace(
            source,
            provenance=source.provenance
            | {"origin": "human", "root_origin": "human", "drivers": drivers},
        )
    )
    assert build_dataset(store, scale=0.004, tasks=[source.task]).sources == {
        (source.task, "human"): 1
    }
    _, variant = store
    assert (variant.provenance["origin"], variant.provenance["root_origin"]) == ("variant", "human")
    assert {each["kind"] for each in variant.provenance["drivers"].values()} == {"scripted"}
    counts = json.loads(mate_here("info", "people", "--json").stdout)["breakdown"]["operator"][
        "op-1"
    ]
    assert counts == pytest.approx(
        {
            "source_episodes": 1,
            "source_hours": len(source) / 180_000,
            "derived_episodes": 1,
            "derived_hours": len(variant) / 180_000,
        }
    )


def test_info_shows_the_durations_of_sources_and_variants_apart(built):
    whole = mate_here("info", built.folder).stdout.splitlines()[2]
    sources_min, variants_min = (
        sum(each.duration_s for each in Selection(origins=[origin]).of(built)) / 60
        for origin in ("scripted", "variant")
    )
    expected = f"all 5 5 (100%) {sources_min:.1f} min 5 5 (100%) {variants_min:.1f} min"
    assert whole.split() == expected.split()


def test_an_export_keeps_families_together_and_its_card_counts_them(built):
    import minari

    store, source, variant = family_of(built, "CokeInFridge")
    (other,) = collect(Setting("CokeInFridge", {"max_cycles": 5}), store, 1, seed=9)
    selection = Selection(validation=0.5)
    path, _ = export_minari(store, "fridge-v0", View("robot_1", "proprio"), selection)
    ids = [
        each["mate_id"]
        for each in minari.load_dataset("fridge-v0").storage.get_episode_metadata(range(3))
    ]
    last = selection.held_out(store) == {source.id}
    assert ids == ([other.id, source.id, variant.id] if last else [source.id, variant.id, other.id])
    card = (path / "README.md").read_text()
    assert f"| origin | variant | 0 | - | - | 1 | 1 (100%) | {variant.duration_s:.1f} s |" in card
    assert f"The last {1 + last} episodes are whole families" in card
    assert "held the controls in none of these" in card
