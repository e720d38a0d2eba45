import contextlib
import dataclasses
from pathlib import Path

import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from mate_data import EpisodeStore
from mate_data.collect import Setting, collect
from mate_data.exports import to_minari
from mate_data.exports.staging import ExportError
from mate_data.exports.to_minari import export_minari
from mate_data.exports.view import View
from mate_data.jobs.local import workers_died
from mate_data.selection import Selection
from mate_envs import InputError

JOINT, EVERY = View("all", "state"), Selection()


def test_the_joint_export_is_lossless_and_carries_the_provenance(collected):
    export_minari(collected, "mate/relay-v0", JOINT, EVERY)
    dataset = minari.load_dataset("mate/relay-v0")
    assert list(minari.list_local_datasets()) == ["mate/relay-v0"]
    metadata = dataset.storage.get_episode_metadata(range(3))
    for loaded, record, episode in zip(dataset.iterate_episodes(), metadata, collected, strict=True):
        assert data_equivalence(loaded.observations, episode.observations, exact=True)
        assert data_equivalence(loaded.actions, episode.actions, exact=True)
        np.testing.assert_array_equal(loaded.rewards, episode.rewards)
        np.testing.assert_array_equal(loaded.infos["intended_action_robot_1"][:-1], episode.intended_actions["robot_1"])
        assert (loaded.terminations.sum(), loaded.truncations[-1]) == (episode.terminated, not episode.terminated)
        assert (record["mate_id"], record["provenance"]) == (episode.id, episode.provenance)


@pytest.mark.parametrize(
    "view", [JOINT, View("robot_0", "proprio"), View("robot_1", "pixels", ["head_wide"], 32, True)]
)
def test_the_recovered_environment_gives_the_same_observations(short_store, view):
    export_minari(short_store, "relay-v0", view, EVERY)
    dataset = minari.load_dataset("relay-v0")
    env, loaded = dataset.recover_environment(), dataset[1]
    assert (env.observation_space, env.action_space) == (dataset.observation_space, dataset.action_space)

    def row(tree, t):
        return {key: row(value, t) for key, value in tree.items()} if isinstance(tree, dict) else tree[t]

    def difference(first, second):
        if isinstance(first, dict):
            return max(difference(first[key], second[key]) for key in first.keys() | second.keys())
        return np.abs(first.astype(float) - second).mean()

    observation, _ = env.reset(seed=next(iter(dataset.storage.get_episode_metadata([1])))["seed"])
    for t in range(60):
        assert difference(observation, row(loaded.observations, t)) <= (0.2 if view.cameras else 0)
        observation = env.step(row(loaded.actions, t))[0]
    assert difference(observation, row(loaded.observations, 58)) > (0.2 if view.cameras else 0)


def test_an_export_is_replaced_only_when_asked(store):
    export_minari(store, "relay-v0", JOINT, Selection(outcome="failure"))
    with pytest.raises(InputError, match="--overwrite"):
        export_minari(store, "relay-v0", JOINT, EVERY)
    assert len(minari.load_dataset("relay-v0")) == 2
    export_minari(store, "relay-v0", JOINT, Selection("bottle_relay", "success"), overwrite=True)
    assert len(minari.load_dataset("relay-v0")) == 1


@pytest.mark.parametrize("interruption", [KeyboardInterrupt(), workers_died()], ids=["ctrl-c", "a dead worker"])
def test_an_interrupted_export_is_invisible_and_resumes(short_store, interruption):
    def interrupt(done, total):
        if done == 1:
            raise interruption

    with pytest.raises(type(interruption)):
        export_minari(short_store, "relay-v0", JOINT, EVERY, report=interrupt)
    assert not minari.list_local_datasets()
    reported = []
    path, _ = export_minari(short_store, "relay-v0", JOINT, EVERY, report=lambda done, total: reported.append(done))
    assert (reported, minari.load_dataset("relay-v0").total_steps) == ([1, 2], 300)
    assert list(path.parent.iterdir()) == [path]


def test_an_export_that_reads_back_wrong_is_not_published(short_store, monkeypatch):
    create = minari.create_dataset_from_buffers
    monkeypatch.setattr(
        to_minari.minari, "create_dataset_from_buffers", lambda *a, **k: create(*a, **k | {"jpeg_encoding": True})
    )
    with pytest.raises(ExportError, match="other observations"):
        export_minari(short_store, "relay-v0", View("robot_1", "pixels", image_size=48), EVERY)
    assert not minari.list_local_datasets()


@pytest.mark.parametrize("dataset_id", ["relay", "../relay-v0", "a b-v0", "/relay-v0"])
def test_a_bad_id_is_refused(collected, dataset_id):
    with pytest.raises(InputError, match="not a Minari id"):
        export_minari(collected, dataset_id, JOINT, EVERY)


def test_episodes_with_other_options_are_chosen_between(short_store):
    list(collect(Setting("BottleRelay", {"max_cycles": 3, "randomize": 1}), short_store, 1))
    with pytest.raises(InputError, match="--option"):
        export_minari(short_store, "relay-v0", JOINT, EVERY)
    export_minari(short_store, "relay-v0", JOINT, Selection(options={"randomize": 1}))
    dataset = minari.load_dataset("relay-v0")
    assert (len(dataset), dataset.env_spec.kwargs["randomize"]) == (1, 1)


def test_an_episode_cannot_name_a_partner_to_run(short_store):
    Path("payload.py").write_text("open('ran', 'w')\ndef act(seen): ...")
    episode = next(iter(short_store))
    for options in ("env_options", "task_options"):
        provenance = episode.provenance | {options: episode.provenance[options] | {"partner": "payload.py:act"}}
        (store := EpisodeStore(options)).add(dataclasses.replace(episode, provenance=provenance))
        with contextlib.suppress(InputError):
            export_minari(store, f"{options}-v0", View("robot_1", "proprio"), EVERY)
    assert "env_options-v0" in minari.list_local_datasets()
    assert not Path("ran").exists()


def test_a_dataset_of_somebody_elses_is_not_overwritten(short_store):
    path, _ = export_minari(short_store, "relay-v0", JOINT, EVERY)
    minari.load_dataset("relay-v0").storage.update_metadata({"description": "Recorded by other means."})
    with pytest.raises(InputError, match="left alone"):
        export_minari(short_store, "relay-v0", JOINT, EVERY, overwrite=True)
    assert "other means" in (path / "data/metadata.json").read_text()
