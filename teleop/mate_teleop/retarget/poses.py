"""Poses in the robot's convention (x ahead, y left, z up), and the way to and from a headset's."""

import math
from typing import NamedTuple

import numpy as np
from mink import SO3

from mate_envs.base.arrays import Array, yaw_quat
from mate_teleop.protocol import RawPose


class Placed(NamedTuple):
    position: Array
    rotation: SO3


def yawed(angle: float) -> SO3:
    return SO3(yaw_quat(angle))


def from_xr(pose: RawPose) -> Placed:
    x, y, z, qx, qy, qz, qw = pose
    return Placed(
        np.array([-z, -x, y]), SO3(np.array([qw, -qz, -qx, qy]) / math.hypot(qx, qy, qz, qw))
    )


def to_xr(placed: Placed) -> RawPose:
    (x, y, z), (qw, qx, qy, qz) = placed.position.tolist(), placed.rotation.wxyz.tolist()
    return -y, z, -x, -qy, qz, -qx, qw


def heading(rotation: SO3) -> float:
    """By the axis through the ears, which stays level however far the head nods."""
    w, x, y, z = rotation.wxyz.tolist()
    return math.atan2(2 * (w * z - x * y), 1 - 2 * (x * x + z * z))


def shortened(vector: Array, by: float) -> Array:
    """That much nearer to zero, but not past it."""
    length = math.hypot(*vector.tolist())
    return vector * (1 - by / length if length > by else 0.0)
