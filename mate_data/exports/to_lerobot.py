"""The LeRobot (v3.0) export. It is written in shards, so that it can resume, and then merged."""

import functools
import glob
import json
import math
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mate_data.episode.codec import read_episode
from mate_data.exports import card, eais_files, first_release
from mate_data.exports.copies import Copy, copies_of
from mate_data.exports.episodes import episodes_to_export
from mate_data.exports.lerobot_depth import depth_mm
from mate_data.exports.lerobot_frames import Frames
from mate_data.exports.lerobot_patches import exporting
from mate_data.exports.lerobot_shards import (
    HISTOGRAMS,
    REPO_ID,
    ShardSettings,
    histograms_of,
    keep_shard,
    make_shard,
)
from mate_data.exports.lerobot_stats import write_statistics
from mate_data.exports.publishing import DatasetFormat, Destination
from mate_data.exports.staging import ExportError, fingerprint, reserved, workspace
from mate_data.exports.view import View
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection
from mate_envs.base.errors import InputError
from mate_envs.base.extras import require_lerobot
from mate_envs.base.files import user_path
from mate_envs.sim.task import default_agent

__all__ = ["PROVENANCE_FILE", "REPO_ID", "check_loadable", "export_lerobot"]

PROVENANCE_FILE = "meta/mate_episodes.jsonl"
EPISODES_PER_SHARD = 5
_MERGED_AT_ONCE = 16
#: The mean error, out of 255, above which a decoded image is not the one that was written.
_VIDEO_ERROR = 12
#: LeRobot's loader reads a path as a pattern, and finds no files if it has one of these in it.
_PATTERN_SYNTAX = re.compile(r"\[.+\]|\*\*|::|\n")

_FORMAT = DatasetFormat(
    library="LeRobot",
    entry="meta/info.json",
    loaded=re.compile(r"(data|meta/episodes)/[^/]+/[^/]+\.parquet"),
    recognise=first_release.lerobot_export,
    derived=eais_files.unedited_files,
)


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
    """Writes a LeRobot dataset. If the export is interrupted, the same call resumes it.

    Args:
        store: The episodes.
        out: The dataset's folder.
        view: Whose observations to take, and which. An empty agent means the task's default one.
        selection: Which episodes to take.
        fps: Frames per second. It must divide 50.
        overwrite: Whether to replace an earlier export in `out`, or an unfinished one that has
            another look.
        report: Is called with the number of episodes that are done, and the number of all.
        executor: Where the shards are written.

    Returns:
        The number of episodes in the dataset. Each copy counts.
    """
    require_lerobot()
    out = user_path(out).resolve()
    check_loadable(out)
    episodes = episodes_to_export(store, selection)
    first = read_episode(episodes[0].path)
    view = replace(view, agent=view.agent or default_agent(first.agents))
    copies = copies_of(episodes, view)
    # This checks the options. Wrong ones must not clear the work of an interrupted export.
    features = Frames(first, view, fps, copies[0].look_key).features()
    settings = ShardSettings(view, fps, features, view.rendering)
    text = card.card(_FORMAT.library, episodes, selection.held_out(store), view, fps)
    destination = Destination(out, _FORMAT, text, overwrite)
    with reserved(out):
        destination.check()
        job = fingerprint(episodes, view, fps)
        with workspace(out, job, view.look_config, overwrite) as folder:
            shards = _write_shards(folder, copies, settings, report, executor)
            merged = folder / "merged"
            shutil.rmtree(folder / "cache", ignore_errors=True)
            with exporting(folder / "cache"):
                _merge(shards, merged)
                _write_records(merged, copies, view)
                _read_back(merged, copies, view, fps)
            destination.publish(merged)
    return len(copies)


def check_loadable(out: Path) -> None:
    """Refuses an absolute path `out` from which LeRobot would not load a dataset."""
    problem = f"LeRobot could not load a dataset from {out}, because it reads a path as a pattern"
    syntax = _PATTERN_SYNTAX.search(str(out))
    if syntax:
        raise InputError(f"{problem}. Choose a path without {syntax[0]!r}.")
    if os.path.expandvars(out) != str(out):
        raise InputError(f"{problem}, and fills in environment variables. Choose a path without $.")
    matches = glob.glob(str(out))  # noqa: PTH207, pathlib takes no absolute pattern
    others = sorted(set(matches) - {str(out)})
    if others:
        raise InputError(
            f"{problem}, and this one also matches {others[0]}. Choose a path without * and ?."
        )


