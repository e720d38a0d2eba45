"""The LeRobot (v3.0) export. It is written in shards of a few episodes, so that it resumes, and then merged."""

import copy
import functools
import json
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from mate_data.codec import EpisodeFile, Summary, read_episode
from mate_data.exports import card
from mate_data.exports.lerobot_frames import Frames
from mate_data.exports.staging import ExportError, check_destination, fingerprint, publish, workspace
from mate_data.exports.view import View, check_rendering
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.selection import Selection
from mate_data.store import EpisodeStore
from mate_envs.errors import InputError
from mate_envs.extras import require_lerobot
from mate_envs.files import user_path
from mate_envs.task import default_agent

PROVENANCE_FILE = "meta/mate_episodes.jsonl"
EPISODES_PER_SHARD = 5
REPO_ID = "local/mate"  # LeRobot wants one, and keeps it nowhere in the dataset
_VIDEO_ERROR = 12  # the mean error, out of 255, above which a decoded image is not the one written
# Without it, x264's AVX-512 code encodes the same images differently, by what the process's memory held before.
_REPEATABLE = {"x264-params": "cpu-independent=1"}


def _write_shard(episodes: Sequence[EpisodeFile], root: Path, view: View, fps: int, features: dict[str, Any]) -> None:
    from lerobot.configs.video import DepthEncoderConfig, RGBEncoderConfig
    from lerobot.datasets import dataset_writer
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    dataset = LeRobotDataset.create(
        REPO_ID,
        fps,
        copy.deepcopy(features),
        root=root,
        robot_type="unitree_g1_dex3",
        rgb_encoder=RGBEncoderConfig(vcodec="h264", crf=20, preset="veryfast", extra_options=_REPEATABLE),
        depth_encoder=DepthEncoderConfig(extra_options={"x265-params": "lossless=1:log-level=error"}),
        streaming_encoding=True,
        encoder_drop_on_full=False,
    )
    # LeRobot looks for image files to embed row by row, which takes most of an export's time. We write only videos.
    with mock.patch.object(dataset_writer, "embed_images", lambda rows: rows), ExitStack() as exits:
        exits.callback(dataset.finalize)
        for episode in map(EpisodeFile.read, episodes):
            frames = Frames(episode, view, fps)
            if frames.features() != features:
                raise InputError(
                    f"Episode {episode.id} has other robots, cameras or state entries than the first. "
                    "Choose one task with --task, or the same cameras for all with --cameras."
                )
            for frame in frames:
                dataset.add_frame(frame)
            dataset.save_episode()


def _shard(
    view: View, fps: int, features: dict[str, Any], rendering: str, episodes: Sequence[EpisodeFile]
) -> dict[str, bytes]:
    """A small dataset of these episodes: its files by path."""
    check_rendering(view, rendering)
    with tempfile.TemporaryDirectory() as folder:
        _write_shard(episodes, root := Path(folder, "shard"), view, fps, features)
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def _keep(files: dict[str, bytes], shard: Path) -> None:
    shutil.rmtree(unfinished := shard.with_name("unfinished"), ignore_errors=True)
    for name, content in files.items():
        (unfinished / name).parent.mkdir(parents=True, exist_ok=True)
        (unfinished / name).write_bytes(content)
    unfinished.rename(shard)


def _read_back(root: Path, episodes: Sequence[Summary], view: View, fps: int) -> None:
    """Compare the last frame of every episode, images included. A frame lost or misplaced before it would show."""
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    dataset, end = LeRobotDataset(REPO_ID, root=root, video_backend="pyav", return_uint8=True), 0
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
        aggregate_datasets([REPO_ID] * len(shards), REPO_ID, shards, merged)


def export_lerobot(
    store: EpisodeStore,
    out: Path,
    view: View,
    selection: Selection,
    fps: int = 50,
    overwrite: bool = False,
    report: Report = lambda done, total: None,
    executor: Executor = HERE,
) -> int:
    """Write the dataset into the folder ``out``. Returns its number of episodes. No agent means the usual one."""
    require_lerobot()
    episodes, out = selection.of(store), user_path(out).resolve()
    check_destination(out, PROVENANCE_FILE, "mate_id", overwrite)
    first = read_episode(episodes[0].path)
    view = replace(view, agent=view.agent or default_agent(first.agents))
    features = Frames(first, view, fps).features()
    with workspace(out, fingerprint(episodes, view, fps)) as folder:
        starts = range(0, len(episodes), EPISODES_PER_SHARD)
        shards = {folder / f"shard-{start}": episodes[start : start + EPISODES_PER_SHARD] for start in starts}
        missing = [shard for shard in shards if not shard.exists()]
        jobs = ([EpisodeFile.at(summary.path) for summary in shards[shard]] for shard in missing)
        report(done := len(episodes) - sum(len(shards[shard]) for shard in missing), len(episodes))
        work = functools.partial(_shard, view, fps, features, view.rendering)
        for files, shard in zip(executor.map(work, jobs), missing, strict=True):
            _keep(files, shard)
            report(done := done + len(shards[shard]), len(episodes))
        _merge(list(shards), folder / "merged")
        records = (
            json.dumps({"episode_index": i, **card.episode_record(each, view)}) for i, each in enumerate(episodes)
        )
        (folder / "merged" / PROVENANCE_FILE).write_text("".join(f"{line}\n" for line in records), encoding="utf-8")
        text = card.card("LeRobot", episodes, selection.held_out(store), view, fps)
        (folder / "merged" / card.NAME).write_text(text, encoding="utf-8")
        _read_back(folder / "merged", episodes, view, fps)
        publish(folder / "merged", out)
    return len(episodes)
