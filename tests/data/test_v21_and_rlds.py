"""LeRobot v2.1 and RLDS, read by code that is not ours. `benchmarks/vla` has more of that."""

import io
import json
import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mate_data import EpisodeStore
from mate_data.datasets import quantiles
from mate_data.datasets.quantiles import widened
from mate_data.datasets.tables import Tables
from mate_data.eais import weights as eais
from mate_data.eais.stored import DatasetWeights
from mate_data.exports import shards
from mate_data.exports.lerobot import v21
from mate_data.exports.rlds import episode as rlds_episode
from mate_data.exports.rlds import tfrecord as ours
from mate_data.exports.staging import ExportError
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.to_rlds import export_rlds
from mate_data.exports.view import View, rendered
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_envs import InputError
from mate_envs.base.extras import missing_lerobot
from mate_envs.robot.actions import STANDARD
from mate_policies.contract import Contract
from tests.helpers import ROOT, mate_here, need, need_extra, python

pytestmark = pytest.mark.slow

CAMERAS = ["head", "head_wide"]
TEAM = View("each", "pixels", CAMERAS, image_size=64, wording="random")
SPLIT = Selection(validation=0.5)
PROPRIO = View("robot_1", "proprio")


def export_v21(*arguments, **options):
    return export_lerobot(*arguments, version="v2.1", **options)


EITHER = pytest.mark.parametrize("export", [export_v21, export_rlds])


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A folder with a store of two tasks, and both of its robots in both formats."""
    folder = tmp_path_factory.mktemp("team")
    store = EpisodeStore(folder / "store")
    for task in ("BottleRelay", "BottleHandoff"):
        list(collect(Setting(task, {"max_cycles": 60}, "expert:noise=0.03"), store, 2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(v21, "EPISODES_PER_CHUNK", 3)
        assert export_v21(store, folder / "v21", TEAM, SPLIT, fps=10, eais_steps=4) == 8
    assert export_rlds(store, folder / "rlds", TEAM, SPLIT, fps=10, eais_steps=4) == 8
    return folder


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def records(root, split):
    """Through the `tfrecord` package, and so Google's protocol buffers."""
    need_extra("tfrecord")
    from tfrecord.reader import tfrecord_loader

    files = sorted(root.glob(f"1.0.0/mate-{split}.tfrecord-*"))
    return [record for file in files for record in tfrecord_loader(str(file), None)]


def texts(value):
    return [bytes(each).decode() for each in np.atleast_1d(value)]


def assert_shows(images, episode, agent, tick):
    """Each image is nearest to its own camera's."""
    configs = View(agent, "pixels", CAMERAS, image_size=64).observation_configs(episode)
    (seen,) = rendered(episode, configs, [tick])
    for number, image in enumerate(images):
        errors = [np.abs(image - seen[agent]["pixels"][camera]).mean() for camera in CAMERAS]
        assert np.argmin(errors) == number and errors[number] < 6


def test_lerobots_converter_turns_v21_into_the_frames_of_our_v3_export(team):
    need(not missing_lerobot(), missing_lerobot())
    from lerobot.datasets.lerobot_dataset import LeRobotDataset
    from lerobot.scripts.convert_dataset_v21_to_v30 import convert_dataset

    store = EpisodeStore(team / "store")
    export_lerobot(store, Path("v3"), TEAM, SPLIT, fps=10)
    root = shutil.copytree(team / "v21", Path("converted").resolve())
    convert_dataset("local/mate", root=root, push_to_hub=False)
    converted = LeRobotDataset("local/mate", root=root, video_backend="pyav")
    direct = LeRobotDataset("local/mate", root="v3", video_backend="pyav")
    assert len(converted) == len(direct) == 8 * 12
    for index in range(0, len(direct), 5):
        frame = converted[index]
        for key, value in direct[index].items():
            if key in direct.meta.video_keys:
                assert (frame[key] - value).abs().mean() < 0.02
            elif key != "task_index":
                np.testing.assert_array_equal(frame[key], value, key)
        episode = store[frame["provenance.episode_id"]]
        agent, tick = frame["provenance.agent"], int(frame["provenance.tick"])
        np.testing.assert_array_equal(frame["action"], episode.intended_actions[agent][tick])
        images = [255 * frame[f"observation.images.{camera}"].numpy() for camera in CAMERAS]
        assert_shows(np.moveaxis(images, 1, -1), episode, agent, tick)
    assert Contract.of_training_data(Path("v3")) == Contract.of_dataset(Tables("v3"))


