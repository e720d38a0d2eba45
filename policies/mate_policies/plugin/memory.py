"""A dataset that is held in memory and read by the batch.

On a CPU, LeRobot's reader would take longer than the training.
"""

import math
from collections import defaultdict
from pathlib import Path

import av
import numpy as np
import psutil
import torch
from av.video.reformatter import VideoReformatter
from lerobot.datasets import LeRobotDataset
from torch import Tensor

from mate_data.datasets.tables import ACTION, as_array
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

#: A tensor for each key, and under `task` each sample's instruction.
Batch = dict[str, Tensor | list[str]]

#: The largest share of the free memory that the images may take.
_MAX_MEMORY_SHARE = 0.8


def obstacle(dataset: LeRobotDataset) -> str:
    """Returns why `dataset` cannot be held in memory, or `""` if it can."""
    meta = dataset.meta
    has_transforms = dataset.image_transforms is not None
    if meta.image_keys or meta.depth_keys or meta.has_language_columns or has_transforms:
        return "it has depth, images outside videos, language columns or image transforms"
    frame_bytes = sum(math.prod(meta.features[key]["shape"]) for key in meta.video_keys)
    size = len(dataset) * frame_bytes
    if size >= _MAX_MEMORY_SHARE * psutil.virtual_memory().available:
        return f"its images take {size / 1e9:.1f} GB"
    return ""


class InMemory:
    """Gives what a policy reads of a dataset, in the same batches as LeRobot's reader.

    Give it to a `DataLoader` with `collate_fn=already_collated`.

    Args:
        dataset: One that has no `obstacle`.
    """

    def __init__(self, dataset: LeRobotDataset) -> None:
        meta = dataset.meta
        self._columns = _read_numbers(dataset)
        episode_of_frame = self._columns["episode_index"].numpy()
        for key in meta.video_keys:
            self._columns[key] = _decode_camera(dataset, key, episode_of_frame)
        self._cameras = set(meta.video_keys)
        self._tasks = {number: text for text, number in meta.tasks["task_index"].items()}

        # For each frame, the first and the last frame of its episode, of shape (frames, 1).
        _, starts, episodes, lengths = np.unique(
            episode_of_frame, return_index=True, return_inverse=True, return_counts=True
        )
        ends = starts + lengths - 1
        self._first = torch.tensor(starts[episodes, None])
        self._last = torch.tensor(ends[episodes, None])

        # For each key of which the policy reads a window, that window's frames relative to now.
        self._offsets = {
            key: torch.tensor([round(time * meta.fps) for time in times])
            for key, times in (dataset.delta_timestamps or {}).items()
        }

    def __len__(self) -> int:
        return len(self._first)

    def __getitems__(self, indices: list[int]) -> Batch:
        frames = torch.tensor(indices)
        batch: Batch = {}
        for key, values in self._columns.items():
            if key not in self._offsets:
                batch[key] = values[frames]
        for key, offsets in self._offsets.items():
            wanted = frames[:, None] + offsets
            within_episode = wanted.clamp(self._first[frames], self._last[frames])
            window = self._columns[key][within_episode]
            batch[f"{key}_is_pad"] = within_episode != wanted
            batch[key] = window.squeeze(1) if key in self._cameras else window
        task_numbers = self._columns["task_index"][frames].tolist()
        batch["task"] = [self._tasks[number] for number in task_numbers]
        return batch


def already_collated(batch: Batch) -> Batch:
    """Returns `batch` as it is. A `DataLoader` would otherwise take it for a list of samples."""
    return batch


def _read_numbers(dataset: LeRobotDataset) -> dict[str, Tensor]:
    """The columns that training reads, but for videos."""
    table = dataset.hf_dataset.data.table
    columns = {}
    for key, feature in dataset.meta.features.items():
        is_read = key.startswith(("observation", ACTION, "next.")) or key.endswith("index")
        shape = tuple(feature["shape"])
        if not is_read or not shape or key in dataset.meta.video_keys:
            continue
        if shape == (1,):  # LeRobot gives these as single numbers
            shape = ()
        columns[key] = torch.tensor(as_array(table[key])).reshape(-1, *shape)
    return columns


def _frames_by_video(
    dataset: LeRobotDataset, key: str, episode_of_frame: Array
) -> dict[Path, dict[int, int]]:
    """For each video of a camera: by a frame's number in the video, its place in the dataset."""
    meta = dataset.meta
    by_video: dict[Path, dict[int, int]] = defaultdict(dict)
    episodes, starts, lengths = np.unique(episode_of_frame, return_index=True, return_counts=True)
    for episode, start, length in zip(episodes.tolist(), starts, lengths, strict=True):
        video = dataset.root / meta.get_video_file_path(episode, key)
        start_in_video = round(meta.episodes[episode][f"videos/{key}/from_timestamp"] * meta.fps)
        for step in range(length):
            by_video[video][start_in_video + step] = start + step
    return by_video


def _decode_camera(dataset: LeRobotDataset, key: str, episode_of_frame: Array) -> Tensor:
    """All frames of a camera, as uint8 (frames, 3, height, width), in one pass over each video."""
    images: Array | None = None
    for path, wanted in _frames_by_video(dataset, key, episode_of_frame).items():
        with av.open(path) as video:
            converter = VideoReformatter()
            for frame in video.decode(video=0):
                place = wanted.pop(round(frame.time * dataset.meta.fps), None)
                if place is None:
                    continue
                if images is None:
                    shape = (len(episode_of_frame), frame.height, frame.width, 3)
                    images = np.empty(shape, np.uint8)
                images[place] = converter.reformat(frame, format="rgb24").to_ndarray()
        if wanted:
            raise InputError(f"{path} lacks {len(wanted)} of its frames.")
    return torch.from_numpy(images).permute(0, 3, 1, 2)
