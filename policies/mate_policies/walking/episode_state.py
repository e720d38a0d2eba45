"""The arrays that belong to each robot's present episode."""

import numpy as np

from mate_envs.base.arrays import Array


class EpisodeState:
    """Makes the arrays that are cleared when a robot starts again, and saved for a run to resume.

    Args:
        count: The number of robots.

    Attributes:
        arrays: All arrays made so far. Checkpoints hold them in this order.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self.arrays: list[Array] = []

    def zeros(self, *shape: int) -> Array:
        """Returns a new float32 array of shape (robots, *shape)."""
        values = np.zeros((self._count, *shape), np.float32)
        self.arrays.append(values)
        return values

    def clear(self, robots: Array) -> None:
        """Set all entries of the `robots` with these indices to zero."""
        for values in self.arrays:
            values[robots] = 0
