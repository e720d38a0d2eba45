import contextlib
import dataclasses
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from mate_data import EpisodeStore, Record
from mate_data.exports import to_minari
from mate_data.exports.staging import ExportError
from mate_data.exports.to_minari import export_minari
from mate_data.exports.view import View
from mate_data.jobs.retries import workers_died
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_envs import InputError, parallel_env
from mate_envs.rendering.kinds import rendering
from tests.helpers import ready

pytestmark = pytest.mark.slow

JOINT, EVERY = View("all", "state"), Selection()


def test_the_joint_export_is_lossless_and_carries_the_provenance(collected):
    export_minari(collected, "mate/relay-v0", JOINT, EVERY)
    dataset = minari.load_dataset("mate/relay-v0")
    assert list(minari.list_local_datasets()) == ["mate/relay-v0"]
    metadata = dataset.storage.get_episode_metadata(range(3))
    for loaded, record, episode in zip(
        dataset.iterate_episodes(), metadata, collected, strict=True
    ):
        assert data_equivalence(loaded.observations, episode.observations, exact=True)
        assert data_equivalence(loaded.actions, episode.actions, exact=True)
        np.testing.assert_array_equal(loaded.rewards, episode.rewards)
        np.testing.assert_array_equal(
            loaded.infos["intended_action_robot_1"][:-1], episode.intended_actions["robot_1"]
        )
        assert (loaded.terminations.sum(), loaded.truncations[-1]) == (
            episode.terminated,
            not episode.terminated,
        )
        assert (record["mate_id"], record["provenance"]) == (episode.id, episode.provenance)


@pytest.mark.parametrize(
    "view", [JOINT, View("robot_0", "proprio"), View("robot_1", "pixels", ["head_wide"], 32, True)]
)
def test_the_recovered_environment_gives_the_same_observations(short_store, view):
    export_minari(short_store, "relay-v0", view, EVERY)
    dataset = minari.load_dataset("relay-v0")
    env, loaded = dataset.recover_environment(), dataset[1]
    assert (env.observation_space, env.action_space) == (
        dataset.observation_space,
        dataset.action_space,
    )

    def row(tree, t):
        return (
            {key: row(value, t) for key, value in tree.items()}
            if isinstance(tree, dict)
            else tree[t]
        )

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


@pytest.mark.parametrize(
    "interruption", [KeyboardInterrupt(), workers_died()], ids=["ctrl-c", "a dead worker"]
)
def test_an_interrupted_export_is_invisible_and_resumes(short_store, interruption):
    def interrupt(done, total):
        if done == 1:
            raise interruption

    with pytest.raises(type(interruption)):
        export_minari(short_store, "relay-v0", JOINT, EVERY, report=interrupt)
    assert not minari.list_local_datasets()
    reported = []
    path, _ = export_minari(
        short_store, "relay-v0", JOINT, EVERY, report=lambda done, total: reported.append(done)
    )
    assert (reported, minari.load_dataset("relay-v0").total_steps) == ([1, 2], 300)
    assert list(path.parent.iterdir()) == [path]