def _write_shards(
    folder: Path,
    copies: Sequence[Copy],
    settings: ShardSettings,
    report: Report,
    executor: Executor,
) -> list[Path]:
    """Writes the shards that the folder lacks. Returns all, in order."""
    shards = {}
    for start in range(0, len(copies), EPISODES_PER_SHARD):
        shards[folder / f"shard-{start}"] = copies[start : start + EPISODES_PER_SHARD]
    missing = [shard for shard in shards if not shard.exists()]
    done = len(copies) - sum(len(shards[shard]) for shard in missing)
    report(done, len(copies))

    jobs = ([copy.job() for copy in shards[shard]] for shard in missing)
    results = executor.map(functools.partial(make_shard, settings), jobs)
    for files, shard in zip(results, missing, strict=True):
        keep_shard(files, shard)
        done += len(shards[shard])
        report(done, len(copies))
    return list(shards)


def _merge(shards: list[Path], merged: Path) -> None:
    shutil.rmtree(merged, ignore_errors=True)
    if len(shards) == 1:
        shutil.copytree(shards[0], merged, ignore=shutil.ignore_patterns(HISTOGRAMS))
    else:
        _aggregate(shards, merged)
    write_statistics(merged, histograms_of(shards))


def _aggregate(datasets: list[Path], merged: Path) -> None:
    """LeRobot rewrites all that it has for each dataset that it adds, so many go in groups."""
    from lerobot.datasets.aggregate import aggregate_datasets

    groups = merged.with_name(f"{merged.name}-groups")
    shutil.rmtree(groups, ignore_errors=True)
    if len(datasets) > _MERGED_AT_ONCE:
        size = math.ceil(len(datasets) / _MERGED_AT_ONCE)
        starts = range(0, len(datasets), size)
        for start in starts:
            _aggregate(datasets[start : start + size], groups / str(start))
        datasets = [groups / str(start) for start in starts]
    aggregate_datasets([REPO_ID] * len(datasets), REPO_ID, datasets, merged)
    shutil.rmtree(groups, ignore_errors=True)


def _write_records(root: Path, copies: Sequence[Copy], view: View) -> None:
    with (root / PROVENANCE_FILE).open("w", encoding="utf-8") as file:
        for index, copy in enumerate(copies):
            record = {"episode_index": index, **card.episode_record(copy, view)}
            print(json.dumps(record), file=file)


def _read_back(root: Path, copies: Sequence[Copy], view: View, fps: int) -> None:
    """Compares each episode's last frame. A frame that was lost or misplaced before it shows."""
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    dataset = LeRobotDataset(REPO_ID, root=root, video_backend="pyav", return_uint8=True)
    written = 0
    for summary, look_key in copies:
        frames = Frames(read_episode(summary.path), view, fps, look_key)
        written += len(frames.ticks)
        last_frame = dataset[min(written, len(dataset)) - 1]
        wrong = _differing_keys(last_frame, frames)
        if wrong:
            raise ExportError(
                f"LeRobot reads back another {', '.join(wrong)} than episode {summary.id} has."
            )
    if written != len(dataset):
        raise ExportError(
            f"LeRobot reads back {len(dataset)} frames, where {written} were written."
        )


def _differing_keys(loaded: Mapping[str, object], frames: Frames) -> list[str]:
    """The keys in which a loaded frame is not the last of `frames`."""
    wrong = []
    for key, column in frames.columns.items():
        if not np.array_equal(np.asarray(loaded[key]).ravel(), column.values[-1]):
            wrong.append(key)
    cameras = next(frames.camera_values([frames.ticks[-1]]))
    for key, label in cameras.labels.items():
        if not np.array_equal(np.asarray(loaded[key]), label):
            wrong.append(key)
    for key, image in cameras.images.items():
        decoded = np.moveaxis(np.asarray(loaded[key], float), 0, -1)
        expected = image if image.dtype == np.uint8 else depth_mm(image)
        if np.abs(decoded - expected).mean() > _VIDEO_ERROR:
            wrong.append(key)
    if loaded["task"] != frames.task:
        wrong.append("task")
    return wrong
