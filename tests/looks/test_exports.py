"""Both exports, with looks, copies, segmentation and camera info."""

import base64
import dataclasses
import io
import json
from pathlib import Path

import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import mate_envs
from mate_data import EpisodeStore
from mate_data.datasets.tables import Tables
from mate_data.eais.stored import DatasetWeights
from mate_data.episode.camera_frames import as_streams
from mate_data.exports import shards, to_lerobot
from mate_data.exports.copies import copies_of
from mate_data.exports.lerobot.files import PROVENANCE_FILE
from mate_data.exports.to_minari import export_minari
from mate_data.exports.view import View
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_envs import InputError
from mate_envs.base.extras import missing_lerobot
from mate_envs.base.seeds import is_evaluation_seed
from mate_envs.rendering.renderer import Renderer
from mate_policies import evaluate
from mate_policies.contract import Contract
from tests.helpers import mate_here, need

pytestmark = pytest.mark.slow

TICKS = 6
EVERYTHING = {"image_size": 64, "depth": True, "segmentation": True, "camera_info": True}
TWO_ROOMS = View("robot_1", "pixels", look="random", copies=2, **EVERYTHING)
SMALL = View("robot_1", "pixels", image_size=32, look="kitchen", copies=2)


@pytest.fixture(scope="module")
def brief(tmp_path_factory):
    """A store of two episodes of a few ticks."""
    store = EpisodeStore(tmp_path_factory.mktemp("brief"))
    list(collect(Setting("BottleRelay", {"max_cycles": TICKS}), store, 2, seed=3))
    return store


@pytest.fixture(scope="module")
def lerobot_export(brief, tmp_path_factory):
    need(not missing_lerobot(), missing_lerobot())
    out = tmp_path_factory.mktemp("lerobot") / "data"
    view = dataclasses.replace(TWO_ROOMS, keypoints=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "EPISODES_PER_SHARD", 3)  # one family lies in two shards
        assert to_lerobot.export_lerobot(brief, out, view, Selection(validation=0.5)) == 4
    return out


def load(root):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    return LeRobotDataset("local/mate", root=root, video_backend="pyav")


def live(episode):
    """What the environment shows while it repeats the episode, and the names of its labels."""
    env = mate_envs.parallel_env("BottleRelay", obs_mode="pixels", look="random", **EVERYTHING)
    observations = [env.reset(seed=episode.provenance["seed"])[0]]
    for t in range(len(episode)):
        actions = {agent: values[t] for agent, values in episode.actions.items()}
        observations.append(env.step(actions)[0])
    return [each["robot_1"] for each in observations], list(env.segmentation_names)


def at(observations, t):
    return {
        key: at(value, t) if isinstance(value, dict) else value[t]
        for key, value in observations.items()
    }


def from_a_real_camera(episode):
    file = io.BytesIO()
    Image.new("RGB", (64, 48), (200, 40, 40)).save(file, "JPEG")
    agent = "robot_1"
    return dataclasses.replace(
        episode,
        id="trial",
        scene=None,
        qpos=np.zeros((0, 0), np.float32),
        qvel=np.zeros((0, 0), np.float32),
        snapshots={},
        objects={},
        streams={agent: as_streams("head", [(0, file.getvalue())], (0, 0, 1, 1))},
        provenance=episode.provenance | {"world": "hardware", "root_id": "trial"},
    )


def test_minaris_copy_0_is_what_the_environment_shows_and_each_room_is_built_once(
    brief, monkeypatch
):
    built = []
    build = Renderer.__init__
    with monkeypatch.context() as patch:
        patch.setattr(Renderer, "__init__", lambda *given: built.append(build(*given)))
        assert export_minari(brief, "mate/rooms-v0", TWO_ROOMS, Selection())[1] == 4
    assert len(built) == 4

    dataset = minari.load_dataset("mate/rooms-v0")
    records = list(dataset.storage.get_episode_metadata(range(4)))
    assert [(each["look"], each["look_seed"], each["copy"]) for each in records] == [
        ("random", 3, 0),
        ("random", 3, 1),
        ("random", 4, 0),
        ("random", 4, 1),
    ]
    shown, names = live(brief[records[2]["mate_id"]])
    for t, observation in enumerate(shown):
        assert data_equivalence(at(dataset[2].observations, t), observation, exact=True)
    assert dataset.storage.metadata["segmentation_names"] == names

    first, second = dataset[2], dataset[3]
    np.testing.assert_array_equal(first.actions, second.actions)
    difference = first.observations["pixels"]["head"].astype(int)
    difference -= second.observations["pixels"]["head"]
    assert np.abs(difference).mean() > 10
    recovered, _ = dataset.recover_environment().reset(seed=4)
    assert data_equivalence(recovered, shown[0], exact=True)


