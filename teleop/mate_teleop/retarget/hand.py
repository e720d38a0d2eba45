"""One hand's target, kept free of jumps across the clutch and gaps in the tracking."""

from collections.abc import Callable

import numpy as np
from mink import SO3

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_teleop.retarget.poses import Pose, shortened

#: How fast a hand glides to its controller after a short gap.
CATCH_UP_M_S = 0.3
CATCH_UP_RAD_S = 1.2


def _offset_between(present: Pose, wanted: Pose) -> Pose:
    return Pose(present.position - wanted.position, present.rotation @ wanted.rotation.inverse())


class HandFollower:
    """Makes one hand follow one controller. Call `follow` or `hold` in each tick.

    Poses are in the base frame.

    Attributes:
        taking_over: Whether the next `follow` goes on from where the hand is.
    """

    def __init__(self) -> None:
        self.taking_over = False
        self._idle_ticks = 1
        self._clutched = False
        # The lasting difference between the controller and the hand.
        self._offset: Pose | None = None
        # The offset as the clutch has left it. Unlike that of a takeover, it outlasts the scene.
        self._clutch_offset: Pose | None = None
        # The difference that a short gap has left. It shrinks in each tick.
        self._gap_shift = np.zeros(3)
        self._gap_rotvec = np.zeros(3)
        self._has_gap = False

    @property
    def idle_ticks(self) -> int:
        """For how long the hand has not followed its controller."""
        return self._idle_ticks

    @property
    def caught_up(self) -> bool:
        """Whether the hand follows its controller, with no gap left to close."""
        return self._idle_ticks == 0 and not self._has_gap

    def restart(self) -> None:
        """The arm has been put elsewhere. Glide from there to the controller."""
        self._offset = self._clutch_offset
        self.taking_over = False
        self._idle_ticks = max(1, self._idle_ticks)

    def realign(self) -> None:
        """Drop every offset, and glide to the controller."""
        self._clutch_offset = None
        self._clutched = False
        self.restart()

    def take_over(self) -> None:
        """Go on from the hand's present pose, wherever the controller is next seen."""
        self.taking_over = True
        self._idle_ticks = max(1, self._idle_ticks)

    def hold(self, clutched: bool = False) -> None:
        """Stay still for a tick, because the controller is `clutched` or else not tracked."""
        self._idle_ticks += 1
        if clutched:
            self._clutched = True

    def follow(self, wanted: Pose, present: Callable[[], Pose]) -> Pose:
        """Follow the controller for a tick.

        Args:
            wanted: The pose that the controller asks for.
            present: Computes the hand's pose. It is needed only after a hold.

        Returns:
            This tick's target for the hand.
        """
        if self._clutched or self.taking_over:
            self._offset = _offset_between(present(), wanted)
        if self._clutched:
            self._clutch_offset = self._offset
        if self._offset is not None:
            position = wanted.position + self._offset.position
            wanted = Pose(position, self._offset.rotation @ wanted.rotation)
        if self._idle_ticks:
            gap = _offset_between(present(), wanted)
            self._set_gap(gap.position, gap.rotation.log())
        self._idle_ticks = 0
        self._clutched = False
        self.taking_over = False
        if not self._has_gap:
            return wanted
        self._set_gap(
            shortened(self._gap_shift, CATCH_UP_M_S * TICK_S),
            shortened(self._gap_rotvec, CATCH_UP_RAD_S * TICK_S),
        )
        return Pose(wanted.position + self._gap_shift, SO3.exp(self._gap_rotvec) @ wanted.rotation)

    def _set_gap(self, shift: Array, rotvec: Array) -> None:
        self._gap_shift = shift
        self._gap_rotvec = rotvec
        self._has_gap = bool(shift.any() or rotvec.any())
