"""The steps that the LeRobot and RLDS exports share, from the selection to the finished folder."""

import itertools
import json
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mate_data.datasets.description import Description
from mate_data.episode.codec import read_episode
from mate_data.episode.lineage import root_of
from mate_data.exports import card
from mate_data.exports.copies import Copy, copies_of
from mate_data.exports.depth import depth_mm
from mate_data.exports.episodes import episodes_to_export
from mate_data.exports.frame_format import FrameFormat, FrameSettings, LastFrame, Parts
from mate_data.exports.frames import Frames
from mate_data.exports.publishing import Destination
from mate_data.exports.shards import frames_of, write_shards
from mate_data.exports.staging import ExportError, fingerprint, reserved, workspace
from mate_data.exports.view import View
from mate_data.jobs.executor import Executor, Report
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection
from mate_envs.sim.task import default_agent

#: The mean error, out of 255, above which a decoded image is not the one that was written.
_IMAGE_ERROR = 12


def export_frames(
    format: FrameFormat,
    store: EpisodeStore,
    out: Path,
    view: View,
    selection: Selection,
    fps: int,
    overwrite: bool,
    report: Report,
    executor: Executor,
    eais_steps: int | None,
) -> int:
    """Writes a dataset. If the export is interrupted, the same call resumes it.

    Args:
        format: The dataset's format.
        store: The episodes.
        out: The dataset's folder, as an absolute path.
        view: Whose observations to take, and which. An empty agent means the task's default one.
        selection: Which episodes to take.
        fps: Frames per second. It must divide 50.
        overwrite: Whether to replace an earlier export in `out`, or an unfinished one that has
            another look.
        report: Is called with the number of episodes that are done, and the number of all.
        executor: Where the shards are written.
        eais_steps: If given, the dataset gets the EAIS weights for this `n_action_steps`.

    Returns:
        The number of episodes in the dataset. Each copy counts.
    """
    episodes = episodes_to_export(store, selection)
    view = replace(view, agent=view.agent or default_agent(read_episode(episodes[0].path).agents))
    copies = copies_of(episodes, view)
    # This checks the options. Wrong ones must not clear the work of an interrupted export.
    settings = _checked_settings(copies, view, fps)
    held_roots = selection.held_out(store)
    held_out = sum(root_of(copy.summary) in held_roots for copy in copies)
    text = card.card(format.files.library, episodes, held_roots, view, fps)
    destination = Destination(out, format.files, text, overwrite)
    with reserved(out):
        destination.check()
        job = fingerprint(episodes, view, fps, format.name)
        with workspace(out, job, view.look_config, overwrite) as folder:
            shards = write_shards(folder, copies, format, settings, report, executor)
            shutil.rmtree(folder / "assembly", ignore_errors=True)
            root = folder / "assembly/dataset"
            root.parent.mkdir()
            format.assemble(root, Parts(shards, copies, held_out, eais_steps), settings)
            _write_records(root / format.records_file, copies, view)
            _read_back(root, copies, format, settings).write(root)
            destination.publish(root)
    return len(copies)


def _checked_settings(copies: Sequence[Copy], view: View, fps: int) -> FrameSettings:
    """Tries each task's robots, so that those that cannot share a dataset are refused at once."""
    first = copies[0]
    first_view = replace(view, agent=first.agent)
    features = Frames(read_episode(first.summary.path), first_view, fps, first.look_key).features()
    settings = FrameSettings(view, fps, features, view.rendering)
    examples: dict[tuple[str, str], Copy] = {}
    for copy in copies:
        examples.setdefault((copy.summary.task, copy.agent), copy)
    for copy in list(examples.values())[1:]:
        frames_of(read_episode(copy.summary.path), copy, settings)
    return settings


def _write_records(path: Path, copies: Sequence[Copy], view: View) -> None:
    with path.open("w", encoding="utf-8") as file:
        for index, copy in enumerate(copies):
            record = {"episode_index": index, **card.episode_record(copy, view)}
            print(json.dumps(record), file=file)


def _read_back(
    root: Path, copies: Sequence[Copy], format: FrameFormat, settings: FrameSettings
) -> Description:
    """Compares each episode's length and last frame. Returns a description of all of them."""
    texts = defaultdict(set)
    for copy, loaded in itertools.zip_longest(copies, format.last_frames(root, settings)):
        if copy is None or loaded is None:
            raise ExportError(f"{format.name} does not read back {len(copies)} episodes.")
        frames = frames_of(read_episode(copy.summary.path), copy, settings)
        wrong = ", ".join(_differences(loaded, frames))
        if wrong:
            raise ExportError(
                f"{format.name} reads back another {wrong} than episode {copy.summary.id} has."
            )
        for key, text in frames.texts.items():
            texts[key].add(text)
    return Description.of_columns(
        settings.features, settings.fps, lambda key: sorted(texts[key] - {""})
    )


def _differences(loaded: LastFrame, frames: Frames) -> list[str]:
    """In what a loaded frame is not the last of `frames`."""
    wrong = []
    if loaded.length != len(frames.ticks):
        wrong.append("length")
    for key, column in frames.columns.items():
        if not np.array_equal(loaded.values[key].ravel(), column.values[-1]):
            wrong.append(key)
    cameras = next(frames.camera_values([frames.ticks[-1]]))
    for key, label in cameras.labels.items():
        if not np.array_equal(loaded.values[key], label):
            wrong.append(key)
    for key, image in cameras.images.items():
        expected = image if image.dtype == np.uint8 else depth_mm(image)
        if np.abs(loaded.values[key].astype(float) - expected).mean() > _IMAGE_ERROR:
            wrong.append(key)
    if loaded.task != frames.task:
        wrong.append("task")
    return wrong
