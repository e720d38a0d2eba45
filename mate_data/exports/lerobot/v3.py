"""LeRobot's format v3.0, written and read by LeRobot itself. Each shard is a whole dataset."""

import math
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from typing_extensions import override

from mate_data.datasets.quantiles import Statistics
from mate_data.datasets.tables import read_table
from mate_data.eais.stored import add_weights
from mate_data.exports.frame_format import FrameFormat, FrameSettings, LastFrame, Parts
from mate_data.exports.frames import Frames
from mate_data.exports.lerobot.files import FILES, PROVENANCE_FILE, REPO_ID
from mate_data.exports.lerobot.histograms import HISTOGRAMS, counted, histograms_of
from mate_data.exports.lerobot.patches import exporting
from mate_data.exports.lerobot.statistics import write_statistics

_MERGED_AT_ONCE = 16
#: LeRobot's delete and split tools write videos with this many ticks per second, and its merge
#: tool joins two videos correctly only if they have the same.
_VIDEO_TICK_HZ = 90_000


class LeRobotV3(FrameFormat):
    """Writes and reads that format. Its methods import LeRobot, which is an extra."""

    name = "LeRobot"
    files = FILES
    records_file = PROVENANCE_FILE

    @override
    def write_shard(
        self, folder: Path, episodes: Iterable[Frames], settings: FrameSettings
    ) -> None:
        from mate_data.exports.lerobot.v3_writer import new_writer

        with exporting(folder.with_name("cache")):
            writer = new_writer(REPO_ID, folder, settings.fps, settings.features)
            try:
                for number, frames in enumerate(episodes):
                    for frame, cameras in enumerate(counted(frames, folder, number)):
                        writer.add_frame(frames.values(frame) | cameras.images | cameras.labels)
                    writer.save_episode()
            finally:
                writer.finalize()
        for video in list(folder.rglob("*.mp4")):
            _set_time_base(video)

    @override
    def assemble(self, root: Path, parts: Parts, settings: FrameSettings) -> None:
        if len(parts.shards) == 1:
            shutil.copytree(parts.shards[0], root, ignore=shutil.ignore_patterns(HISTOGRAMS))
        else:
            with exporting(root.with_name("merging-cache")):
                _merge(parts.shards, root)
        _add_to_episode_tables(root, write_statistics(root, histograms_of(parts.shards)))
        if parts.eais_steps is not None:
            add_weights(root, parts.eais_steps)

    @override
    def last_frames(self, root: Path, settings: FrameSettings) -> Iterator[LastFrame]:
        from lerobot.datasets.lerobot_dataset import LeRobotDataset

        with exporting(root.with_name("reading-cache")):
            dataset = LeRobotDataset(REPO_ID, root=root, video_backend="pyav", return_uint8=True)
            episode_indices = dataset.hf_dataset.data["episode_index"].to_numpy()
        lengths = np.bincount(episode_indices)
        for length, stop in zip(lengths.tolist(), lengths.cumsum().tolist(), strict=True):
            frame = dataset[stop - 1]
            values = {key: np.asarray(frame[key]) for key in settings.features}
            for key in dataset.meta.video_keys:
                values[key] = np.moveaxis(values[key], 0, -1)
            yield LastFrame(length, frame["task"], values)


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


def _merge(datasets: Sequence[Path], merged: Path) -> None:
    """LeRobot rewrites all that it has for each dataset that it adds, so many go in groups."""
    from lerobot.datasets.aggregate import aggregate_datasets

    groups = merged.with_name(f"{merged.name}-groups")
    if len(datasets) > _MERGED_AT_ONCE:
        size = math.ceil(len(datasets) / _MERGED_AT_ONCE)
        starts = range(0, len(datasets), size)
        for start in starts:
            _merge(datasets[start : start + size], groups / str(start))
        datasets = [groups / str(start) for start in starts]
    aggregate_datasets([REPO_ID] * len(datasets), REPO_ID, list(datasets), merged)
    shutil.rmtree(groups, ignore_errors=True)


def _add_to_episode_tables(root: Path, by_episode: Mapping[str, Sequence[Statistics]]) -> None:
    for path in root.glob("meta/episodes/*/*.parquet"):
        table = read_table(path)
        indices = table["episode_index"].to_pylist()
        for key, episodes in by_episode.items():
            for name in episodes[0]:
                values = pa.array([episodes[index][name].tolist() for index in indices])
                table = table.append_column(f"stats/{key}/{name}", values)
        with path.open("wb") as file:
            pq.write_table(table.replace_schema_metadata(), file)
