"""The response curves that turn sticks, crouching and looking around into commands."""

import math
from typing import NamedTuple

import numpy as np

from mate_envs.motion.steering import TOP_SPEED


class Curve(NamedTuple):
    """A function that is linear between its points, flat beyond them, and odd: f(-x) = -f(x).

    Attributes:
        inputs: Rising and positive. The first is the edge of the dead zone.
        outputs: The value at each input. The first is 0.
    """

    inputs: tuple[float, ...]
    outputs: tuple[float, ...]

    def __call__(self, value: float) -> float:
        """Returns the output for the input `value`."""
        if abs(value) <= self.inputs[0]:
            return 0.0
        return math.copysign(np.interp(abs(value), self.inputs, self.outputs), value)

    def inverse(self, output: float) -> float:
        """Returns an input that gives `output`."""
        if output == 0:
            return 0.0
        return math.copysign(np.interp(abs(output), self.outputs, self.inputs), output)


def _stick_curve(top_speed: float) -> Curve:
    """It is gentle in its first half, for the last few centimetres of a walk."""
    return Curve((0.12, 0.6, 1.0), (0.0, 0.35 * top_speed, top_speed))


#: From a stick's deflection to m/s, m/s and rad/s.
FORWARD, SIDEWAYS, TURN = map(_stick_curve, TOP_SPEED.tolist())
#: From how far the neck has sunk, in the robot's metres, to how far the pelvis sinks.
CROUCH = Curve((0.04, 0.1, 0.2), (0.0, 0.1, 0.2))
#: From the head's yaw to the waist's, so that the policy's camera turns where the operator looks.
WAIST = Curve((0.5, 1.4), (0.0, 0.8))
