import importlib
import shutil

import numpy as np
import pytest

from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.store.selection import Selection

#: Of the foreign dataset's episodes.
FAMILIES = ["a", "a", "b", "c", "c", "c"]


def slide(rng, frames=40):
    """A two-joint arm with a gripper, which waits, moves, grips and waits."""
    time = np.arange(frames)[:, None]
    joints = rng.uniform(0.5, 1, 2) * np.clip((time - 10) / 10, 0, 1)
    action = np.hstack([joints, time >= 26]).astype(np.float32)
    return action, np.vstack([action[:1], action[:-1]])


def write_foreign(root, families=FAMILIES, seed=0):
    """Through LeRobot's own writer, with nothing of ours but the family column."""
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    vector = {"dtype": "float32", "shape": (3,), "names": ["shoulder", "elbow", "gripper"]}
    text = {"dtype": "string", "shape": (1,), "names": None}
    features = {"action": vector, "observation.state": dict(vector), "provenance.root_id": text}
    dataset = LeRobotDataset.create("some/arm", 10, features, root=root)
    rng = np.random.default_rng(seed)
    for family in families:
        for action, state in zip(*slide(rng), strict=True):
            dataset.add_frame(
                {
                    "action": action,
                    "observation.state": state,
                    "provenance.root_id": family,
                    "task": "go",
                }
            )
        dataset.save_episode()
    dataset.finalize()
    return root


@pytest.fixture(scope="session")
def written_foreign(lerobot, tmp_path_factory):
    return write_foreign(tmp_path_factory.mktemp("foreign") / "arm")


@pytest.fixture
def foreign(written_foreign, tmp_path):
    return shutil.copytree(written_foreign, tmp_path / "an ärm")


@pytest.fixture(scope="session")
def pixel_dataset(lerobot, collected, tmp_path_factory):
    root = tmp_path_factory.mktemp("pixels") / "my däta"
    export_lerobot(
        collected,
        root,
        View("robot_1", "pixels", image_size=64, keypoints=True),
        Selection(outcome="failure"),
        fps=10,
    )
    return root


@pytest.fixture
def seen(monkeypatch):
    """Each batch that LeRobot's loop trains on."""
    script = importlib.import_module("lerobot.scripts.lerobot_train")
    update = script.update_policy
    batches = []

    def record_and_update(metrics, policy, batch, *others, **options):
        batches.append(batch)
        return update(metrics, policy, batch, *others, **options)

    monkeypatch.setattr(script, "update_policy", record_and_update)
    return batches
