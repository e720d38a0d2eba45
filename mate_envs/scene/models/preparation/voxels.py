"""A closed surface around any triangles, even if they have holes, overlaps or inner walls."""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array

from mate_envs.base.arrays import Array
from mate_envs.scene.models.formats.parts import unique_rows

_VOXELS = 48
#: A hollow behind a narrower opening, such as the inside of a bottle, counts as solid.
_OPENING_M = 0.03
_OPENING_SHARE = 0.4  # of the object's width, so that a small cup stays open
_SMOOTHING_STEPS = 2


def closed_surface(points: Array) -> tuple[Array, Array]:
    """Returns the vertices and faces of a closed mesh around dense `points` of a surface."""
    size_m = np.ptp(points, axis=0)
    voxel_m = size_m.max() / _VOXELS
    opening_m = min(_OPENING_M, _OPENING_SHARE * np.median(size_m))
    reach = max(1.0, opening_m / 2 / voxel_m)
    margin = int(reach) + 2
    corner = points.min(axis=0) - (margin + 0.5) * voxel_m
    cells = ((points - corner) / voxel_m).astype(int)
    surface = np.zeros(cells.max(axis=0) + margin + 1, bool)
    surface[tuple(cells.T)] = True
    vertices, faces = _boundary(_filled(surface, reach))
    return corner + voxel_m * _smoothed(vertices, faces), faces


def _filled(surface: Array, reach: float) -> Array:
    """Fill the hollows that a ball with the radius `reach` cannot enter from outside."""
    near = ndimage.distance_transform_edt(~surface) <= reach
    hollows = ndimage.binary_fill_holes(near) & ~near
    if hollows.any():
        surface = surface | (ndimage.distance_transform_edt(~hollows) <= reach + 1)
    return ndimage.binary_fill_holes(surface)


def _boundary(solid: Array) -> tuple[Array, Array]:
    """Two triangles for each side of a voxel that faces an empty one."""
    quads = []
    for axis in range(3):
        along, first, second = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        square = along + np.array([0 * first, first, first + second, second])
        steps = np.diff(solid.astype(np.int8), axis=axis)
        quads.append(np.argwhere(steps < 0)[:, None] + square)
        quads.append(np.argwhere(steps > 0)[:, None] + square[::-1])
    vertices, indices = unique_rows(np.concatenate(quads).reshape(-1, 3))
    return vertices.astype(float), indices.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _smoothed(vertices: Array, faces: Array) -> Array:
    """Steps between voxels would count as concave."""
    edges = (faces.ravel(), np.roll(faces, 1, axis=1).ravel())
    neighbours = coo_array((np.ones(faces.size), edges)).tocsr()
    for _ in range(_SMOOTHING_STEPS):
        means = neighbours @ vertices / neighbours.sum(axis=1)[:, None]
        vertices = (vertices + means) / 2
    return vertices
