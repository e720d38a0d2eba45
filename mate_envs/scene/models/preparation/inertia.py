"""The volume and inertia of a collision shape that has the same density throughout."""

from collections.abc import Sequence

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from mate_envs.base.arrays import Array
from mate_envs.scene.models.model import Collider, Primitive


def _tetrahedra(points: Array) -> Array:
    """A convex piece as tetrahedra, of shape (N, 4, 3)."""
    triangles = points[ConvexHull(points).simplices]
    apexes = np.broadcast_to(points.mean(axis=0), (len(triangles), 1, 3))
    return np.concatenate([triangles, apexes], axis=1)


def volume_and_inertia_box(colliders: Sequence[Collider]) -> tuple[float, Primitive]:
    """Measure a collision shape. Where its pieces overlap, each counts.

    Args:
        colliders: Its pieces, in metres.

    Returns:
        Its volume in cubic metres, and the box that has its centre of mass and its inertia.
    """
    tetrahedra = np.concatenate([_tetrahedra(collider.points) for collider in colliders])
    volumes = np.abs(np.linalg.det(tetrahedra[:, :3] - tetrahedra[:, 3:])) / 6
    centre = np.average(tetrahedra.mean(axis=1), axis=0, weights=volumes)
    corners = tetrahedra - centre
    sums = corners.sum(axis=1, keepdims=True)
    second_moments = (corners.mT @ corners + sums.mT @ sums) / 20
    variances, axes = np.linalg.eigh(np.average(second_moments, axis=0, weights=volumes))
    axes[:, 0] *= np.sign(np.linalg.det(axes))
    half_sizes = np.sqrt(3 * variances)
    return float(volumes.sum()), Primitive(mujoco.mjtGeom.mjGEOM_BOX, half_sizes, centre, axes)
