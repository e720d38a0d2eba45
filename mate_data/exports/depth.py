"""The range and the unit of depth images in LeRobot's datasets."""

import numpy as np

from mate_envs.base.arrays import Array

#: LeRobot's depth videos hold distances from the first of these to the second.
NEAREST_MM = 10
DEPTH_LIMIT_MM = 10_000


def depth_mm(depth_m: Array) -> Array:
    """Returns the depth image `depth_m` (metres) as LeRobot reads it back: clipped, in mm."""
    return np.asarray(np.clip(1000 * depth_m, NEAREST_MM, DEPTH_LIMIT_MM))
