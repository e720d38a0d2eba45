"""Helpers for arrays with one row per robot."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S


class Memory:
    """Hands out all that must be cleared when a robot starts again, and saved for a run to resume."""

    def __init__(self, count: int) -> None:
        self.count, self.arrays = count, list[Array]()

    def zeros(self, *shape: int) -> Array:
        self.arrays.append(np.zeros((self.count, *shape), np.float32))
        return self.arrays[-1]

    def clear(self, rows: Array) -> None:
        for values in self.arrays:
            values[rows] = 0


class Dice:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def __call__(self, low: Array | float, high: Array | float, *shape: int) -> Array:
        return low + (high - low) * self.rng.random(shape, np.float32)

    def chance(self, probability: Array | float, *shape: int) -> Array:
        return self(0, 1, *shape) < probability

    def due(self, timers: Array, shortest_s: float, longest_s: float, wild: Array) -> Array:
        """Count the timers down by a tick, and set again those that have run out. Returns which those are."""
        timers -= TICK_S
        ended = np.flatnonzero(timers <= 0)
        timers[ended] = self(shortest_s, longest_s, len(ended)) * np.where(wild[ended], 0.35, 1)
        return ended


def squared(vectors: Array) -> Array:
    """The squared lengths along the last axis."""
    return np.einsum("...i,...i->...", vectors, vectors)


def turned(vectors: Array, yaw: Array) -> Array:
    """Vectors of shape (robots, ..., 3), each turned about the vertical by its robot's angle."""
    cos, sin = (each(yaw).reshape(-1, *[1] * (vectors.ndim - 2)) for each in (np.cos, np.sin))
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.stack([cos * x - sin * y, sin * x + cos * y, z], -1)
