"""Our exports under LeRobot's own tools, and under its users' habits."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from mate_data import EpisodeStore
from mate_data.exports import shards
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_envs import InputError
from mate_envs.base.extras import missing_lerobot
from tests.helpers import mate, need

pytestmark = pytest.mark.slow

IMAGE, DEPTH = "observation.images.head", "observation.images.depth_head"
SMALL = View("robot_1", "pixels", image_size=(32, 32))


@pytest.fixture(scope="module", autouse=True)
def offline(tmp_path_factory):
    """Hugging Face's libraries read this on import, which this module's fixtures may do first."""
    need(not missing_lerobot(), missing_lerobot())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("huggingface")))
        yield


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """At 10 Hz, its episodes have 12, 1, 7 and 9 frames."""
    store = EpisodeStore(tmp_path_factory.mktemp("store"))
    for seed, ticks in enumerate((60, 3, 35, 45)):
        list(collect(Setting("BottleRelay", {"max_cycles": ticks, "randomize": 1}), store, 1, seed))
    return store


@pytest.fixture(scope="module")
def exported(recorded, tmp_path_factory):
    root = tmp_path_factory.mktemp("export") / "data"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "EPISODES_PER_SHARD", 3)
        export_lerobot(
            recorded,
            root,
            View("robot_1", "pixels", image_size=64, depth=True),
            Selection(),
            fps=10,
        )
    return root


def load(root):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    return LeRobotDataset("local/mate", root=root, video_backend="pyav")


def columns(dataset):
    items = [dataset[row] for row in range(len(dataset))]
    return {key: np.array([np.asarray(item[key]) for item in items]) for key in items[0]}


def assert_describes(statistics, key, rows, percents=(1, 10, 50, 90, 99)):
    rows = rows.astype(float)
    tolerance = 1e-6
    if key in (IMAGE, DEPTH):  # video changes single pixels, so their extremes say little
        values = np.moveaxis(rows, 1, -1).reshape(-1, rows.shape[1]) / (1000 if key == DEPTH else 1)
        tolerance = 0.03
    else:
        values = rows.reshape(len(rows), -1)
    expected = {"mean": values.mean(axis=0), "std": values.std(axis=0), "count": len(rows)}
    if key != IMAGE:
        expected |= {"min": values.min(axis=0), "max": values.max(axis=0)}
    for name, value in expected.items():
        np.testing.assert_allclose(
            np.ravel(statistics[name]), value, atol=tolerance, err_msg=f"{key} {name}"
        )
    for percent in percents:
        slack = {IMAGE: 5, DEPTH: 1}.get(key, 0)
        low, high = np.percentile(
            values, np.clip([percent - slack, percent + slack], 0, 100), axis=0
        )
        given = np.ravel(statistics[f"q{percent:02d}"])
        assert (low - tolerance <= given).all() and (given <= high + tolerance).all(), (
            key,
            percent,
        )


def assert_true_or_widened(statistics, rows):
    for percent in (1, 10):
        low, high = np.percentile(rows.astype(float), [percent, 100 - percent], axis=0)
        middle = (low + high) / 2
        least = np.maximum(0.04, np.abs(rows - middle).max(axis=0) / 5)
        half_width = np.maximum((high - low) / 2, least)
        given = [statistics[f"q{percent:02d}"], statistics[f"q{100 - percent}"]]
        np.testing.assert_allclose(given, [middle - half_width, middle + half_width], atol=1e-6)


def test_the_statistics_of_several_shards_are_those_of_the_rows(exported):
    dataset = load(exported)
    rows = columns(dataset)
    whole = json.loads((exported / "meta/stats.json").read_text())
    assert whole.keys() == {
        key for key, feature in dataset.features.items() if feature["dtype"] != "string"
    }
    episodes = pq.read_table(exported / "meta/episodes/chunk-000/file-000.parquet").to_pylist()
    assert [episode["length"] for episode in episodes] == [12, 1, 7, 9]
    for key, statistics in whole.items():
        if key in ("action", "observation.state"):
            assert_describes(statistics, key, rows[key], percents=[50])
            assert_true_or_widened(statistics, rows[key])
        else:
            assert_describes(statistics, key, rows[key])
        for episode in episodes:
            own = {name: episode[f"stats/{key}/{name}"] for name in statistics}
            assert_describes(own, key, rows[key][rows["episode_index"] == episode["episode_index"]])


def test_an_export_merges_with_what_the_delete_and_split_tools_leave(exported, tmp_path):
    from lerobot.datasets import dataset_tools as tools

    whole = load(exported)
    cut = tools.delete_episodes(whole, [0], tmp_path / "cut", "local/cut")
    halves = tools.split_dataset(whole, {"first": [0, 2], "second": [1, 3]}, tmp_path / "halves")
    parts = [halves["second"], whole, cut, halves["first"]]
    merged = load(tools.merge_datasets(parts, "local/merged", tmp_path / "merged").root)
    rows, source = columns(merged), columns(load(exported))
    episodes = [1, 3, 0, 1, 2, 3, 1, 2, 3, 0, 2]
    order = np.concatenate(
        [np.flatnonzero(source["episode_index"] == episode) for episode in episodes]
    )
    for key in (IMAGE, DEPTH, "action", "provenance.episode_id", "provenance.rendering"):
        np.testing.assert_array_equal(rows[key], source[key][order], key)
    np.testing.assert_allclose(
        merged.meta.stats["action"]["std"], rows["action"].astype(float).std(axis=0), atol=1e-6
    )
    np.testing.assert_allclose(
        merged.meta.stats[IMAGE]["mean"].ravel(), rows[IMAGE].mean(axis=(0, 2, 3)), atol=0.02
    )


def test_an_export_needs_no_hugging_face_cache(recorded, tmp_path):
    (tmp_path / "a file").touch()
    line = (
        "export",
        "lerobot",
        recorded.folder,
        "--out",
        "data",
        "--outcome",
        "all",
        "--obs-mode",
        "state",
    )
    result = mate(*line, env={"HF_HOME": str(tmp_path / "a file/cache"), "HF_DATASETS_CACHE": None})
    assert result.returncode == 0, result.stderr
    assert len(load(tmp_path / "data")) == 143


def test_unusual_folder_names_work(recorded, monkeypatch):
    monkeypatch.setattr(shards, "EPISODES_PER_SHARD", 3)
    Path("real").mkdir()
    Path("link").symlink_to("real")
    out = Path("link/it's 100%d %20 #1 a:b $5 {x} [ * ? 数据/-data.v1/")
    export_lerobot(recorded, out, SMALL, Selection(), fps=10)
    assert load(out)[28][IMAGE].shape == (3, 32, 32)


@pytest.mark.parametrize(
    "name", ["runs [v2]/data", "a::b", "a**b", "two\nlines", "take?", "$HF_HOME"]
)
def test_a_path_that_lerobot_would_misread_is_refused(recorded, name):
    Path("take1").mkdir()
    with pytest.raises(InputError, match="as a pattern"):
        export_lerobot(recorded, Path(name), SMALL, Selection())


def test_threads_export_and_load_side_by_side(recorded, monkeypatch):
    monkeypatch.setattr(shards, "EPISODES_PER_SHARD", 3)

    def export(fps):
        export_lerobot(recorded, Path(f"at-{fps}"), SMALL, Selection(), fps)
        return load(f"at-{fps}")

    with ThreadPoolExecutor() as pool:
        datasets = list(pool.map(export, [5, 10, 25]))
    assert [len(dataset) for dataset in datasets] == [16, 29, 73]
    assert all(
        Path(each["filename"]).exists()
        for dataset in datasets
        for each in dataset.hf_dataset.cache_files
    )
