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
_MARGIN_CELLS = _SEALED_CELLS + 2
_SAMPLES = 150_000
_TRIANGLES_OF_A_QUAD = [[0, 1, 2], [0, 2, 3]]


def _surface_points(triangles: Array) -> Array:
    """Points sampled uniformly from the surface."""
    rng = np.random.default_rng(0)
    first_edges = triangles[:, 1] - triangles[:, 0]
    second_edges = triangles[:, 2] - triangles[:, 0]
    areas = np.linalg.norm(np.cross(first_edges, second_edges), axis=1)
    chosen = triangles[rng.choice(len(triangles), _SAMPLES, p=areas / areas.sum())]
    barycentric = rng.dirichlet(np.ones(3), _SAMPLES)
    return np.einsum("nk,nkd->nd", barycentric, chosen)


def _filled_voxels(cells: Array) -> Array:
    """A grid that is true in the cells of a surface and inside it."""
    solid = np.zeros(cells.max(axis=0) + _MARGIN_CELLS + 1, bool)
    solid[tuple(cells.T)] = True
    sealed = ndimage.binary_dilation(solid, iterations=_SEALED_CELLS)
    filled = ndimage.binary_fill_holes(sealed)
    return ndimage.binary_erosion(filled, iterations=_SEALED_CELLS)


def _skin(solid: Array) -> tuple[Array, Array]:
    """The vertices, in cell units, and the outward triangles of a grid of cells."""
    quads = []
    for axis, normal in enumerate(np.eye(3, dtype=int)):
        zero = np.zeros(3, int)
        u = np.roll(normal, 1)
        v = np.roll(normal, 2)
        change = np.diff(solid.astype(np.int8), axis=axis)
        # The order of a quad's corners makes it face out of the solid.
        for sign, loop in ((-1, [zero, u, u + v, v]), (1, [zero, v, u + v, u])):
            quads.append(np.argwhere(change == sign)[:, None] + normal + loop)
    corners = np.concatenate(quads).reshape(-1, 3)
    corner_keys = np.ravel_multi_index(corners.T, solid.shape)
    vertex_keys, vertex_of_corner = np.unique(corner_keys, return_inverse=True)
    vertices = np.array(np.unravel_index(vertex_keys, solid.shape), float).T
    faces = vertex_of_corner.reshape(-1, 4)[:, _TRIANGLES_OF_A_QUAD].reshape(-1, 3)
    return vertices, faces


def _smoothed(vertices: Array, faces: Array) -> Array:
    """Each vertex moved to the mean of its triangles' centres."""
    total = np.zeros_like(vertices)
    np.add.at(total, faces, vertices[faces].mean(axis=1, keepdims=True))
    return total / np.bincount(faces.ravel())[:, None]


def _snapped(vertices: Array, points: Array, within_m: float) -> Array:
    """Each vertex moved to the nearest point, if there is one near by."""
    distances, nearest = KDTree(points, balanced_tree=False).query(vertices)
    return np.where(distances[:, None] < within_m, points[nearest], vertices)


def light_mesh(triangles: Array, shares: Iterable[float]) -> Iterator[tuple[Array, Array]]:
    """Simplify a mesh to several levels of detail.

    Args:
        triangles: The mesh in metres, of shape (triangles, 3, 3).
        shares: For each level, a factor on the usual number of faces.

    Yields:
        The float32 vertices and the int32 faces of each level.
    """
    points = _surface_points(triangles.astype(float))
    diagonal_m = float(np.linalg.norm(np.ptp(points, axis=0)))
    cell_m = max(diagonal_m / _CELLS_PER_DIAGONAL, 0.002)
    origin = points.min(axis=0) - _MARGIN_CELLS * cell_m
    cells = ((points - origin) / cell_m).astype(int)
    vertices, faces = _skin(_filled_voxels(cells))

    vertices = _smoothed(origin + cell_m * vertices, faces)
    vertices = _smoothed(_snapped(vertices, points, cell_m), faces)
    usual_faces = 200 + 5000 * diagonal_m**2  # larger parts get more
    for share in shares:
        budget = min(len(faces) - 2, round(share * usual_faces))
        new_vertices, new_faces = fast_simplification.simplify(vertices, faces, target_count=budget)
        yield new_vertices.astype(np.float32), new_faces.astype(np.int32)
