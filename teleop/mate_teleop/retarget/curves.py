"""How sticks, crouching and looking around become commands. Each curve can be run backwards."""

import math
from typing import NamedTuple

import numpy as np

from mate_envs.motion.steering import TOP_SPEED


class Curve(NamedTuple):
    """Straight between its points, flat beyond them, and the same to both sides of zero."""

    given: tuple[float, ...]
    result: tuple[float, ...]

    def __call__(self, value: float) -> float:
        if abs(value) <= self.given[0]:
            return 0.0
        return math.copysign(np.interp(abs(value), self.given, self.result), value)

    def inverse(self, result: float) -> float:
        return (
            math.copysign(np.interp(abs(result), self.result, self.given), result)
            if result
            else 0.0
        )


def _stick(top: float) -> Curve:
    """Gentle in its first half, for the last few centimetres."""
    return Curve((0.12, 0.6, 1.0), (0.0, 0.35 * top, top))


#: From a stick's deflection to m/s and rad/s.
FORWARD, SIDEWAYS, TURN = map(_stick, TOP_SPEED.tolist())
#: From how far the neck has sunk, at the robot's scale, to how far the pelvis does.
CROUCH = Curve((0.04, 0.1, 0.2), (0.0, 0.1, 0.2))
#: From the head's yaw to the waist's, so that the policy's camera comes round to where the operator looks.
WAIST = Curve((0.5, 1.4), (0.0, 0.8))
