"""The sticks and the buttons of an operator who holds no controller.

A hand that shows the sign of `Skeleton.shows_sign` stops driving its arm, and steers the robot. If
it then rolls over, it opens a menu of the buttons. The sign with both hands is the clutch.
"""

import math
from enum import StrEnum
from typing import NamedTuple

from mink import SO3

from mate_envs.base.arrays import Array
from mate_teleop.retarget.poses import Pose, shortened
from mate_teleop.retarget.skeleton import Skeleton

#: For how long the sign, or a choice in the menu, must be held.
DWELL_TICKS = 20
#: A hand is a stick that is fully deflected after `STEERING_SLACK_M + STEERING_RANGE_M`.
STEERING_SLACK_M = 0.02
STEERING_RANGE_M = 0.15
#: The same for turning.
TURNING_SLACK_RAD = 0.2
TURNING_RANGE_RAD = 0.6
#: The sign outlasts a flicker of the tracking that is no longer than this.
_GRACE_TICKS = 10
_LOWERING_FROM_M = 0.1
_MAX_STEERING_ROLL_RAD = 0.5
_MENU_ROLL_RAD = 1.2
_CHOICE_FROM_M = 0.1
# Along x (ahead), y (left) and z (up), the button of the positive and of the negative direction.
_MENU = (("y", "restore"), ("b", "a"), ("x", "discard"))


class Sticks(NamedTuple):
    """What the sticks ask for, each from -1 to 1."""

    forward: float = 0.0
    leftward: float = 0.0
    turn_left: float = 0.0
    down: float = 0.0


class SignUse(StrEnum):
    """What an operator's signs do."""

    STEERING = "steering"
    MENU = "menu"
    CLUTCH = "clutch"


class Sign:
    """Decides whether one hand shows the sign. Call `update` in each tick."""

    def __init__(self) -> None:
        self._shown_ticks = 0
        self._missing_ticks = 0

    @property
    def active(self) -> bool:
        """Whether the sign has been held for long enough, and has not ended."""
        return self._shown_ticks >= DWELL_TICKS

    @property
    def visible(self) -> bool:
        """Whether it is active, and was seen in this tick."""
        return self.active and self._missing_ticks == 0

    def update(self, skeleton: Skeleton | None) -> None:
        """Take the hand's `skeleton`, which is None unless a bare hand is tracked."""
        if skeleton is not None and skeleton.shows_sign(self.active):
            self._shown_ticks += 1
            self._missing_ticks = 0
            return
        self._missing_ticks += 1
        if not self.active or self._missing_ticks > _GRACE_TICKS:
            self._shown_ticks = 0


def _deflection(value: float, slack: float, span: float) -> float:
    return math.copysign(min(1.0, max(0.0, abs(value) - slack) / span), value)


class Joystick:
    """One use of the sign, from its start to its end. Poses are the hand's, in the operator's axes.

    Args:
        centre: The pose in which the sign began.

    Attributes:
        use: Steering, until the hand has opened the menu.
        button: The button that the menu holds down, by its name in the protocol, or None.
    """

    def __init__(self, centre: Pose) -> None:
        self.use = SignUse.STEERING
        self.button: str | None = None
        self._centre = centre
        self._choice: str | None = None
        self._choice_ticks = 0

    def update(self, hand: Pose) -> Sticks:
        """Take this tick's pose of the `hand`. Returns what it asks for."""
        shift = hand.position - self._centre.position
        if self.use == SignUse.MENU:
            self._choose(shift)
            return Sticks()
        roll_rad = abs(hand.rotation.minus(self._centre.rotation)[0])
        if roll_rad > _MENU_ROLL_RAD:
            self.use = SignUse.MENU
            self._centre = hand
        if roll_rad > _MAX_STEERING_ROLL_RAD:
            return Sticks()
        return self._steer(shift, hand.rotation @ self._centre.rotation.inverse())

    @staticmethod
    def _steer(shift: Array, turn: SO3) -> Sticks:
        deflection = shortened(shift[:2], STEERING_SLACK_M) / STEERING_RANGE_M
        forward, leftward = deflection.clip(-1, 1).tolist()
        turn_left = _deflection(turn.log()[2], TURNING_SLACK_RAD, TURNING_RANGE_RAD)
        is_vertical = abs(shift[2]) > max(_LOWERING_FROM_M, math.hypot(*shift[:2]))
        if is_vertical:
            return Sticks(down=-math.copysign(1, shift[2]))
        return Sticks(forward, leftward, turn_left)

    def _choose(self, shift: Array) -> None:
        axis = int(abs(shift).argmax())
        choice = None
        if abs(shift[axis]) > _CHOICE_FROM_M:
            positive, negative = _MENU[axis]
            choice = positive if shift[axis] > 0 else negative
        self._choice_ticks = self._choice_ticks + 1 if choice == self._choice else 0
        self._choice = choice
        self.button = choice if self._choice_ticks >= DWELL_TICKS else None
