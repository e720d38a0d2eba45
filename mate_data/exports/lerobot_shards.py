"""A shard is a LeRobot dataset of a few episodes. Workers write shards, and an interrupted export keeps them."""

import copy
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from mate_data.episode.codec import EpisodeFile
from mate_data.exports.lerobot_frames import Frames
from mate_data.exports.lerobot_hooks import exporting
from mate_data.exports.lerobot_stats import Histograms, histogram
from mate_data.exports.view import View, check_rendering
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

REPO_ID = "local/mate"  # LeRobot wants one, and keeps it nowhere in the dataset
HISTOGRAMS = "histograms"
# With B-frames, LeRobot cannot join a video of a frame or two to a longer one. Without `cpu-independent`, x264's
# AVX-512 code encodes the same images differently, by what the process's memory held before.
_RGB_OPTIONS = {"x264-params": "bframes=0:cpu-independent=1"}
_DEPTH_OPTIONS = {"x265-params": "bframes=0:lossless=1:log-level=error"}
#: LeRobot's delete and split tools write videos with this many ticks per second, and its merge
#: tool joins two videos correctly only if they have the same.
_VIDEO_TICK_HZ = 90_000


def _new_dataset(root: Path, fps: int, features: dict[str, Any]) -> Any:
    from lerobot.configs.video import DepthEncoderConfig, RGBEncoderConfig
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    dataset = LeRobotDataset.create(
        REPO_ID,
        fps,
        copy.deepcopy(features),
        root=root,
        robot_type="unitree_g1_dex3",
        rgb_encoder=RGBEncoderConfig(
            vcodec="h264", crf=20, preset="veryfast", extra_options=_RGB_OPTIONS
        ),
        depth_encoder=DepthEncoderConfig(extra_options=_DEPTH_OPTIONS),
        streaming_encoding=True,
        encoder_drop_on_full=False,
    )
    save_episode = dataset.meta.save_episode

    def save_without_statistics(
        index: int, length: int, tasks: list[str], _: object, metadata: object
    ) -> None:
        """The merged dataset gets ours. LeRobot's cannot be saved for an episode of a single frame."""
        save_episode(index, length, tasks, {}, metadata)

    dataset.meta.save_episode = save_without_statistics
    return dataset


def _add_episode(dataset: Any, frames: Frames) -> Histograms:
    histograms: dict[str, Array] = {}
    for frame in frames:
        for key in dataset.meta.video_keys:
            histograms[key] = histograms.get(key, 0) + histogram(frame[key])
        dataset.add_frame(frame)
    dataset.save_episode()
    return histograms


def _set_time_base(video: Path) -> None:
    """Rewrite the file's timestamps. Its frames are copied, not encoded again."""
    import av

    retimed = video.with_name("retimed.mp4")
    options = {"movflags": "faststart", "video_track_timescale": str(_VIDEO_TICK_HZ)}
    with av.open(str(video)) as source, av.open(str(retimed), "w", options=options) as target:
        stream = target.add_stream_from_template(source.streams.video[0], opaque=True)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    retimed.replace(video)


def _write(
    episodes: Sequence[EpisodeFile], root: Path, view: View, fps: int, features: dict[str, Any]
) -> None:
    dataset = _new_dataset(root, fps, features)
    (root / HISTOGRAMS).mkdir()
    with ExitStack() as exits:
        exits.callback(dataset.finalize)
        for number, episode in enumerate(map(EpisodeFile.read, episodes)):
            frames = Frames(episode, view, fps)
            if frames.features() != features:
                raise InputError(
                    f"Episode {episode.id} has other robots, cameras or state entries than the first. "
                    "Choose one task with --task, or the same cameras for all with --cameras."
                )
            histograms = _add_episode(dataset, frames)
            np.savez_compressed(
                root / HISTOGRAMS / f"{number:06d}.npz", allow_pickle=False, **histograms
            )
    for video in list(root.rglob("*.mp4")):
        _set_time_base(video)


def make_shard(
    view: View, fps: int, features: dict[str, Any], rendering: str, episodes: Sequence[EpisodeFile]
) -> dict[str, bytes]:
    """A worker's job. Returns the shard's files by path."""
    check_rendering(view, rendering)
    with tempfile.TemporaryDirectory() as folder, exporting(Path(folder, "cache")):
        root = Path(folder, "shard")
        _write(episodes, root, view, fps, features)
        return {
            path.relative_to(root).as_posix(): path.read_bytes()
            for path in root.rglob("*")
            if path.is_file()
        }


def keep_shard(files: dict[str, bytes], shard: Path) -> None:
    """Write the files into the folder ``shard``, which appears only when it is whole."""
    unfinished = shard.with_name("unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    for name, content in files.items():
        (unfinished / name).parent.mkdir(parents=True, exist_ok=True)
        (unfinished / name).write_bytes(content)
    unfinished.rename(shard)


def histograms_of(shards: Iterable[Path]) -> Iterator[Histograms]:
    """Those of each episode's images, in order."""
    for shard in shards:
        for path in sorted((shard / HISTOGRAMS).iterdir()):
            with np.load(path) as arrays:
                yield dict(arrays)
