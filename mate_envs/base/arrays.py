"""Array helpers.

Rotations are matrices, quaternions are (w, x, y, z), and leading axes are batch axes.
"""

from typing import Any, TypeAlias, TypeVar

import mujoco
import numpy as np
from numpy.typing import NDArray

from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched

#: A NumPy array of any dtype.
Array: TypeAlias = NDArray[Any]
Angle = TypeVar("Angle", float, Array)


@compiled
def _rotation_matrices(quats: Array) -> Array:
    matrices = np.empty((len(quats), 3, 3))
    for i in range(len(quats)):
        w, x, y, z = quats[i]
        matrices[i, 0, 0] = w * w + x * x - y * y - z * z
        matrices[i, 0, 1] = 2 * (x * y - w * z)
        matrices[i, 0, 2] = 2 * (x * z + w * y)
        matrices[i, 1, 0] = 2 * (x * y + w * z)
        matrices[i, 1, 1] = w * w - x * x + y * y - z * z
        matrices[i, 1, 2] = 2 * (y * z - w * x)
        matrices[i, 2, 0] = 2 * (x * z - w * y)
        matrices[i, 2, 1] = 2 * (y * z + w * x)
        matrices[i, 2, 2] = w * w - x * x - y * y + z * z
    return matrices


@dispatched
def quat_to_matrix(quat: Array) -> Array:
    """Convert quaternions to matrices. It runs every tick, where SciPy's conversion is too slow.

    Args:
        quat: Unit quaternions of shape (..., 4).

    Returns:
        Rotation matrices of shape (..., 3, 3).
    """
    if quat.ndim == 1:
        # A real robot's control loop comes here, and must never wait for the compiler.
        matrix = np.empty(9)
        mujoco.mju_quat2Mat(matrix, quat)
        return matrix.reshape(3, 3)
    # A new contiguous float64 array, so that one compiled version serves every caller.
    quats = np.array(quat, np.float64, order="C").reshape(-1, 4)
    return _rotation_matrices(quats).reshape(*quat.shape[:-1], 3, 3)


def yaw_of(rotation: Array) -> Array:
    """Returns the heading in radians of the x axis of each `rotation` of shape (..., 3, 3)."""
    return np.arctan2(rotation[..., 1, 0], rotation[..., 0, 0])


def yaw_matrix(yaw: Array | float) -> Array:
    """Returns the matrices, of shape (..., 3, 3), that turn by `yaw` radians about the vertical."""
    cos = np.cos(yaw)
    sin = np.sin(yaw)
    matrix = np.zeros((*np.shape(yaw), 3, 3))
    matrix[..., 0, 0] = cos
    matrix[..., 0, 1] = -sin
    matrix[..., 1, 0] = sin
    matrix[..., 1, 1] = cos
    matrix[..., 2, 2] = 1
    return matrix


def yaw_quat(yaw: float) -> Array:
    """Returns the quaternion that turns by `yaw` radians about the vertical."""
    return np.array([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])


def wrap_angle(angle: Angle) -> Angle:
    """Returns the equivalent of `angle` in [-pi, pi)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def clamp(value: Array, low: Array | float, high: Array | float) -> Array:
    """Returns `value` limited to `low` and `high`, faster than `np.clip` on small arrays."""
    return np.minimum(np.maximum(value, low), high)


def anywhere(mask: Array) -> bool:
    """Whether the vector `mask` has a true entry. A rule skips costly tests where it has none.

    For a few environments, this is several times as fast as NumPy's `any`. With `physics="warp"`
    it is always true, since asking would wait for the GPU. So use it only to save time.
    """
    return not isinstance(mask, np.ndarray) or any(mask.tolist())


def copy_rows(target: Array, source: Array, rows: Array) -> None:
    """Copy `source` into `target` where the mask `rows`, over their first axis, is true."""
    np.copyto(target, source, where=rows.reshape(-1, *[1] * (target.ndim - 1)))


@dispatched
def as_records(values: Array, dtype: np.dtype) -> Array:
    """Returns a view of the float64 `values` with a record of that `dtype` for each row."""
    return values.view(dtype)[:, 0]
