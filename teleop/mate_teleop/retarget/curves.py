"""The response curves that turn sticks, crouching and looking around into commands."""

import math
from typing import NamedTuple

from mate_envs.motion.steering import TOP_SPEED
from mate_envs.robot.g1 import MAX_LEAN_RAD


def _interpolate(x: float, xs: tuple[float, ...], ys: tuple[float, ...]) -> float:
    """As `np.interp` for an `x` of at least `xs[0]`, without the cost of making arrays."""
    for i in range(len(xs) - 1):
        if x < xs[i + 1]:
            slope = (ys[i + 1] - ys[i]) / (xs[i + 1] - xs[i])
            return slope * (x - xs[i]) + ys[i]
    return ys[-1]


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
        return math.copysign(_interpolate(abs(value), self.inputs, self.outputs), value)

    def inverse(self, output: float) -> float:
        """Returns an input that gives `output`."""
        if output == 0:
            return 0.0
        return math.copysign(_interpolate(abs(output), self.outputs, self.inputs), output)


def _stick_curve(top_speed: float) -> Curve:
    """It is gentle in its first half, for the last few centimetres of a walk."""
    return Curve((0.12, 0.6, 1.0), (0.0, 0.35 * top_speed, top_speed))


#: From a stick's deflection to m/s, m/s and rad/s.
FORWARD, SIDEWAYS, TURN = map(_stick_curve, TOP_SPEED.tolist())
#: From how far the neck has sunk, in the robot's metres, to how far the pelvis sinks.
CROUCH = Curve((0.04, 0.1, 0.2), (0.0, 0.1, 0.2))
#: The same in a mode with a deep squat, from how far the operator's hips have sunk.
SQUAT = Curve((0.04, 0.1, 0.4), (0.0, 0.1, 0.4))
#: From the angle of an operator's bow to the robot's lean. Reaching over a table bows a little.
LEAN = Curve((0.4, 0.85), (0.0, MAX_LEAN_RAD))
#: From the head's yaw to the waist's, so that the policy's camera turns where the operator looks.
WAIST = Curve((0.5, 1.4), (0.0, 0.8))
