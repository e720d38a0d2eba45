"""One hand's target and grip, kept free of jumps across the clutch and gaps in the tracking."""

from collections.abc import Callable

import numpy as np
from mink import SO3

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.control.gait import towards
from mate_envs.robot.g1 import GRIP_SPEED_PER_S
from mate_teleop.retarget.poses import Pose, shortened

#: How fast a hand glides to its controller after a short gap.
CATCH_UP_M_S = 0.3
CATCH_UP_RAD_S = 1.2
#: A trigger that is this near to the grip has taken it over.
GRIP_TOLERANCE = 0.1
_LONG_GAP_TICKS = 2 * TICK_HZ


def _offset_between(present: Pose, wanted: Pose) -> Pose:
    return Pose(present.position - wanted.position, present.rotation @ wanted.rotation.inverse())


class HandFollower:
    """Makes one hand follow one controller. Call `follow` or `hold` in each tick.

    Poses are in the base frame.

    Attributes:
        grip: The command, from 0 (open) to 1 (closed).
        grip_locked: Whether the hand stays closed until its trigger is pulled again.
        taking_over: Whether the next `follow` goes on from where the hand is.
    """

    def __init__(self) -> None:
        self.grip = 0.0
        self.grip_locked = False
        self.taking_over = False
        self._idle_ticks = 1
        self._ignore_trigger_ticks = 0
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
    def caught_up(self) -> bool:
        """Whether the hand follows its controller, with no gap left to close."""
        return self._idle_ticks == 0 and not self._has_gap

    def restart(self, grip: float) -> None:
        """The arm has been put elsewhere, with this `grip`. Glide from there to the controller."""
        self.grip = grip
        self._offset = self._clutch_offset
        self.taking_over = False
        self._idle_ticks = max(1, self._idle_ticks)

    def realign(self) -> None:
        """Drop every offset, and glide to the controller."""
        self._clutch_offset = None
        self._clutched = False
        self.restart(self.grip)

    def take_over(self, ignore_trigger_ticks: int) -> None:
        """Go on from the hand's present pose and grip, wherever the controller is next seen.

        Args:
            ignore_trigger_ticks: For how many calls of `follow` the trigger has no effect.
        """
        self.taking_over = True
        self.grip_locked = True
        self._ignore_trigger_ticks = ignore_trigger_ticks
        self._idle_ticks = max(1, self._idle_ticks)

    def hold(self, clutched: bool = False) -> None:
        """Stay still for a tick, because the controller is `clutched` or else not tracked."""
        self._idle_ticks += 1
        if clutched:
            self._clutched = True
        if clutched or self._idle_ticks > _LONG_GAP_TICKS:
            self.grip_locked = True

    def follow(self, wanted: Pose, trigger: float, present: Callable[[], Pose]) -> Pose:
        """Follow the controller for a tick.

        Args:
            wanted: The pose that the controller asks for.
            trigger: The trigger, from 0 to 1.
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
        self._follow_trigger(trigger)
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

    def _follow_trigger(self, trigger: float) -> None:
        if self._ignore_trigger_ticks:
            self._ignore_trigger_ticks -= 1
            return
        # An operator who comes back has let go of the trigger, and must not drop what is held.
        if trigger >= self.grip - GRIP_TOLERANCE:
            self.grip_locked = False
        if not self.grip_locked:
            self.grip = towards(self.grip, trigger, GRIP_SPEED_PER_S * TICK_S)