def test_lerobot_reads_exact_labels_and_gives_a_policy_none_of_them(brief, lerobot_export):
    from lerobot.utils.feature_utils import dataset_to_policy_features

    dataset = load(lerobot_export)
    images = {"observation.images.head", "observation.images.depth_head"}
    assert set(dataset_to_policy_features(dataset.features)) == {
        "observation.state",
        "action",
        *images,
    }
    contract = Contract.of_dataset(Tables(lerobot_export))
    assert (contract.cameras, contract.looks) == (["head"], ["random"])

    item = dataset[2]
    shown, names = live(brief[item["provenance.episode_id"]])
    png = base64.b64decode(item["privileged.segmentation.head"])
    labels = np.array(Image.open(io.BytesIO(png)))
    np.testing.assert_array_equal(labels, shown[2]["segmentation_head"])
    assert len(np.unique(labels)) > 1
    assert dataset.features["privileged.segmentation.head"]["info"]["labels"] == names
    for kind in ("intrinsics", "camera_pose"):
        stored = item[f"privileged.{kind}.head"]
        np.testing.assert_array_equal(stored, shown[2][f"{kind}_head"].ravel())
    image = 255 * item["observation.images.head"].permute(1, 2, 0).numpy()
    assert np.abs(image - shown[2]["pixels"]["head"]).mean() < 10


def test_keypoints_are_seen_through_each_copys_own_camera(brief, lerobot_export):
    dataset = load(lerobot_export)
    key = "privileged.keypoints.head"
    column = dataset.features[key]["names"].index("robot_1/right_hand.x")
    places = []
    for item in (dataset[0], dataset[TICKS]):
        env = mate_envs.parallel_env("BottleRelay")
        env.reset(seed=int(item["provenance.seed"]))
        hand = np.append(env.data.site("robot_1/right_hand").xpos, 1)
        pose = item["privileged.camera_pose.head"].numpy().reshape(4, 4)
        intrinsics = item["privileged.intrinsics.head"].numpy().reshape(3, 3)
        projected = intrinsics @ np.linalg.solve(pose, hand)[:3]
        expected = 2 * (projected[:2] / projected[2] + 0.5) / (64, 48) - 1
        places.append(item[key][column : column + 2].numpy())
        np.testing.assert_allclose(places[-1], expected, atol=2e-3)
    assert np.abs(places[0] - places[1]).max() > 0.01


def test_copies_stay_in_their_family_for_splits_weights_and_counts(lerobot_export):
    from mate_policies.plugin.split import split_by_family

    lines = (lerobot_export / PROVENANCE_FILE).read_text().splitlines()
    records = [json.loads(line) for line in lines]
    assert [record["copy"] for record in records] == [0, 1, 0, 1]
    assert records[0]["mate_id"] == records[1]["mate_id"] != records[2]["mate_id"]
    tables = Tables(lerobot_export)
    assert split_by_family(tables, range(4), share=0.1) == ([0, 1], [2, 3])
    weights = DatasetWeights(tables, 2).computed().product.reshape(2, 2, TICKS)
    np.testing.assert_allclose(weights[:, 0], weights[:, 1])

    card = (lerobot_export / "README.md").read_text()
    assert "4 episodes in 2 families" in card
    assert "Look: random." in card
    assert "| all |  | 2 |" in card  # copies add no recorded hours
    assert "The last 2 episodes are whole families" in card
    statistics = json.loads((lerobot_export / "meta/stats.json").read_text())
    assert statistics["observation.images.head"]["count"] == [4 * TICKS]


