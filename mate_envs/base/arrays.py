"""Array helpers. Rotations are matrices; quaternions are (w, x, y, z); leading axes are batch axes."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Angle = TypeVar("Angle", float, Array)


def _quaternion_products() -> Array:
    """The 16 x 9 matrix that takes the outer product of a unit quaternion to its rotation matrix."""
    table = np.zeros((4, 4, 3, 3))
    table[0, 0] = np.eye(3)
    for i, axis in enumerate(np.eye(3)):
        table[0, i + 1] = 2 * np.cross(np.eye(3), axis)
        for j, other in enumerate(np.eye(3)):
            table[i + 1, j + 1] = 2 * np.outer(axis, other) - (i == j) * np.eye(3)
    return table.reshape(16, 9)


_PRODUCTS = _quaternion_products()


def quat_to_matrix(quat: Array) -> Array:
    """Rotation matrices of unit quaternions. It runs every tick, where SciPy's conversion costs too much."""
    batch = quat.shape[:-1]
    return ((quat[..., :, None] * quat[..., None, :]).reshape(*batch, 16) @ _PRODUCTS).reshape(
        *batch, 3, 3
    )


def yaw_of(rotation: Array) -> Array:
    """The heading of a frame's x axis, in radians."""
    return np.arctan2(rotation[..., 1, 0], rotation[..., 0, 0])


def yaw_matrix(yaw: Array | float) -> Array:
    """Rotations about the vertical."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    matrix = np.zeros((*np.shape(yaw), 3, 3))
    matrix[..., 0, 0] = matrix[..., 1, 1] = cos
    matrix[..., 1, 0], matrix[..., 0, 1], matrix[..., 2, 2] = sin, -sin, 1
    return matrix


def yaw_quat(yaw: float) -> Array:
    """The quaternion of a rotation about the vertical."""
    return np.array([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])


def wrap_angle(angle: Angle) -> Angle:
    """The same angle in [-pi, pi)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def clamp(value: Array, low: Array | float, high: Array | float) -> Array:
    """``np.clip`` at a third of its cost on small arrays."""
    return np.minimum(np.maximum(value, low), high)


def some(*arrays: Array) -> bool:
    """Whether any entry of these booleans or integers is true, at a tenth of the cost of ``any`` on small arrays."""
    return bool(b"".join(map(np.ndarray.tobytes, arrays)).strip(b"\0"))
