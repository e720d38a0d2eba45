"""Draws training windows by their weights."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mate_envs.base.arrays import Array


class WeightedSampler:
    """Takes over from LeRobot's sampler: the same frames and epochs, but drawn with replacement.

    The draws follow from the seed and the epoch alone, so every rank makes the same ones and a run resumes exactly.
    """

    def __init__(self, frames: Array, weights: Array, seed: int) -> None:
        self._frames, self._chances, self._seed = frames, weights / weights.sum(), seed
        self._epoch = self._start = 0

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self._seed, self._epoch])
        draws = rng.choice(self._frames, len(self), p=self._chances)[self._start :]
        self._epoch, self._start = self._epoch + 1, 0
        return iter(draws.tolist())

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def state_dict(self) -> dict[str, int]:
        return {"epoch": self._epoch, "start_index": self._start}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._epoch, self._start = state["epoch"], state["start_index"]
