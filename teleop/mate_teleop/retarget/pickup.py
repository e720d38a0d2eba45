"""Soft takeover: a value stays where the robot has it until the operator asks for it too."""

import math


class Pickup:
    """Like a fader on a mixing desk, which takes effect once it has met or passed the stored value.

    Args:
        tolerance: How near the operator must come to the value, in its unit.

    Attributes:
        waiting: Whether the value is still held.
    """

    def __init__(self, tolerance: float) -> None:
        self.waiting = False
        self._tolerance = tolerance
        self._was_above: bool | None = None
        self._last_goal = math.inf

    def wait(self) -> None:
        """Hold the value until the operator matches it."""
        self.waiting = True
        self._was_above = None

    def goal(self, present: float, wanted: float) -> float:
        """Decide what the value moves towards in this tick.

        Args:
            present: The robot's value.
            wanted: The value that the operator asks for.

        Returns:
            `present` while the value is held, and `wanted` afterwards.
        """
        if self.waiting:
            is_above = wanted > present
            passed = self._was_above is not None and is_above != self._was_above
            self._was_above = is_above
            met = abs(wanted - present) <= self._tolerance
            # A gap in the tracking may have stopped the robot on its way to this same goal.
            unchanged = abs(wanted - self._last_goal) <= self._tolerance
            self.waiting = not (passed or met or unchanged)
        if self.waiting:
            return present
        self._last_goal = wanted
        return wanted
