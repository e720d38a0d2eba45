"""Keeps a value where the robot has it, until a returning operator asks for that value too."""

import math


class Pickup:
    """Like a fader on a mixing desk, which takes effect only once it has met or passed the stored value."""

    def __init__(self, tolerance: float) -> None:
        #: Whether the value is still kept.
        self.waiting = False
        self._tolerance = tolerance
        self._above: bool | None = None
        self._last_goal = math.inf

    def wait(self) -> None:
        """Keep the value from now on."""
        self.waiting = True
        self._above = None

    def goal(self, present: float, wanted: float) -> float:
        """What the value should move towards in this tick."""
        if self.waiting:
            above = wanted > present
            passed = self._above is not None and above != self._above
            self._above = above
            unchanged = (
                abs(wanted - self._last_goal) <= self._tolerance
            )  # a gap cut the way there short
            self.waiting = not (passed or unchanged or abs(wanted - present) <= self._tolerance)
        if self.waiting:
            return present
        self._last_goal = wanted
        return wanted
