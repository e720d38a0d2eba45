"""Poses in the robot's axes (x ahead, y left, z up), and conversions to and from a headset's."""

import math
from typing import NamedTuple

import numpy as np
from mink import SO3

from mate_envs.base.arrays import Array, yaw_quat
from mate_teleop.protocol import RawPose


class Pose(NamedTuple):
    """A position of shape (3,) in metres, and a rotation."""

    position: Array
    rotation: SO3


def yaw_rotation(angle: float) -> SO3:
    """Returns the rotation by `angle` radians about the vertical."""
    return SO3(yaw_quat(angle))


def from_xr(pose: RawPose) -> Pose:
    """Returns a headset's `pose` (y up, -z ahead) in the robot's axes."""
    x, y, z, qx, qy, qz, qw = pose
    quat = np.array([qw, -qz, -qx, qy]) / math.hypot(qx, qy, qz, qw)
    return Pose(np.array([-z, -x, y]), SO3(quat))


def to_xr(pose: Pose) -> RawPose:
    """Returns `pose` in a headset's axes. It is the inverse of `from_xr`."""
    x, y, z = pose.position.tolist()
    qw, qx, qy, qz = pose.rotation.wxyz.tolist()
    return -y, z, -x, -qy, qz, -qx, qw


def heading(rotation: SO3) -> float:
    """Returns the yaw of a head's `rotation` in radians.

    It is taken from the axis through the ears, which stays level however far the head nods.
    """
    w, x, y, z = rotation.wxyz.tolist()
    return math.atan2(2 * (w * z - x * y), 1 - 2 * (x * x + z * z))


def norm(vector: Array) -> float:
    """Returns the length of a short `vector`, faster than `np.linalg.norm` does."""
    return math.hypot(*vector.tolist())


def shortened(vector: Array, by: float) -> Array:
    """Returns `vector` with its length reduced `by` that much, or zero if it is shorter."""
    length = norm(vector)
    factor = 1 - by / length if length > by else 0.0
    return vector * factor


def capped(vector: Array, max_length: float) -> Array:
    """Returns `vector`, scaled down to `max_length` if it is longer."""
    return vector * (max_length / max(max_length, norm(vector)))
