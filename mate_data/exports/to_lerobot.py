"""The LeRobot export, in the format v3.0 or v2.1."""

import glob
import os
import re
from pathlib import Path

from mate_data.eais.stored import check_may_store
from mate_data.exports.frame_export import export_frames
from mate_data.exports.frame_format import FrameFormat
from mate_data.exports.lerobot.v3 import LeRobotV3
from mate_data.exports.lerobot.v21 import LeRobotV21
from mate_data.exports.view import View
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection
from mate_envs.base.errors import InputError, SetupError, unknown
from mate_envs.base.extras import missing_lerobot
from mate_envs.base.files import user_path

#: LeRobot's loader reads a path as a pattern, and finds no files if it has one of these in it.
_PATTERN_SYNTAX = re.compile(r"\[.+\]|\*\*|::|\n")


def export_lerobot(
    store: EpisodeStore,
    out: Path,
    view: View,
    selection: Selection,
    fps: int = 50,
    overwrite: bool = False,
    report: Report = lambda done, total: None,
    executor: Executor = HERE,
    version: str = "v3.0",
    eais_steps: int | None = None,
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
        version: The format: `"v3.0"`, or `"v2.1"` for openpi and GR00T.
        eais_steps: If given, the dataset gets the EAIS weights for a policy that executes this
            many actions of each chunk.

    Returns:
        The number of episodes in the dataset. Each copy counts.
    """
    format = _format(version, view)
    out = user_path(out).resolve()
    check_loadable(out)
    if eais_steps is not None:
        check_may_store(out, eais_steps)
    return export_frames(
        format, store, out, view, selection, fps, overwrite, report, executor, eais_steps
    )


def _format(version: str, view: View) -> FrameFormat:
    number = version.lower().removeprefix("v")
    if number in ("3", "3.0"):
        if advice := missing_lerobot():
            raise SetupError(f"{advice} The older format, --format v2.1, needs no extra.")
        return LeRobotV3()
    if number != "2.1":
        raise unknown("format", version, ["v3.0", "v2.1"])
    if view.depth:
        raise InputError("LeRobot v2.1 has no depth images. Leave out --depth, or export v3.0.")
    return LeRobotV21()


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
