"""The points of a hand with which it works, in metres in the frame of its `wrist_yaw_link`.

That frame has the axes of a `HandPose`: x along the fingers, and z towards the index finger.
"""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1

_RIGHT_PALM_M = (0.13, 0.0165, -0.012)
_RIGHT_INDEX_TIP_M = (0.217, -0.005, 0.029)


def on_side(right_point: tuple[float, float, float], side: str) -> Array:
    """Returns the point of the arm on `side` that mirrors `right_point` of the right arm."""
    return np.multiply(right_point, (1, -1 if side == "left" else 1, 1))


def grasp_point(side: str) -> Array:
    """Returns the middle of what the hand on `side` grasps. A hand's goal is for this point."""
    return on_side(g1.GRASP_POINT_M, side)


def palm_point(side: str) -> Array:
    """Returns where the palm on `side` presses on a box. The thumb's root is in the way of more."""
    return on_side(_RIGHT_PALM_M, side)


def index_tip(side: str) -> Array:
    """Returns the end of the straight index finger on `side`."""
    return on_side(_RIGHT_INDEX_TIP_M, side)
