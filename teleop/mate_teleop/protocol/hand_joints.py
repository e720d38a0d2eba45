"""The 25 joints of a bare hand, in the order of WebXR. OpenXR has the same after its palm joint."""

import math
from collections.abc import Sequence
from typing import NamedTuple

#: x, y, z in metres.
Point = tuple[float, float, float]


class Finger(NamedTuple):
    """Where a finger's joints are in the list. Those between these two follow each other."""

    knuckle: int
    tip: int


JOINT_COUNT = 25
WRIST = 0
THUMB = Finger(2, 4)
INDEX = Finger(6, 9)
MIDDLE = Finger(11, 14)
RING = Finger(16, 19)
LITTLE = Finger(21, 24)

_MAX_HAND_M = 0.35
_MIN_PALM_M = 0.03


def palm_length_m(joints: Sequence[Point]) -> float:
    """Returns the distance from the wrist to the middle finger's knuckle, among these `joints`."""
    return math.dist(joints[WRIST], joints[MIDDLE.knuckle])


def check_joints(joints: Sequence[Point], wrist: Sequence[float]) -> None:
    """Raise a ValueError unless the `joints` can be those of a hand at the position `wrist`."""
    for number, joint in enumerate(joints):
        is_near = math.dist(joint, wrist) < _MAX_HAND_M  # false for a NaN
        if not is_near:
            raise ValueError(
                f"joints lie within {_MAX_HAND_M} m of the wrist's pose, "
                f"but joint {number} is at {list(joint)}"
            )
    if palm_length_m(joints) < _MIN_PALM_M:
        raise ValueError(f"joints {WRIST} and {MIDDLE.knuckle} are at least {_MIN_PALM_M} m apart")