def test_rlds_has_each_robots_values_and_instruction_and_holds_out_whole_episodes(team):
    store = EpisodeStore(team / "store")
    splits = {split: records(team / "rlds", split) for split in ("train", "val")}
    described = iter(lines(team / "rlds/mate_episodes.jsonl"))
    for split, of_split in splits.items():
        for record, description in zip(of_split, described, strict=False):
            episode, agent = store[description["mate_id"]], description["agent"]
            instruction = description["provenance"]["drivers"][agent]["instruction"]
            assert texts(record["episode_metadata/episode_id"]) == [episode.id]
            assert texts(record["episode_metadata/split"]) == [split]
            assert texts(record["steps/language_instruction"]) == [instruction] * 12
            actions = episode.intended_actions[agent][::5]
            states = episode.observations[agent]["agent_pos"][:-1:5]
            np.testing.assert_array_equal(record["steps/action"], actions.ravel())
            np.testing.assert_array_equal(record["steps/observation/state"], states.ravel())
            flags = [record[f"steps/is_{flag}"] for flag in ("first", "last", "terminal")]
            assert [np.flatnonzero(flag).tolist() for flag in flags] == [[0], [11], []]
            files = [record[f"steps/observation/image_{camera}"][7] for camera in CAMERAS]
            images = [np.asarray(Image.open(io.BytesIO(file)), float) for file in files]
            assert_shows(images, episode, agent, 35)
    ids = [{texts(each["episode_metadata/episode_id"])[0] for each in s} for s in splits.values()]
    assert [len(each) for each in splits.values()] == [4, 4] and not ids[0] & ids[1]


def test_the_two_json_files_of_rlds_describe_its_records(team):
    def names(feature, path=()):
        inner = feature.get("sequence", {}).get("feature", feature).get("featuresDict")
        if inner is None:
            return ["/".join(path)]
        return [
            name for key, each in inner["features"].items() for name in names(each, (*path, key))
        ]

    folder = team / "rlds/1.0.0"
    assert set(names(json.loads((folder / "features.json").read_bytes()))) == set(
        records(team / "rlds", "val")[0]
    )
    splits = json.loads((folder / "dataset_info.json").read_bytes())["splits"]
    assert {split["name"]: split["shardLengths"] for split in splits} == {
        "train": ["4"],
        "val": ["4"],
    }


def test_both_formats_carry_the_same_weights_and_the_same_description(team):
    in_rlds = [
        each["steps/eais_weight"] for s in ("train", "val") for each in records(team / "rlds", s)
    ]
    stored = DatasetWeights(Tables(team / "v21"), 4).stored()
    np.testing.assert_allclose(np.concatenate(in_rlds), stored, rtol=1e-6)
    assert stored.std() > 0.05
    contract = Contract.of_training_data(team / "rlds")
    assert contract == Contract.of_dataset(Tables(team / "v21"))
    assert (contract.agents, len(contract.tasks), contract.cameras) == (
        ["robot_0", "robot_1"],
        2,
        CAMERAS,
    )
    assert len(lines(team / "v21/meta/tasks.jsonl")) >= 4


@pytest.mark.parametrize("agent", ["robot_1", "all"])
def test_the_modality_file_names_every_entry_once(short_store, agent):
    export_v21(short_store, Path("data"), View(agent, "state"), Selection(), fps=5)
    modality = json.loads(Path("data/meta/modality.json").read_bytes())
    tables = Tables("data")
    prefix = "robot_1_" if agent == "all" else ""
    environment = modality["state"].pop("environment_state")
    assert environment["end"] == len(tables.names(environment["original_key"]))
    for kind, key in (("action", "action"), ("state", "observation.state")):
        names = tables.names(key)
        parts = {part: names[at["start"] : at["end"]] for part, at in modality[kind].items()}
        assert [name for part in parts.values() for name in part] == names
        right_arm = [name.removeprefix("robot_1.") for name in parts[f"{prefix}right_arm"]]
        assert right_arm == list(STANDARD.names[STANDARD.arm["right"]])


