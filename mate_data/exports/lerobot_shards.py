"""A shard is a LeRobot dataset of a few episodes.

Workers write shards side by side, and an interrupted export keeps those that are finished.
"""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import av
import numpy as np

from mate_data.exports.copies import CopyJob
from mate_data.exports.lerobot_frames import Frames
from mate_data.exports.lerobot_labels import Feature
from mate_data.exports.lerobot_patches import exporting
from mate_data.exports.lerobot_stats import Histograms, histogram
from mate_data.exports.view import View, check_rendering
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

if TYPE_CHECKING:
    from lerobot.datasets.dataset_writer import DatasetWriter

#: LeRobot wants an id, and keeps it nowhere in the dataset.
REPO_ID = "local/mate"
#: The folder of a shard that has the histograms of each episode's images.
HISTOGRAMS = "histograms"
#: LeRobot's delete and split tools write videos with this many ticks per second, and its merge
#: tool joins two videos correctly only if they have the same.
_VIDEO_TICK_HZ = 90_000


@dataclass(frozen=True)
class ShardSettings:
    """What all shards of an export have in common.

    Attributes:
        view: Whose observations are exported, and which.
        fps: Frames per second.
        features: What each frame holds, by key.
        rendering: The kind of image that the machine which began the export renders.
    """

    view: View
    fps: int
    features: dict[str, Feature]
    rendering: str


def make_shard(settings: ShardSettings, episodes: Sequence[CopyJob]) -> dict[str, bytes]:
    """Writes one shard. This is a worker's job, which may run on another machine.

    Args:
        settings: Those of the export.
        episodes: The shard's episodes, in order.

    Returns:
        The content of each of the shard's files, by its path in the shard.
    """
    check_rendering(settings.view, settings.rendering)
    with tempfile.TemporaryDirectory() as folder, exporting(Path(folder, "cache")):
        root = Path(folder, "shard")
        _write(episodes, root, settings)
        files = [path for path in root.rglob("*") if path.is_file()]
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def keep_shard(files: dict[str, bytes], shard: Path) -> None:
    """Writes the `files` of `make_shard` into the folder `shard`, which appears only when whole."""
    unfinished = shard.with_name("unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    for name, content in files.items():
        path = unfinished / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    unfinished.rename(shard)


def histograms_of(shards: Iterable[Path]) -> Iterator[Histograms]:
    """Yields the histograms of each episode's images in the folders `shards`, in order."""
    for shard in shards:
        for path in sorted((shard / HISTOGRAMS).iterdir()):
            with np.load(path) as arrays:
                yield dict(arrays)


def _write(episodes: Sequence[CopyJob], root: Path, settings: ShardSettings) -> None:
    from mate_data.exports.lerobot_writer import new_writer  # it needs the extra `lerobot`

    writer = new_writer(REPO_ID, root, settings.fps, settings.features)
    (root / HISTOGRAMS).mkdir()
    try:
        for number, job in enumerate(episodes):
            histograms = _add_episode(writer, job, settings)
            path = root / HISTOGRAMS / f"{number:06d}.npz"
            np.savez_compressed(path, allow_pickle=False, **histograms)
    finally:
        writer.finalize()
    for video in list(root.rglob("*.mp4")):
        _set_time_base(video)


def _add_episode(writer: "DatasetWriter", job: CopyJob, settings: ShardSettings) -> Histograms:
    episode = job.file.read()
    frames = Frames(episode, settings.view, settings.fps, job.look_key)
    if frames.features() != settings.features:
        raise InputError(
            f"Episode {episode.id} has other robots, cameras, labels or state entries than the "
            "first. Choose one task with --task, or the same cameras for all with --cameras."
        )
    histograms: dict[str, Array] = {}
    for frame, cameras in enumerate(frames.camera_values(frames.ticks.tolist())):
        for key, image in cameras.images.items():
            histograms[key] = histograms.get(key, 0) + histogram(image)
        writer.add_frame({**frames.values(frame), **cameras.images, **cameras.labels})
    writer.save_episode()
    return histograms


def _set_time_base(video: Path) -> None:
    """Rewrites the file's timestamps. Its frames are copied, not encoded again."""
    retimed = video.with_name("retimed.mp4")
    options = {"movflags": "faststart", "video_track_timescale": str(_VIDEO_TICK_HZ)}
    with av.open(str(video)) as source, av.open(str(retimed), "w", options=options) as target:
        stream = target.add_stream_from_template(source.streams.video[0], opaque=True)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    retimed.replace(video)
