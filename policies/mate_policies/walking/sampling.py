"""Random numbers and random timers for many robots at once."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S

_Shape = int | tuple[int, ...]
_ERRATIC_SHARE_OF_TIME = 0.35


class Sampler:
    """Samples arrays.

    Args:
        rng: The source of randomness.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def uniform(self, low: Array | float, high: Array | float, shape: _Shape) -> Array:
        """Returns an array of this `shape` with numbers between `low` and `high`."""
        return low + (high - low) * self.rng.random(shape, np.float32)

    def chance(self, probability: Array | float, shape: _Shape) -> Array:
        """Returns an array of this `shape` whose entries are true with this `probability`."""
        return self.uniform(0, 1, shape) < probability

    def count_down(
        self, timers: Array, shortest_s: float, longest_s: float, erratic: Array
    ) -> Array:
        """Count some timers down by one tick, and restart those that have run out.

        Args:
            timers: The seconds that are left. They are changed in place.
            shortest_s: The shortest time for which a timer is set.
            longest_s: The longest such time.
            erratic: Which timers belong to erratic robots. These are set for a third as long.

        Returns:
            The indices of the timers that had run out.
        """
        timers -= TICK_S
        ended = np.flatnonzero(timers <= 0)
        durations = self.uniform(shortest_s, longest_s, len(ended))
        timers[ended] = durations * np.where(erratic[ended], _ERRATIC_SHARE_OF_TIME, 1)
        return ended