def test_constant_entries_stay_small_under_quantile_normalisation(collected):
    export_v21(collected, Path("data"), PROPRIO, Selection(outcome="success"), fps=10)
    statistics = json.loads(Path("data/meta/stats.json").read_bytes())
    columns = Tables("data").arrays(["action", "observation.state"])
    assert (np.ptp(columns["action"], axis=0) == 0).sum() >= 10
    for key in ("action", "observation.state"):
        for low, high in (("q01", "q99"), ("q10", "q90")):
            low, high = np.array(statistics[key][low]), np.array(statistics[key][high])
            assert np.abs(2 * (columns[key] - low) / (high - low) - 1).max() <= 5.001
            assert (high - low).min() >= 0.08 - 1e-9


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=5), st.integers(1, 500))
def test_a_range_only_grows_and_bounds_rare_values(rare, zeros):
    values = np.array(rare + [0] * zeros)
    low, high = np.quantile(values, [0.01, 0.99])
    wide = widened({"min": values.min(), "max": values.max(), "a": low, "b": high}, "a", "b")
    assert wide["a"] <= low and high <= wide["b"]
    assert np.abs(2 * (values - wide["a"]) / (wide["b"] - wide["a"]) - 1).max() <= 5.001


@pytest.mark.usefixtures("tfrecord_imported")
@given(
    st.lists(st.binary(max_size=200), min_size=1),
    st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1),
    st.lists(st.floats(width=32, allow_nan=False), min_size=1),
)
def test_googles_parser_and_ours_read_what_we_encode(strings, integers, floats):
    from tfrecord import TFRecordWriter, example_pb2

    given_values = {"s": strings, "i": np.array(integers, np.int64), "fä": np.array(floats)}
    message = ours.encode_example(given_values)
    theirs = example_pb2.Example.FromString(message).features.feature
    lists = [theirs["s"].bytes_list, theirs["i"].int64_list, theirs["fä"].float_list]
    assert [list(each.value) for each in lists] == [strings, integers, floats]
    assert [list(each) for each in ours.decode_example(message).values()] == [
        strings,
        integers,
        floats,
    ]

    file = io.BytesIO()
    ours.write_record(file, message)
    length = struct.pack("<Q", len(message))
    checksum = TFRecordWriter.masked_crc
    assert file.getvalue() == length + checksum(length) + message + checksum(message)


@pytest.fixture(scope="module")
def tfrecord_imported():
    """It imports PyTorch, which would count against a property test's deadline."""
    need_extra("tfrecord")
    import tfrecord  # noqa: F401


def test_rlds_takes_depth_labels_and_other_rooms(short_store):
    labels = {"depth": True, "segmentation": True, "camera_info": True, "keypoints": True}
    view = View("robot_1", "pixels", image_size=64, look="random", copies=2, **labels)
    assert export_rlds(short_store, Path("data"), view, Selection(), fps=5) == 4
    first, second, *_ = records(Path("data"), "train")
    depth_mm = np.asarray(Image.open(io.BytesIO(first["steps/observation/depth_head"][0])))
    assert 300 < np.median(depth_mm) < 5000
    assert "robot_0" in Path("data/1.0.0/features.json").read_text()  # a label's name
    assert Contract.of_training_data(Path("data/1.0.0")).depth
    assert len(first["steps/privileged/camera_pose_head"]) == 15 * 16
    np.testing.assert_array_equal(first["steps/action"], second["steps/action"])
    assert first["steps/observation/image_head"][0] != second["steps/observation/image_head"][0]


