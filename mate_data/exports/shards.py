"""A shard is a folder with a few rendered episodes.

Workers write shards side by side, and an interrupted export keeps those that are finished.
"""

import functools
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mate_data.episode.joint_episode import JointEpisode
from mate_data.exports.copies import Copy, CopyJob
from mate_data.exports.frame_format import FrameFormat, FrameSettings
from mate_data.exports.frames import Frames
from mate_data.exports.view import check_rendering
from mate_data.jobs.executor import Executor, Report
from mate_envs.base.errors import InputError

EPISODES_PER_SHARD = 5


def write_shards(
    folder: Path,
    copies: Sequence[Copy],
    format: FrameFormat,
    settings: FrameSettings,
    report: Report,
    executor: Executor,
) -> list[Path]:
    """Writes the shards that a folder lacks.

    Args:
        folder: The export's workspace.
        copies: All its episodes, in order.
        format: Its format.
        settings: Its settings.
        report: Is called with the number of episodes that are done, and the number of all.
        executor: Where the shards are written.

    Returns:
        The folder of each shard, in order.
    """
    shards = {}
    for start in range(0, len(copies), EPISODES_PER_SHARD):
        shards[folder / f"shard-{start}"] = copies[start : start + EPISODES_PER_SHARD]
    missing = [shard for shard in shards if not shard.exists()]
    done = len(copies) - sum(len(shards[shard]) for shard in missing)
    report(done, len(copies))

    jobs = ([copy.job() for copy in shards[shard]] for shard in missing)
    results = executor.map(functools.partial(_make_shard, format, settings), jobs)
    for files, shard in zip(results, missing, strict=True):
        _keep_shard(files, shard)
        done += len(shards[shard])
        report(done, len(copies))
    return list(shards)


def frames_of(episode: JointEpisode, copy: Copy | CopyJob, settings: FrameSettings) -> Frames:
    """Returns one `copy` of `episode` as frames. Refuses it if it does not fit the `settings`."""
    view = replace(settings.view, agent=copy.agent)
    frames = Frames(episode, view, settings.fps, copy.look_key)
    features = frames.features()
    keys = features.keys() | settings.features.keys()
    differing = sorted(key for key in keys if features.get(key) != settings.features.get(key))
    if differing:
        raise InputError(
            f"Episode {episode.id} has other robots, cameras, labels or state entries than the "
            f"first: for {copy.agent}, it differs in {differing[0]}. Choose one task with --task, "
            "or the same cameras for all with --cameras."
        )
    return frames


def _make_shard(
    format: FrameFormat, settings: FrameSettings, jobs: Sequence[CopyJob]
) -> dict[str, bytes]:
    """A worker's job. Returns the content of each of the shard's files, by its path in there."""
    check_rendering(settings.view, settings.rendering)
    episodes = (frames_of(job.file.read(), job, settings) for job in jobs)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "shard")
        format.write_shard(root, episodes, settings)
        files = [path for path in root.rglob("*") if path.is_file()]
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def _keep_shard(files: dict[str, bytes], shard: Path) -> None:
    """The folder `shard` appears only when it is whole."""
    unfinished = shard.with_name("unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    for name, content in files.items():
        path = unfinished / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    unfinished.rename(shard)