def test_lerobots_tools_delete_an_episodes_copies_and_merge_looks(brief, lerobot_export):
    from lerobot.datasets.dataset_tools import delete_episodes, merge_datasets

    rest = delete_episodes(load(lerobot_export), [0, 1], Path("rest"), "local/rest")
    plain = View("robot_1", "pixels", keypoints=True, **EVERYTHING)
    to_lerobot.export_lerobot(brief, Path("plain"), plain, Selection(validation=0.5, split="train"))
    merge_datasets([rest, load("plain")], "local/both", Path("both"))

    both = load("both")
    firsts = [both[TICKS * episode] for episode in range(3)]
    rooms = [(item["provenance.look"], item["provenance.copy"]) for item in firsts]
    assert rooms == [("random", "0"), ("random", "1"), ("plain", "0")]
    key = "privileged.segmentation.head"
    assert firsts[1][key] == load(lerobot_export)[3 * TICKS][key]
    assert Contract.of_dataset(Tables("both")).looks == ["plain", "random"]


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2**32]), st.booleans()), min_size=1, max_size=9))
def test_no_two_episodes_share_a_room_and_a_seeds_oldest_take_has_the_environments(brief, takes):
    template = brief.summary("BottleRelay-000003")
    episodes = []
    for age, (seed, is_variant) in enumerate(takes):
        origin = "variant" if is_variant else "human"
        changes = {"seed": seed, "origin": origin, "created": f"2026-01-0{age + 1}"}
        provenance = template.provenance | changes
        episodes.append(dataclasses.replace(template, id=f"take-{9 - age}", provenance=provenance))
    copies = copies_of(episodes[::-1], SMALL)
    assert len({copy.look_key for copy in copies}) == 2 * len(takes)

    seeds = {copy.summary.id: copy.look_key.seed for copy in copies}
    for age, (seed, is_variant) in enumerate(takes):
        look_seed = seeds[f"take-{9 - age}"]
        if not is_variant and takes.index((seed, False)) == age:
            assert look_seed == seed
        else:
            assert look_seed != seed
            assert not is_evaluation_seed(look_seed)


def test_an_export_resumes_only_in_its_own_look(brief):
    def stop_after_one(done, total):
        if done == 1:
            raise KeyboardInterrupt

    def export(look, report=stop_after_one, **how):
        view = dataclasses.replace(SMALL, look=look, copies=1)
        export_minari(brief, "mate/rooms-v0", view, Selection(), report=report, **how)

    with pytest.raises(KeyboardInterrupt):
        export("plain")
    with pytest.raises(InputError, match="begun with the look plain"):
        export("kitchen")
    with pytest.raises(KeyboardInterrupt):
        export("kitchen", overwrite=True)
    with pytest.raises(InputError, match="begun with the look kitchen"):
        export("plain")
    progress = []
    export("kitchen", report=lambda done, total: progress.append(done))
    assert progress == [1, 2]
    records = minari.load_dataset("mate/rooms-v0").storage.get_episode_metadata(range(2))
    assert [record["look"] for record in records] == ["kitchen", "kitchen"]


