"""The RLDS export, for OpenVLA-OFT and all else that reads with `tensorflow_datasets`."""

from pathlib import Path

from mate_data.eais.weights import check_action_steps
from mate_data.exports.frame_export import export_frames
from mate_data.exports.rlds.format import Rlds
from mate_data.exports.view import View
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection
from mate_envs.base.files import user_path


def export_rlds(
    store: EpisodeStore,
    out: Path,
    view: View,
    selection: Selection,
    fps: int = 50,
    overwrite: bool = False,
    report: Report = lambda done, total: None,
    executor: Executor = HERE,
    eais_steps: int | None = None,
) -> int:
    """Writes an RLDS dataset. If the export is interrupted, the same call resumes it.

    Args:
        store: The episodes.
        out: The dataset's folder.
        view: Whose observations to take, and which. An empty agent means the task's default one.
        selection: Which episodes to take. Those that it holds out become the split `val`.
        fps: Steps per second. It must divide 50.
        overwrite: Whether to replace an earlier export in `out`, or an unfinished one that has
            another look.
        report: Is called with the number of episodes that are done, and the number of all.
        executor: Where the episodes are rendered.
        eais_steps: If given, each step gets its EAIS weight for a policy that executes this many
            actions of each chunk.

    Returns:
        The number of episodes in the dataset. Each copy counts.
    """
    if eais_steps is not None:
        check_action_steps(eais_steps)
    out = user_path(out).resolve()
    return export_frames(
        Rlds(), store, out, view, selection, fps, overwrite, report, executor, eais_steps
    )
