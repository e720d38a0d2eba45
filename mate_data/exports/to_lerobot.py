"""The LeRobot (v3.0) export. It is written in shards of a few episodes, so that it resumes, and then merged."""

import functools
import glob
import json
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mate_data.episode.codec import EpisodeFile, Summary, read_episode
from mate_data.exports import card, eais_files, unlisted
from mate_data.exports.lerobot_frames import Frames
from mate_data.exports.lerobot_hooks import exporting
from mate_data.exports.lerobot_shards import (
    HISTOGRAMS,
    REPO_ID,
    histograms_of,
    keep_shard,
    make_shard,
)
from mate_data.exports.lerobot_stats import depth_mm, write_statistics
from mate_data.exports.publishing import Destination, Layout
from mate_data.exports.staging import ExportError, fingerprint, reserved, workspace
from mate_data.exports.view import View
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection, check_one_definition
from mate_envs.base.errors import InputError
from mate_envs.base.extras import require_lerobot
from mate_envs.base.files import user_path
from mate_envs.sim.task import default_agent

__all__ = ["PROVENANCE_FILE", "REPO_ID", "export_lerobot"]

PROVENANCE_FILE = "meta/mate_episodes.jsonl"
EPISODES_PER_SHARD = 5
_VIDEO_ERROR = 12  # the mean error, out of 255, above which a decoded image is not the one written
#: LeRobot's loader reads a path as a pattern, and finds no files if it has one of these in it.
_PATTERN_SYNTAX = re.compile(r"\[.+\]|\*\*|::|\n")


_LAYOUT = Layout(
    library="LeRobot",
    entry="meta/info.json",
    loaded=re.compile(r"(data|meta/episodes)/[^/]+/[^/]+\.parquet"),
    recognise=unlisted.lerobot_export,
    derived=eais_files.unedited_files,
)


def _check_loadable(out: Path) -> None:
    problem = f"LeRobot could not load a dataset from {out}, because it reads a path as a pattern"
    if found := _PATTERN_SYNTAX.search(str(out)):
        raise InputError(f"{problem}. Choose a path without {found[0]!r}.")
    if os.path.expandvars(out) != str(out):
        raise InputError(f"{problem}, and fills in environment variables. Choose a path without $.")
    if others := sorted(set(glob.glob(str(out))) - {str(out)}):  # noqa: PTH207, pathlib takes no absolute pattern
        raise InputError(
            f"{problem}, and this one also matches {others[0]}. Choose a path without * and ?."
        )


def _write_shards(
    folder: Path,
    episodes: Sequence[Summary],
    view: View,
    fps: int,
    report: Report,
    executor: Executor,
) -> list[Path]:
    """Write those that the folder lacks. Returns all, in order."""
    features = Frames(read_episode(episodes[0].path), view, fps).features()
    starts = range(0, len(episodes), EPISODES_PER_SHARD)
    shards = {
        folder / f"shard-{start}": episodes[start : start + EPISODES_PER_SHARD] for start in starts
    }
    missing = [shard for shard in shards if not shard.exists()]
    jobs = ([EpisodeFile.at(summary.path) for summary in shards[shard]] for shard in missing)
    done = len(episodes) - sum(len(shards[shard]) for shard in missing)
    report(done, len(episodes))
    work = functools.partial(make_shard, view, fps, features, view.rendering)
    for files, shard in zip(executor.map(work, jobs), missing, strict=True):
        keep_shard(files, shard)
        done += len(shards[shard])
        report(done, len(episodes))
    return list(shards)


def _merge(shards: list[Path], merged: Path) -> None:
    from lerobot.datasets.aggregate import aggregate_datasets

    shutil.rmtree(merged, ignore_errors=True)
    if len(shards) == 1:
        shutil.copytree(shards[0], merged, ignore=shutil.ignore_patterns(HISTOGRAMS))
    else:
        aggregate_datasets([REPO_ID] * len(shards), REPO_ID, shards, merged)
    write_statistics(merged, histograms_of(shards))


def _write_records(root: Path, episodes: Sequence[Summary], view: View) -> None:
    with (root / PROVENANCE_FILE).open("w", encoding="utf-8") as file:
        for index, summary in enumerate(episodes):
            print(
                json.dumps({"episode_index": index, **card.episode_record(summary, view)}),
                file=file,
            )


def _read_back(root: Path, episodes: Sequence[Summary], view: View, fps: int) -> None:
    """Compare the last frame of every episode, images included. A frame lost or misplaced before it would show."""
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    dataset = LeRobotDataset(REPO_ID, root=root, video_backend="pyav", return_uint8=True)
    end = 0
    for summary in episodes:
        frames = Frames(read_episode(summary.path), view, fps)
        end += len(frames.rows)
        item = dataset[min(end, len(dataset)) - 1]
        wrong = [
            key
            for key, (rows, _) in frames.columns.items()
            if not np.array_equal(np.ravel(item[key]), rows[-1])
        ]
        for key, image in next(frames.images([frames.rows[-1]])).items():
            loaded = np.moveaxis(np.asarray(item[key], float), 0, -1)
            written = image if image.dtype == np.uint8 else depth_mm(image)
            if np.abs(loaded - written).mean() > _VIDEO_ERROR:
                wrong.append(key)
        if wrong or item["task"] != frames.task:
            raise ExportError(
                f"LeRobot reads back another {', '.join(wrong) or 'task'} than episode {summary.id} has."
            )
    if end != len(dataset):
        raise ExportError(f"LeRobot reads back {len(dataset)} frames, where {end} were written.")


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
    out = user_path(out).resolve()
    _check_loadable(out)
    episodes = selection.of(store)
    check_one_definition(episodes)
    first = read_episode(episodes[0].path)
    view = replace(view, agent=view.agent or default_agent(first.agents))
    Frames(
        first, view, fps
    ).features()  # wrong options must not clear the work of an interrupted export
    text = card.card(_LAYOUT.library, episodes, selection.held_out(store), view, fps)
    destination = Destination(out, _LAYOUT, text, overwrite)
    with reserved(out):
        destination.check()
        with workspace(out, fingerprint(episodes, view, fps)) as folder:
            shards = _write_shards(folder, episodes, view, fps, report, executor)
            merged = folder / "merged"
            shutil.rmtree(folder / "cache", ignore_errors=True)
            with exporting(folder / "cache"):
                _merge(shards, merged)
                _write_records(merged, episodes, view)
                _read_back(merged, episodes, view, fps)
            destination.publish(merged)
    return len(episodes)