def test_a_real_cameras_frames_are_exported_once_and_as_they_are(brief):
    store = EpisodeStore("mixed")
    simulated = brief["BottleRelay-000003"]
    store.add(from_a_real_camera(simulated))
    with pytest.raises(InputError, match="Leave out --look"):
        export_minari(store, "mate/mixed-v0", SMALL, Selection())
    store.add(simulated)
    with pytest.raises(InputError, match="trial has the frames of a real camera"):
        export_minari(store, "mate/mixed-v0", TWO_ROOMS, Selection())

    assert export_minari(store, "mate/mixed-v0", SMALL, Selection())[1] == 3
    dataset = minari.load_dataset("mate/mixed-v0")
    (record,) = dataset.storage.get_episode_metadata([2])
    assert (record["mate_id"], record["rendering"], record["look"]) == ("trial", "camera", "")
    assert np.abs(dataset[2].observations["pixels"]["head"] - np.array([200, 40, 40])).max() < 5
    refused = mate_here("replay", "mixed", "trial", "--look", "lab", "--out", "trial.mp4")
    assert "so it has no look" in refused.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--look random", "need --obs-mode pixels"),
        ("--copies 2", "need --obs-mode pixels"),
        ("--segmentation", "need obs_mode='pixels'"),
        ("--obs-mode pixels --copies 2", "Give a look"),
        ('--obs-mode pixels --copies 2 --look {"base":"plain","floor":[1,0,0]}', "Give a look"),
        ("--obs-mode pixels --look random --copies 0", "copies"),
        ("--obs-mode pixels --look kitchn", "kitchen"),
        ("--obs-mode pixels --renderer filamnt", "filament"),
    ],
)
def test_options_that_cannot_work_are_refused_before_anything_is_written(brief, flags, message):
    refused = mate_here("export", "minari", brief.folder, "--id", "mate/no-v0", *flags.split())
    assert refused.returncode == 1
    assert message in refused.stderr
    assert not list(Path().glob("minari/*"))


def test_workers_render_the_same_rooms(brief):
    line = ("export", "minari", brief.folder, "--obs-mode", "pixels", "--agent", "robot_1")
    line += ("--image-size", 32, "--look", "random", "--copies", 2, "--camera-info")
    line += ("--validation", 0.5, "--split", "train")
    datasets = []
    for workers in (1, 2):
        result = mate_here(*line, "--id", f"mate/by-{workers}-v0", "--workers", workers)
        assert "Wrote 2 episodes" in result.stdout, result.stderr
        datasets.append(minari.load_dataset(f"mate/by-{workers}-v0"))
    for alone, together in zip(*datasets, strict=True):
        assert data_equivalence(alone.observations, together.observations, exact=True)


def test_episodes_with_other_objects_share_their_labels_and_one_validation_share():
    need(not missing_lerobot(), missing_lerobot())
    from mate_policies.plugin.split import split_by_family

    store = EpisodeStore("objects")
    list(collect(Setting("BottleRelay", {"max_cycles": 2, "object": "random"}), store, 4))
    view = View("robot_0", "pixels", image_size=44, keypoints=True, segmentation=True, look="lab")
    to_lerobot.export_lerobot(store, Path("data"), view, Selection())
    assert len(load("data").meta.tasks) > 1
    assert split_by_family(Tables("data"), range(4), share=0.25) == ([0, 1, 2], [3])


def test_a_look_of_photographs_is_recorded_without_folders_and_by_its_contents(brief, tmp_path):
    photo = tmp_path / "private lab" / "floor.png"
    photo.parent.mkdir()
    Image.new("RGB", (64, 64), (220, 30, 30)).save(photo)
    look = photo.with_name("look.json")
    look.write_text(json.dumps({"base": "plain", "floor": "floor.png"}))
    line = ("export", "minari", brief.folder, "--id", "mate/own-v0", "--obs-mode", "pixels")
    result = mate_here(*line, "--agent", "robot_1", "--image-size", 32, "--look", look)
    assert result.returncode == 0, result.stderr
    dataset = minari.load_dataset("mate/own-v0")
    with pytest.raises(InputError, match="floor"):
        dataset.recover_environment()
    shown, _ = dataset.recover_environment(look=str(look)).reset(seed=3)
    assert data_equivalence(shown, at(dataset[0].observations, 0), exact=True)

    options = {"max_cycles": 1, "look": look}
    result = evaluate("BottleRelay", "zero", 1, options=options, out="score", videos=0)
    assert result["look"]["floor"]["files"][0]["name"] == "floor.png"
    files = [*Path("minari").rglob("*"), *Path("score").rglob("*")]
    assert not [file for file in files if file.is_file() and b"private" in file.read_bytes()]
    Image.new("RGB", (64, 64), (30, 30, 220)).save(photo)
    with pytest.raises(InputError, match="another look"):
        evaluate("BottleRelay", "zero", 2, options=options, out="score")