def test_an_export_that_reads_back_wrong_is_not_published(short_store, monkeypatch):
    new = to_minari.MinariStorage.new
    monkeypatch.setattr(
        to_minari.MinariStorage, "new", lambda *a, **k: new(*a, **k | {"jpeg_encoding": True})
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
        provenance = episode.provenance | {
            options: episode.provenance[options] | {"partner": "payload.py:act"}
        }
        (store := EpisodeStore(options)).add(dataclasses.replace(episode, provenance=provenance))
        with contextlib.suppress(InputError):
            export_minari(store, f"{options}-v0", View("robot_1", "proprio"), EVERY)
    assert "env_options-v0" in minari.list_local_datasets()
    assert not Path("ran").exists()


def test_a_dataset_of_somebody_elses_is_not_overwritten(short_store):
    path, _ = export_minari(short_store, "relay-v0", JOINT, EVERY)
    minari.load_dataset("relay-v0").storage.update_metadata(
        {"description": "Recorded by other means."}
    )
    with pytest.raises(InputError, match="left alone"):
        export_minari(short_store, "relay-v0", JOINT, EVERY, overwrite=True)
    assert "other means" in (path / "data/metadata.json").read_text()


@pytest.mark.parametrize(
    "view", [JOINT, View("robot_1", "pixels", image_size=(32, 32), depth=True)]
)
def test_exports_with_different_time_limits_combine_filter_and_split(view):
    parts = []
    for ticks in (4, 6):
        store = EpisodeStore(f"store-{ticks}")
        list(collect(Setting("BottleRelay", {"max_cycles": ticks}), store, 2))
        export_minari(store, f"mine/short/of-{ticks}-v0", view, EVERY)
        parts.append(minari.load_dataset(f"mine/short/of-{ticks}-v0"))
    assert minari.namespace.list_local_namespaces() == ["mine", "mine/short"]
    both = minari.combine_datasets(parts, "mine/both-v0")
    assert data_equivalence(both[2].infos, parts[1][0].infos, exact=True)
    assert data_equivalence(both[2].actions, parts[1][0].actions, exact=True)
    assert both.recover_environment().spec.max_episode_steps == 6
    failures = both.filter_episodes(
        lambda episode: not episode.infos["is_success"][-1] and len(episode) == 6
    )
    assert [part.total_steps for part in minari.split_dataset(failures, [1, 1], seed=0)] == [6, 6]


def test_an_episode_plays_again_from_its_seed_and_options_to_the_same_end():
    options = {"randomize": 2, "reward_mode": "dense", "control_hz": 25, "max_cycles": 2}
    recorded = Record(parallel_env("BottleRelay", **options), "store")
    recorded.reset(seed=5, options={"milestone": 1})
    while recorded.agents:
        recorded.step(ready(recorded))
    export_minari(EpisodeStore("store"), "relay-v0", JOINT, EVERY)
    dataset = minari.load_dataset("relay-v0")
    env, episode = dataset.recover_environment(), dataset[0]
    (record,) = dataset.storage.get_episode_metadata([0])
    env.reset(seed=record["seed"], options=record["options"])
    steps = [
        env.step({agent: rows[t] for agent, rows in episode.actions.items()}) for t in range(4)
    ]
    observations, rewards, _, truncations, _ = zip(*steps, strict=True)
    assert list(truncations) == episode.truncations.tolist() == [False] * 3 + [True]
    np.testing.assert_allclose(rewards, episode.rewards, atol=1e-6)
    for key, rows in episode.observations["robot_1"].items():
        np.testing.assert_array_equal(observations[-1]["robot_1"][key], rows[-1])


def test_the_recovered_environment_has_time_for_an_episode_beyond_the_tasks_limit():
    ticks = parallel_env("BottleRelay").max_cycles + 5
    list(collect(Setting("BottleRelay", {"max_cycles": ticks}, "zero"), EpisodeStore("store"), 1))
    export_minari(EpisodeStore("store"), "relay-v0", View("robot_1", "proprio"), EVERY)
    assert minari.load_dataset("relay-v0").recover_environment().unwrapped.team.max_cycles == ticks


def test_the_recovered_environment_renders_as_the_export_did():
    list(collect(Setting("BottleRelay", {"max_cycles": 1}), EpisodeStore("store"), 1))
    view = View("robot_1", "pixels", image_size=(36, 48), partner_look="person", fine=True)
    path, _ = export_minari(EpisodeStore("store"), "relay-v0", view, EVERY)
    dataset = minari.load_dataset("relay-v0")
    live = dataset.recover_environment().reset(seed=0)[0]["pixels"]["head"]
    assert np.abs(live.astype(float) - dataset[0].observations["pixels"]["head"][0]).mean() < 0.2
    (record,) = dataset.storage.get_episode_metadata([0])
    assert (record["rendering"], record["partner_look"]) == (rendering(fine=True), "person")
    assert (
        f"Images: {record['rendering']}. Partner look: person." in (path / "README.md").read_text()
    )


def test_threads_export_side_by_side_into_a_folder_of_any_name(short_store, monkeypatch):
    root = "a:b [v2] *? 100%d %20 #1 x::y 数据/"
    monkeypatch.setenv("MINARI_DATASETS_PATH", root)
    seen = set()

    def export(number):
        look = lambda *_: seen.add(os.environ["MINARI_DATASETS_PATH"])  # noqa: E731
        export_minari(short_store, f"mine/relay-v{number}", JOINT, EVERY, report=look)

    with ThreadPoolExecutor() as pool:
        list(pool.map(export, range(3)))
    assert seen == {root}
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path(root).resolve()))
    assert [len(minari.load_dataset(name)[1]) for name in minari.list_local_datasets()] == [150] * 3


def test_a_namespace_that_would_break_minaris_list_is_refused(collected):
    with pytest.raises(InputError, match="`data`"):
        export_minari(collected, "data/relay-v0", JOINT, EVERY)
