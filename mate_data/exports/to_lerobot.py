"""The LeRobot (v3.0) export. It is written in shards of a few episodes, so that it resumes, and then merged."""

import copy
import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from mate_data.codec import Summary, read_episode
from mate_data.exports.lerobot_frames import Frames
from mate_data.exports.selection import Report, Selection, View, episode_record, fingerprint
from mate_data.exports.staging import ExportError, check_destination, publish, workspace
from mate_data.store import EpisodeStore
from mate_envs.errors import InputError, SetupError

PROVENANCE_FILE = "meta/mate_episodes.jsonl"
EPISODES_PER_SHARD = 10
_REPO_ID = "local/mate"  # LeRobot wants one, and keeps it nowhere in the dataset
_VIDEO_ERROR = 12  # the mean error, out of 255, above which a decoded image is not the one written


def missing_lerobot() -> str:
    """How to get the ``lerobot`` extra, or ``""`` if it is installed."""
    if find_spec("lerobot") and find_spec("datasets"):
        return ""
    python = "" if sys.version_info >= (3, 12) else " It needs Python 3.12 or later."
    return f'LeRobot is not installed. In MATE\'s folder, run `pip install ".[lerobot]"`.{python}'


def _write_shard(
    episodes: Sequence[Summary], root: Path, view: View, fps: int, features: dict[str, Any]
) -> Iterator[None]:
    """Yields after each episode."""
    from lerobot.configs.video import DepthEncoderConfig, RGBEncoderConfig
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    dataset = LeRobotDataset.create(
        _REPO_ID,
        fps,
        copy.deepcopy(features),
        root=root,
        robot_type="unitree_g1_dex3",
        rgb_encoder=RGBEncoderConfig(vcodec="h264", crf=20, preset="veryfast"),
        depth_encoder=DepthEncoderConfig(extra_options={"x265-params": "lossless=1:log-level=error"}),
        streaming_encoding=True,
        encoder_drop_on_full=False,
    )
    try:
        for summary in episodes:
            frames = Frames(read_episode(summary.path), view, fps)
            if frames.features() != features:
                raise InputError(
                    f"Episode {summary.id} has other robots, cameras or state entries than the first. "
                    "Choose one task with --task, or the same cameras for all with --cameras."
                )
            for frame in frames:
                dataset.add_frame(frame)
            dataset.save_episode()
            yield
    finally:
        dataset.finalize()


def _read_back(root: Path, episodes: Sequence[Summary], view: View, fps: int) -> None:
    """Compare the last frame of every episode, images included. A frame lost or misplaced before it would show."""
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    dataset, end = LeRobotDataset(_REPO_ID, root=root, video_backend="pyav", return_uint8=True), 0
    for summary in episodes:
        frames = Frames(read_episode(summary.path), view, fps)
        end += len(frames.rows)
        item = dataset[min(end, len(dataset)) - 1]
        wrong = [key for key, (rows, _) in frames.columns.items() if not np.array_equal(np.ravel(item[key]), rows[-1])]
        for key, image in next(frames.images([frames.rows[-1]])).items():
            loaded = np.moveaxis(np.asarray(item[key], float), 0, -1)
            written = image if image.dtype == np.uint8 else 1000 * np.minimum(image, 10)  # depth comes back in mm
            wrong += [key] if np.abs(loaded - written).mean() > _VIDEO_ERROR else []
        if wrong or item["task"] != frames.task:
            raise ExportError(f"LeRobot reads back another {', '.join(wrong) or 'task'} than episode {summary.id} has.")
    if end != len(dataset):
        raise ExportError(f"LeRobot reads back {len(dataset)} frames, where {end} were written.")


def _merge(shards: list[Path], merged: Path) -> None:
    from lerobot.datasets.aggregate import aggregate_datasets

    shutil.rmtree(merged, ignore_errors=True)
    if len(shards) == 1:
        shutil.copytree(shards[0], merged)
    else:
        aggregate_datasets([_REPO_ID] * len(shards), _REPO_ID, shards, merged)


def export_lerobot(
    store: EpisodeStore,
    out: Path,
    view: View,
    selection: Selection,
    fps: int = 50,
    overwrite: bool = False,
    report: Report = lambda done, total: None,
) -> int:
    """Write the dataset into the folder ``out``. Returns its number of episodes."""
    if advice := missing_lerobot():
        raise SetupError(advice)
    episodes, out = selection.of(store), out.expanduser().resolve()
    check_destination(out, "meta/info.json", overwrite)
    features = Frames(read_episode(episodes[0].path), view, fps).features()
    with workspace(out, fingerprint(episodes, view, fps)) as folder:
        starts = range(0, len(episodes), EPISODES_PER_SHARD)
        shards, unfinished = [folder / f"shard-{start}" for start in starts], folder / "unfinished"
        for start, shard in zip(starts, shards, strict=True):
            report(start, len(episodes))
            if not shard.exists():
                shutil.rmtree(unfinished, ignore_errors=True)
                part = episodes[start : start + EPISODES_PER_SHARD]
                for done, _ in enumerate(_write_shard(part, unfinished, view, fps, features), start + 1):
                    report(done, len(episodes))
                unfinished.rename(shard)
        _merge(shards, folder / "merged")
        records = (json.dumps({"episode_index": i, **episode_record(each)}) for i, each in enumerate(episodes))
        (folder / "merged" / PROVENANCE_FILE).write_text("".join(f"{line}\n" for line in records), encoding="utf-8")
        _read_back(folder / "merged", episodes, view, fps)
        publish(folder / "merged", out)
    return len(episodes)
