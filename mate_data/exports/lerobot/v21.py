"""LeRobot's format v2.1, which openpi and GR00T read. It has one table and one video per episode.

The installed LeRobot neither writes nor reads it, so this module does both.
"""

import json
import math
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from typing_extensions import override

from mate_data.datasets.tables import INFO, Feature, read_table
from mate_data.eais.stored import add_weights
from mate_data.exports.frame_format import FrameFormat, FrameSettings, LastFrame, Parts
from mate_data.exports.frames import ROBOT_TYPE, Frames
from mate_data.exports.lerobot.files import FILES, PROVENANCE_FILE
from mate_data.exports.lerobot.histograms import counted, histograms_of
from mate_data.exports.lerobot.modality import modality
from mate_data.exports.lerobot.statistics import write_statistics
from mate_data.exports.staging import ExportError
from mate_data.exports.video import PIXEL_FORMAT, VideoFile, image_at
from mate_envs.base.arrays import Array
from mate_envs.envs.view import ALL

VERSION = "v2.1"
#: The files of this many episodes share a folder.
EPISODES_PER_CHUNK = 1000
_DATA_PATH = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
_VIDEO_PATH = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
_EPISODES = "meta/episodes.jsonl"
_TASKS = "meta/tasks.jsonl"
#: In a shard, each episode's folder has its videos and this table.
_SHARD_TABLE = "frames.parquet"
#: The columns that every LeRobot dataset has, with their types.
_INDICES = {
    "timestamp": "float32",
    "frame_index": "int64",
    "episode_index": "int64",
    "index": "int64",
    "task_index": "int64",
}


class LeRobotV21(FrameFormat):
    """Writes and reads that format, which has no depth images."""

    name = f"LeRobot {VERSION}"
    files = FILES
    records_file = PROVENANCE_FILE

    @override
    def write_shard(
        self, folder: Path, episodes: Iterable[Frames], settings: FrameSettings
    ) -> None:
        for number, frames in enumerate(episodes):
            _write_episode(frames, folder, number, settings)

    @override
    def assemble(self, root: Path, parts: Parts, settings: FrameSettings) -> None:
        sources = [path for shard in parts.shards for path in sorted(shard.glob("episode-*"))]
        tasks: dict[str, int] = {}
        episodes = []
        frame_count = 0
        for index, source in enumerate(sources):
            table = read_table(source / _SHARD_TABLE)
            task = table["task"][0].as_py()
            task_index = tasks.setdefault(task, len(tasks))
            table = _numbered(table, settings.fps, index, frame_count, task_index)
            _write_table(table, _new_file(root, _DATA_PATH, index))
            for key in _video_keys(settings):
                shutil.copyfile(source / f"{key}.mp4", _new_file(root, _VIDEO_PATH, index, key))
            episodes.append({"episode_index": index, "tasks": [task], "length": len(table)})
            frame_count += len(table)

        (root / "meta").mkdir()
        _write_json(root / INFO, _info(settings, len(episodes), frame_count, len(tasks)))
        _write_lines(root / _EPISODES, episodes)
        _write_lines(root / _TASKS, [{"task_index": i, "task": task} for task, i in tasks.items()])
        _write_all_statistics(root, parts.shards, len(episodes))
        first = parts.copies[0]
        robots = first.summary.agents if first.agent == ALL else []
        content = modality(settings.features, first.summary.layout, robots)
        _write_json(root / "meta/modality.json", content)
        if parts.eais_steps is not None:
            add_weights(root, parts.eais_steps)

    @override
    def last_frames(self, root: Path, settings: FrameSettings) -> Iterator[LastFrame]:
        tasks = [json.loads(line)["task"] for line in (root / _TASKS).read_bytes().splitlines()]
        for line in (root / _EPISODES).read_bytes().splitlines():
            index = json.loads(line)["episode_index"]
            table = read_table(_file(root, _DATA_PATH, index))
            (frame,) = table[-1:].to_pylist()
            values = {key: np.asarray(value) for key, value in frame.items()}
            for key in _video_keys(settings):
                image = image_at(_file(root, _VIDEO_PATH, index, key), frame["timestamp"])
                if image is None:
                    raise ExportError(f"The video {key} of episode {index} lacks its last frame.")
                values[key] = image
            yield LastFrame(len(table), tasks[frame["task_index"]], values)


