"""A dataset held in memory and read by the batch. On a CPU, LeRobot's reader would take longer than the training."""

from collections import defaultdict
from typing import Any

import av
import numpy as np
import psutil
import torch
from av.video.reformatter import VideoReformatter
from torch import Tensor

from mate_envs.base.errors import InputError
from mate_policies.tables import ACTION, as_array

_MOST_OF_FREE_MEMORY = 0.8


def obstacle(dataset: Any) -> str:
    """Why the dataset cannot be held in memory, or ``""``."""
    meta = dataset.meta
    if (
        meta.image_keys
        or meta.depth_keys
        or meta.has_language_columns
        or dataset.image_transforms is not None
    ):
        return "it has depth, images outside videos, language columns or image transforms"
    size = len(dataset) * sum(int(np.prod(meta.features[key]["shape"])) for key in meta.video_keys)
    fits = size < _MOST_OF_FREE_MEMORY * psutil.virtual_memory().available
    return "" if fits else f"its images take {size / 1e9:.1f} GB"


def _decoded(dataset: Any, key: str, episodes: np.ndarray) -> Tensor:
    """Every frame of one camera, from a single pass over each video."""
    meta, rows_by_file = dataset.meta, defaultdict[str, dict[int, int]](dict)
    for episode, start, count in zip(
        *np.unique(episodes, return_index=True, return_counts=True), strict=True
    ):
        first = round(meta.episodes[int(episode)][f"videos/{key}/from_timestamp"] * meta.fps)
        rows_by_file[meta.get_video_file_path(int(episode), key)] |= {
            first + k: start + k for k in range(count)
        }
    images: np.ndarray | None = None
    for name, rows in rows_by_file.items():
        with av.open(dataset.root / name) as video:
            converter = VideoReformatter()
            for frame in video.decode(video=0):
                if (row := rows.pop(round(frame.time * meta.fps), None)) is not None:
                    images = (
                        np.empty((len(episodes), frame.height, frame.width, 3), np.uint8)
                        if images is None
                        else images
                    )
                    images[row] = converter.reformat(frame, format="rgb24").to_ndarray()
        if rows:
            raise InputError(f"{dataset.root / name} lacks {len(rows)} of its frames.")
    return torch.from_numpy(images).permute(0, 3, 1, 2)


class InMemory:
    """Gives what a policy reads of ``dataset``, as whole batches. Use it with ``collate_fn=as_it_is``."""

    def __init__(self, dataset: Any) -> None:
        meta, table = dataset.meta, dataset.hf_dataset.data.table
        read = [
            key
            for key in meta.features
            if key.startswith(("observation", ACTION, "next.")) or key.endswith("index")
        ]
        self._columns = {
            key: torch.tensor(as_array(table[key])).reshape(-1, *(() if shape == (1,) else shape))
            for key in read
            if key not in meta.video_keys and (shape := tuple(meta.features[key]["shape"]))
        }
        episodes = self._columns["episode_index"].numpy()
        self._columns |= {key: _decoded(dataset, key, episodes) for key in meta.video_keys}
        _, starts, places, counts = np.unique(
            episodes, return_index=True, return_inverse=True, return_counts=True
        )
        self._first, self._last = (
            torch.tensor(rows[places, None]) for rows in (starts, starts + counts - 1)
        )
        self._offsets = {
            key: torch.tensor([round(time * meta.fps) for time in times])
            for key, times in (dataset.delta_timestamps or {}).items()
        }
        self._tasks = {number: text for text, number in meta.tasks["task_index"].items()}
        self._cameras = set(meta.video_keys)

    def __len__(self) -> int:
        return len(self._first)

    def __getitems__(self, indices: list[int]) -> dict[str, Any]:
        rows = torch.tensor(indices)
        batch: dict[str, Any] = {
            key: values[rows] for key, values in self._columns.items() if key not in self._offsets
        }
        for key, offsets in self._offsets.items():
            wanted = rows[:, None] + offsets
            taken = wanted.clamp(self._first[rows], self._last[rows])
            batch[f"{key}_is_pad"], values = taken != wanted, self._columns[key][taken]
            batch[key] = values.squeeze(1) if key in self._cameras else values
        return batch | {"task": [self._tasks[number] for number in batch["task_index"].tolist()]}


def as_it_is(batch: dict[str, Any]) -> dict[str, Any]:
    return batch
