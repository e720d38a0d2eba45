"""Operations on arrays of vectors."""

import numpy as np

from mate_envs.base.arrays import Array

#: Multiplying a vector by this keeps its horizontal part.
HORIZONTAL = np.array([1, 1, 0], np.float32)


def squared_norm(vectors: Array) -> Array:
    """Returns the squared lengths of `vectors` along the last axis."""
    return np.einsum("...i,...i->...", vectors, vectors)


def rotate_about_z(vectors: Array, yaw: Array) -> Array:
    """Rotate each robot's vectors about the vertical.

    Args:
        vectors: Of shape (robots, ..., 3).
        yaw: Each robot's angle in rad, of shape (robots,).

    Returns:
        The rotated vectors.
    """
    yaw = np.expand_dims(yaw, tuple(range(1, vectors.ndim - 1)))
    cos = np.cos(yaw)
    sin = np.sin(yaw)
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.stack([cos * x - sin * y, sin * x + cos * y, z], axis=-1)
