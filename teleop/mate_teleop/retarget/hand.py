"""What one controller asks of one hand, across the clutch and across gaps."""

from collections.abc import Callable

import numpy as np
from mink import SO3

from mate_envs.robot import g1
from mate_envs.robot.controller import GRIP_SPEED_PER_S
from mate_envs.robot.gait import towards
from mate_teleop.retarget.poses import Placed, shortened

CATCH_UP_M_S, CATCH_UP_RAD_S = 0.3, 1.2
_LONG_GAP_TICKS = 2 * g1.TICK_HZ
_TAKING_OVER = 0.1


class HandFollower:
    """Poses are from the floor below the pelvis."""

    def __init__(self) -> None:
        self.grip, self._idle_ticks, self._clutched, self._grip_locked = 0.0, 1, False, False
        #: What the clutch has put between the controller and the hand. It stays.
        self._offset: Placed | None = None
        #: What a gap has, as a shift and a rotation vector. It shrinks.
        self._gap = np.zeros((2, 3))

    @property
    def caught_up(self) -> bool:
        return not self._idle_ticks and not self._gap.any()

    def restart(self, grip: float) -> None:
        """The arm has been put elsewhere, or the controller means another place than it did."""
        self.grip, self._idle_ticks = grip, max(1, self._idle_ticks)

    def forget_clutch(self) -> None:
        self._offset, self._clutched = None, False

    def hold(self, clutched: bool = False) -> None:
        self._idle_ticks += 1
        self._clutched |= clutched
        self._grip_locked |= clutched or self._idle_ticks > _LONG_GAP_TICKS

    def follow(self, wanted: Placed, trigger: float, present: Callable[[], Placed]) -> Placed:
        """This tick's target. After a hold, it starts from the ``present`` pose of the hand."""
        if self._clutched:
            now = present()
            self._offset = Placed(now.position - wanted.position, now.rotation @ wanted.rotation.inverse())
        if self._offset:
            wanted = Placed(wanted.position + self._offset.position, self._offset.rotation @ wanted.rotation)
        if self._idle_ticks:
            now = present()
            self._gap[:] = now.position - wanted.position, (now.rotation @ wanted.rotation.inverse()).log()
        self._idle_ticks, self._clutched = 0, False
        # Whoever comes back after a while has let go of the trigger. The hand opens once they have pulled it again.
        self._grip_locked &= trigger < self.grip - _TAKING_OVER
        if not self._grip_locked:
            self.grip = towards(self.grip, trigger, GRIP_SPEED_PER_S * g1.TICK_S)
        if not self._gap.any():
            return wanted
        shift, turn = self._gap
        shift[:], turn[:] = shortened(shift, CATCH_UP_M_S * g1.TICK_S), shortened(turn, CATCH_UP_RAD_S * g1.TICK_S)
        return Placed(wanted.position + shift, SO3.exp(turn) @ wanted.rotation)