def _write_episode(frames: Frames, shard: Path, number: int, settings: FrameSettings) -> None:
    episode = shard / f"episode-{number:06d}"
    episode.mkdir(parents=True)
    columns = defaultdict(list)
    with ExitStack() as on_exit:
        videos = {}
        for key in _video_keys(settings):
            height, width, _ = settings.features[key]["shape"]
            video = VideoFile(episode / f"{key}.mp4", settings.fps, height, width)
            videos[key] = on_exit.enter_context(closing(video))
        for frame, cameras in enumerate(counted(frames, shard, number)):
            for key, image in cameras.images.items():
                videos[key].add(image)
            for key, value in (frames.values(frame) | cameras.labels).items():
                columns[key].append(value)
    table = pa.table({key: _column(values) for key, values in columns.items()})
    _write_table(table, episode / _SHARD_TABLE)


def _video_keys(settings: FrameSettings) -> list[str]:
    return [key for key, feature in settings.features.items() if feature["dtype"] == "video"]


def _column(values: Sequence[Array | str]) -> pa.Array:
    """LeRobot stores a vector of one entry as a plain number."""
    if isinstance(values[0], str):
        return pa.array(values)
    vectors = np.stack(values)
    numbers = pa.array(vectors.ravel())
    size = vectors.shape[1]
    return numbers if size == 1 else pa.FixedSizeListArray.from_arrays(numbers, size)


def _numbered(table: pa.Table, fps: int, episode: int, first_index: int, task: int) -> pa.Table:
    """An episode's table with the `_INDICES`, of which the last stands for its instruction."""
    frames = np.arange(len(table))
    indices = {
        "timestamp": frames / fps,
        "frame_index": frames,
        "episode_index": np.full_like(frames, episode),
        "index": first_index + frames,
        "task_index": np.full_like(frames, task),
    }
    for key, dtype in _INDICES.items():
        table = table.append_column(key, pa.array(indices[key].astype(dtype)))
    return table.drop_columns("task")


def _info(settings: FrameSettings, episodes: int, frames: int, tasks: int) -> dict[str, object]:
    features = dict(settings.features)
    video_keys = _video_keys(settings)
    for key in video_keys:
        height, width, channels = features[key]["shape"]
        video: dict[str, object] = {
            "video.height": height,
            "video.width": width,
            "video.channels": channels,
            "video.codec": "h264",
            "video.pix_fmt": PIXEL_FORMAT,
            "video.is_depth_map": False,
            "video.fps": settings.fps,
            "has_audio": False,
        }
        features[key] = features[key] | {"info": video}
    for key, dtype in _INDICES.items():
        features[key] = Feature(dtype=dtype, shape=(1,), names=None)
    return {
        "codebase_version": VERSION,
        "robot_type": ROBOT_TYPE,
        "total_episodes": episodes,
        "total_frames": frames,
        "total_tasks": tasks,
        "total_videos": episodes * len(video_keys),
        "total_chunks": math.ceil(episodes / EPISODES_PER_CHUNK),
        "chunks_size": EPISODES_PER_CHUNK,
        "fps": settings.fps,
        "splits": {"train": f"0:{episodes}"},
        "data_path": _DATA_PATH,
        "video_path": _VIDEO_PATH if video_keys else None,
        "features": features,
    }


def _write_all_statistics(root: Path, shards: Sequence[Path], episodes: int) -> None:
    by_key = write_statistics(root, histograms_of(shards))
    lines = (
        {"episode_index": index, "stats": {key: each[index] for key, each in by_key.items()}}
        for index in range(episodes)
    )
    _write_lines(root / "meta/episodes_stats.jsonl", lines)


def _file(root: Path, pattern: str, episode: int, video_key: str = "") -> Path:
    chunk = episode // EPISODES_PER_CHUNK
    return root / pattern.format(episode_chunk=chunk, episode_index=episode, video_key=video_key)


def _new_file(root: Path, pattern: str, episode: int, video_key: str = "") -> Path:
    path = _file(root, pattern, episode, video_key)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write_table(table: pa.Table, path: Path) -> None:
    with path.open("wb") as file:
        pq.write_table(table, file)


def _write_json(path: Path, content: Mapping[str, object]) -> None:
    path.write_text(json.dumps(content, indent=4), encoding="utf-8")


def _write_lines(path: Path, lines: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for line in lines:
            print(json.dumps(line, default=np.ndarray.tolist), file=file)