def files(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


@EITHER
def test_an_interrupted_export_is_invisible_and_resumes_to_the_same_bytes(
    export, short_store, monkeypatch
):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    view = View("robot_1", "pixels", image_size=48)
    export(short_store, Path("at once"), view, Selection(), fps=5)
    monkeypatch.setattr(shards, "EPISODES_PER_SHARD", 1)
    with pytest.raises(KeyboardInterrupt):
        export(short_store, Path("data"), view, Selection(), fps=5, report=interrupt)
    assert not Path("data").exists()
    reports = []
    export(
        short_store, Path("data"), view, Selection(), fps=5, report=lambda n, _: reports.append(n)
    )
    assert reports == [1, 2]
    assert files(Path("data")) == files(Path("at once"))


@pytest.mark.parametrize(
    ("export", "caches"),
    [
        (export_v21, ["meta/stats.json", "meta/relative_stats.json"]),
        (export_rlds, ["1.0.0/dataset_statistics_0a.json"]),
    ],
)
def test_a_trainers_statistics_go_with_the_old_data_and_a_users_files_stay(
    export, caches, short_store
):
    export(short_store, Path("data"), PROPRIO, Selection(), fps=5, eais_steps=2)
    for name in [*caches, "mine.json"]:
        Path("data", name).write_text('{"__fingerprints__": "old"}')
    with pytest.raises(InputError, match="--overwrite"):
        export(short_store, Path("data"), PROPRIO, Selection(), fps=10)
    export(short_store, Path("data"), PROPRIO, Selection(), fps=10, overwrite=True, eais_steps=2)
    old = [path for path, content in files(Path("data")).items() if b'"old"' in content]
    assert old == [Path("mine.json")]


def test_weights_appear_with_the_export_and_are_replaced_with_it(short_store):
    for fps in (5, 5, 10):
        export_v21(short_store, Path("data"), PROPRIO, Selection(), fps, True, eais_steps=2)
        assert len(DatasetWeights(Tables("data"), 2).stored()) == 6 * fps
    assert "eais" not in Path("data/.mate-files.json").read_text()  # users may edit them


def test_the_examples_have_mates_own_limits():
    own = {
        "LEAST_HALF_WIDTH": quantiles.LEAST_HALF_WIDTH,
        "LARGEST_NORMALISED": quantiles.LARGEST_NORMALISED,
        "MAX_WEIGHT": eais.MAX_WEIGHT,
    }
    text = "".join(path.read_text() for path in ROOT.glob("examples/*/*.py"))
    copies = re.findall(rf"^({'|'.join(own)}) = (.+)", text, re.MULTILINE)
    assert {(name, float(value)) for name, value in copies} == set(own.items())


def test_an_export_of_the_other_library_and_edited_weights_are_left_alone(short_store):
    import pyarrow.parquet as pq

    export_v21(short_store, Path("data"), PROPRIO, Selection(), fps=5, eais_steps=2)
    weights = Path("data/meta/eais-2.parquet")
    pq.write_table(pq.read_table(weights).drop_columns("progress"), weights)
    before = files(Path("data"))
    with pytest.raises(InputError, match="left alone"):
        export_rlds(short_store, Path("data"), PROPRIO, Selection(), overwrite=True)
    with pytest.raises(InputError, match="weights of your own"):
        export_v21(short_store, Path("data"), PROPRIO, Selection(), overwrite=True, eais_steps=2)
    assert files(Path("data")) == before


@pytest.mark.parametrize(
    ("export", "fault", "message"),
    [
        (export_v21, (v21, "_column", lambda right: lambda rows: right(rows[::-1])), "action"),
        (
            export_v21,
            (v21.VideoFile, "add", lambda right: lambda file, image: right(file, ~image)),
            "head",
        ),
        (
            export_rlds,
            (rlds_episode, "_image_file", lambda right: lambda image: right(~image)),
            "head",
        ),
    ],
)
def test_what_does_not_read_back_is_not_published(export, fault, message, short_store, monkeypatch):
    owner, name, break_it = fault
    monkeypatch.setattr(owner, name, break_it(getattr(owner, name)))
    with pytest.raises(ExportError, match=f"reads back another .*{message}"):
        export(short_store, Path("data"), View("robot_1", "pixels", image_size=48), Selection(), 5)
    assert not list(Path().glob("*data*"))


def test_both_commands_need_neither_tensorflow_nor_lerobot(short_store):
    code = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['lerobot', 'torch', 'tensorflow', 'datasets']))\n"
        "from mate_cli.main import main\n"
        "main()"
    )
    small = ("--outcome", "all", "--fps", 5, "--image-size", 48, "--eais", 2)
    for command in (["rlds"], ["lerobot", "--format", "v2.1"]):
        result = python(code, "export", *command, short_store.folder, "--out", command[0], *small)
        assert (result.returncode, result.stderr) == (0, "")
        assert "Wrote 2 episodes" in result.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lerobot --out data --format v2", "v2.1"),
        ("lerobot --out data --format v2.1 --depth", "no depth images"),
        ("rlds --out data --format v2.1", "No such option"),
        ("rlds --out data --eais 0", "n_action_steps"),
        ("lerobot --out data --format v2.1 --eais 0", "n_action_steps"),
        ("rlds --out data --agent each", "head_wide. Choose one task with --task, or the same cam"),
        ("minari --id relay-v0 --agent each", "one --agent"),
    ],
)
def test_wrong_options_are_refused_before_anything_is_written(line, message, short_store):
    result = mate_here("export", *line.split(), short_store.folder, "--outcome", "all")
    assert result.returncode != 0 and message in result.stderr
    assert not list(Path().glob("*data*"))
