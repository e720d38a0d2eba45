import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

import mate_envs
from mate_data.episode.joint_episode import Event
from mate_data.exports import shards
from mate_data.exports.frames import Frames
from mate_data.exports.lerobot import v3
from mate_data.exports.lerobot.files import PROVENANCE_FILE
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.store.selection import Selection
from mate_envs import InputError
from mate_envs.base.extras import missing_lerobot
from mate_envs.rendering.kinds import rendering
from tests.helpers import mate, mate_here, need
from tests.policies.conftest import write_foreign

pytestmark = pytest.mark.slow

OUT = Path("my dätaset")


@pytest.fixture(autouse=True)
def lerobot():
    need(not missing_lerobot(), missing_lerobot())


def load(root=OUT):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    # Where FFmpeg is installed, LeRobot keeps videos open by their paths, so those must differ.
    return LeRobotDataset("local/mate", root=root.resolve())


def policy_keys(dataset):
    from lerobot.utils.feature_utils import dataset_to_policy_features

    return set(dataset_to_policy_features(dataset.features))


def test_shards_that_are_merged_in_groups_give_the_same_frames(short_store, monkeypatch):
    monkeypatch.setattr(shards, "EPISODES_PER_SHARD", 1)
    view = View("robot_1", "pixels", image_size=64, look="random", copies=3)
    export_lerobot(short_store, Path("at once"), view, Selection(), fps=5)
    monkeypatch.setattr(v3, "_MERGED_AT_ONCE", 2)
    export_lerobot(short_store, OUT, view, Selection(), fps=5)
    grouped, at_once = load(), load(Path("at once"))
    assert len(grouped) == len(at_once) == 90
    for frame in range(0, 90, 7):
        item = grouped[frame]
        for key, value in at_once[frame].items():
            np.testing.assert_array_equal(item[key], value, key)


def test_one_robots_frames_match_the_store_and_image_t_shows_state_t(short_store, monkeypatch):
    monkeypatch.setattr(shards, "EPISODES_PER_SHARD", 1)
    export_lerobot(
        short_store, OUT, View("robot_1", "pixels", image_size=96, depth=True), Selection()
    )
    dataset, episode = load(), list(short_store)[1]
    images = {"observation.images.head", "observation.images.depth_head"}
    assert policy_keys(dataset) == {"observation.state", "action", *images}
    assert (dataset.fps, len(dataset), dataset.features["action"]["names"]) == (
        50,
        300,
        list(mate_envs.ACTION_NAMES),
    )

    env = mate_envs.parallel_env(
        "BottleRelay", obs_mode="pixels", cameras="head", image_size=96, depth=True
    )
    live = [env.reset(seed=episode.provenance["seed"])[0]["robot_1"]]
    live += [
        env.step({agent: rows[t] for agent, rows in episode.actions.items()})[0]["robot_1"]
        for t in range(60)
    ]
    for t in (30, 41, 52):
        item = dataset[150 + t]
        np.testing.assert_array_equal(item["observation.state"], live[t]["agent_pos"])
        np.testing.assert_array_equal(item["action"], episode.intended_actions["robot_1"][t])
        assert item["task"] == env.task.role("robot_1").instruction
        assert (item["provenance.episode_id"], item["provenance.origin"]) == (
            episode.id,
            "scripted",
        )
        image = 255 * item["observation.images.head"].permute(1, 2, 0).numpy()
        assert np.argmin([np.abs(image - each["pixels"]["head"]).mean() for each in live]) == t
        assert (
            np.median(
                np.abs(
                    item["observation.images.depth_head"][0].numpy() / 1000 - live[t]["depth_head"]
                )
            )
            < 0.002
        )
    records = [json.loads(line) for line in (OUT / PROVENANCE_FILE).read_text().splitlines()]
    assert [record["provenance"] for record in records] == [each.provenance for each in short_store]


def test_the_joint_export_at_10_hz_keeps_rewards_and_events(collected, episode):
    export_lerobot(collected, OUT, View("all", "state"), Selection(outcome="success"), fps=10)
    dataset = load()
    assert policy_keys(dataset) == {"observation.state", "observation.environment_state", "action"}
    columns = dataset.hf_dataset.with_format("numpy")[:]
    np.testing.assert_array_equal(columns["action"], np.hstack(list(episode.actions.values()))[::5])
    np.testing.assert_array_equal(
        columns["observation.state"][:, 24:], episode.observations["robot_1"]["agent_pos"][:-1:5]
    )
    assert (columns["next.reward"].sum(), np.flatnonzero(columns["next.success"]).tolist()) == (
        4,
        [len(dataset) - 1],
    )
    assert columns["privileged.events"].sum(axis=0)[[0, 1, 4]].tolist() == [2, 2, 4]
    assert dataset.features["action"]["names"][21] == "robot_1.forward_speed"


def test_the_command_is_quiet_and_replaces_only_an_export_and_only_when_asked(short_store):
    line = (
        "export",
        "lerobot",
        short_store.folder,
        "--agent",
        "all",
        "--cameras",
        "head",
        "--image-size",
        "48x48",
        "--fps",
        5,
        "--outcome",
        "all",
    )
    first = mate(*line, "--out", OUT)
    assert (first.returncode, first.stderr) == (0, "")
    assert set(load().meta.camera_keys) == {
        "observation.images.robot_0_head",
        "observation.images.robot_1_head",
    }
    assert "--overwrite" in mate_here(*line, "--out", OUT).stderr
    assert "left alone" in mate_here(*line, "--out", short_store.folder, "--overwrite").stderr
    export_lerobot(short_store, OUT, View("robot_0", "proprio"), Selection(), overwrite=True)
    assert (policy_keys(load()), len(short_store)) == ({"observation.state", "action"}, 2)
    assert not list(Path().glob(".*.partial"))


def test_a_dataset_of_somebody_elses_is_not_overwritten(short_store):
    theirs = write_foreign(OUT, ["a"])
    with pytest.raises(InputError, match="left alone"):
        export_lerobot(short_store, theirs, View("robot_1", "proprio"), Selection(), overwrite=True)


@pytest.mark.parametrize("agent", ["robot_0", "robot_1", "all"])
def test_a_contact_between_robots_counts_once_for_each(episode, agent):
    touched = dataclasses.replace(
        episode, events=[Event(5, "contact_begin", "robot_0", other="robot_1")]
    )
    assert Frames(touched, View(agent, "proprio"), 10).columns["privileged.events"][0].sum() == 1


@pytest.mark.parametrize(("obs_mode", "look"), [("pixels", "hidden"), ("proprio", "")])
def test_every_frame_says_how_its_images_were_made(short_store, obs_mode, look):
    view = View("robot_1", obs_mode, image_size=48, partner_look=look or "robot")
    export_lerobot(short_store, OUT, view, Selection(outcome="all"), fps=5)
    columns = load().hf_dataset.data
    kind = rendering(fine=False) if look else ""
    assert set(columns["provenance.rendering"].to_pylist()) == {kind}
    assert set(columns["provenance.partner_look"].to_pylist()) == {look}
    assert (f"Images: {kind}. Partner look: hidden." in (OUT / "README.md").read_text()) == bool(
        look
    )
