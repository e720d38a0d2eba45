"""What one controller asks of one hand, across the clutch and across gaps."""

from collections.abc import Callable

import numpy as np
from mink import SO3

from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.control.gait import towards
from mate_envs.robot.g1 import GRIP_SPEED_PER_S
from mate_teleop.retarget.poses import Placed, shortened

CATCH_UP_M_S, CATCH_UP_RAD_S = 0.3, 1.2
_LONG_GAP_TICKS = 2 * TICK_HZ
#: A trigger that is this near to the grip has taken it over.
GRIP_TOLERANCE = 0.1


def _offset_to(present: Placed, wanted: Placed) -> Placed:
    return Placed(present.position - wanted.position, present.rotation @ wanted.rotation.inverse())


class HandFollower:
    """Poses are from the floor below the pelvis."""

    def __init__(self) -> None:
        self.grip = 0.0
        #: Whether the hand stays closed until its trigger is pulled again.
        self.grip_locked = False
        self._idle_ticks = 1
        self._deaf_ticks = 0
        self._clutched = False
        #: Whether the hand goes on from where it is when it is next followed.
        self.taking_over = False
        #: What lies between the controller and the hand.
        self._offset: Placed | None = None
        #: The offset as the clutch has left it. Unlike that of a takeover, it outlasts the scene.
        self._clutch_offset: Placed | None = None
        #: What a short gap has put between them, as a shift and a rotation vector. It shrinks.
        self._gap = np.zeros((2, 3))

    @property
    def caught_up(self) -> bool:
        return not self._idle_ticks and not self._gap.any()

    def restart(self, grip: float) -> None:
        """The arm has been put elsewhere. It glides from there to the controller."""
        self.grip = grip
        self._offset = self._clutch_offset
        self.taking_over = False
        self._idle_ticks = max(1, self._idle_ticks)

    def realign(self) -> None:
        """Drop every offset, and glide to the controller."""
        self._clutch_offset = None
        self._clutched = False
        self.restart(self.grip)

    def take_over(self, deaf_ticks: int) -> None:
        """Go on from the hand's present pose and grip, wherever the controller is when it is next followed.

        The trigger is ignored for the first ``deaf_ticks`` of that.
        """
        self.taking_over = True
        self.grip_locked = True
        self._deaf_ticks = deaf_ticks
        self._idle_ticks = max(1, self._idle_ticks)

    def hold(self, clutched: bool = False) -> None:
        self._idle_ticks += 1
        self._clutched |= clutched
        self.grip_locked |= clutched or self._idle_ticks > _LONG_GAP_TICKS

    def _follow_trigger(self, trigger: float) -> None:
        if self._deaf_ticks:
            self._deaf_ticks -= 1
            return
        # Whoever comes back has let go of the trigger. The hand opens once they have pulled it again.
        self.grip_locked &= trigger < self.grip - GRIP_TOLERANCE
        if not self.grip_locked:
            self.grip = towards(self.grip, trigger, GRIP_SPEED_PER_S * TICK_S)

    def follow(self, wanted: Placed, trigger: float, present: Callable[[], Placed]) -> Placed:
        """This tick's target. After a hold, it starts from the ``present`` pose of the hand."""
        if self._clutched or self.taking_over:
            self._offset = _offset_to(present(), wanted)
        if self._clutched:
            self._clutch_offset = self._offset
        if self._offset:
            wanted = Placed(
                wanted.position + self._offset.position, self._offset.rotation @ wanted.rotation
            )
        if self._idle_ticks:
            gap = _offset_to(present(), wanted)
            self._gap[:] = gap.position, gap.rotation.log()
        self._idle_ticks = 0
        self._clutched = False
        self.taking_over = False
        self._follow_trigger(trigger)
        if not self._gap.any():
            return wanted
        shift, turn = self._gap
        shift[:], turn[:] = (
            shortened(shift, CATCH_UP_M_S * TICK_S),
            shortened(turn, CATCH_UP_RAD_S * TICK_S),
        )
        return Placed(wanted.position + shift, SO3.exp(turn) @ wanted.rotation)
