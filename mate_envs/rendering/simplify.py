"""Turns a CAD mesh into a light one with the same outside.

The G1's meshes are thin shells full of screws and ribs. Simplified as they are, their inner faces
poke through the outer ones. So a closed skin is wrapped around each, and the skin is simplified.
"""

from collections.abc import Iterable, Iterator

import fast_simplification
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from mate_envs.base.arrays import Array

_CELLS_PER_DIAGONAL = 70
_SEALED_CELLS = 2  # holes up to twice this wide are closed
_SAMPLES = 150_000


def _surface_points(triangles: Array) -> Array:
    rng = np.random.default_rng(0)
    areas = np.linalg.norm(
        np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1
    )
    chosen = triangles[rng.choice(len(triangles), _SAMPLES, p=areas / areas.sum())]
    return np.einsum("nk,nkd->nd", rng.dirichlet(np.ones(3), _SAMPLES), chosen)


def _skin(solid: Array) -> tuple[Array, Array]:
    """The outward faces of a grid of cells, with vertices in cell units."""
    quads = []
    for axis, normal in enumerate(np.eye(3, dtype=int)):
        u, v = np.roll(normal, 1), np.roll(normal, 2)
        change = np.diff(solid.astype(np.int8), axis=axis)
        for sign, loop in ((-1, [0 * u, u, u + v, v]), (1, [0 * u, v, u + v, u])):
            quads.append(np.argwhere(change == sign)[:, None] + normal + loop)
    corners, indices = np.unique(
        np.ravel_multi_index(np.concatenate(quads).reshape(-1, 3).T, solid.shape),
        return_inverse=True,
    )
    faces = indices.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return np.array(np.unravel_index(corners, solid.shape), float).T, faces


def _smoothed(vertices: Array, faces: Array) -> Array:
    total = np.zeros_like(vertices)
    np.add.at(total, faces, vertices[faces].mean(axis=1, keepdims=True))
    return total / np.bincount(faces.ravel())[:, None]


def light_mesh(triangles: Array, shares: Iterable[float]) -> Iterator[tuple[Array, Array]]:
    """Vertices and faces for ``triangles`` of shape (n, 3, 3), at each share of the usual number of faces."""
    points = _surface_points(triangles.astype(float))
    diagonal_m = float(np.linalg.norm(np.ptp(points, axis=0)))
    cell_m = max(diagonal_m / _CELLS_PER_DIAGONAL, 0.002)
    margin = _SEALED_CELLS + 2
    origin = points.min(axis=0) - margin * cell_m
    cells = ((points - origin) / cell_m).astype(int)
    solid = np.zeros(cells.max(axis=0) + margin + 1, bool)
    solid[tuple(cells.T)] = True
    solid = ndimage.binary_fill_holes(ndimage.binary_dilation(solid, iterations=_SEALED_CELLS))
    vertices, faces = _skin(ndimage.binary_erosion(solid, iterations=_SEALED_CELLS))

    vertices = _smoothed(origin + cell_m * vertices, faces)
    distances, nearest = KDTree(points, balanced_tree=False).query(vertices)
    vertices = _smoothed(np.where(distances[:, None] < cell_m, points[nearest], vertices), faces)
    for share in shares:
        budget = min(
            len(faces) - 2, round(share * (200 + 5000 * diagonal_m**2))
        )  # larger parts get more
        corners, kept = fast_simplification.simplify(vertices, faces, target_count=budget)
        yield corners.astype(np.float32), kept.astype(np.int32)
