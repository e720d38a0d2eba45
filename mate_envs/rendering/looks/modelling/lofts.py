"""Smooth solids that are stretched over a series of rings: limbs, bent tubes, draped cloth."""

import functools
from collections.abc import Sequence

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.scene.shapes import Vector

#: An end is closed by a ring this much smaller than the last. A point would have no normal.
_TIP = 0.02


def _cross(first: Array, second: Array) -> Array:
    """`np.cross` takes several times as long for arrays this small."""
    following, preceding = [1, 2, 0], [2, 0, 1]
    positive = first[..., following] * second[..., preceding]
    return positive - first[..., preceding] * second[..., following]


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(np.vecdot(vectors, vectors))[..., None]


def _tangents(points: Array) -> Array:
    """The directions of a line through the `points`, which runs along their first axis."""
    steps = _unit(points[1:] - points[:-1])
    return np.concatenate([steps[:1], steps[1:] + steps[:-1], steps[-1:]])


@functools.cache
def _grid(rows: int, columns: int) -> tuple[Array, Array]:
    """The texture coordinates and the faces of a grid of vertices, whose first row is lowest."""
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(1, 0, rows)), axis=-1)
    corners = columns * np.arange(rows - 1)[:, None] + np.arange(columns - 1)
    quad = np.array([(0, 1, columns + 1), (0, columns + 1, columns)])
    return uv.reshape(-1, 2), (corners.reshape(-1, 1, 1) + quad).reshape(-1, 3)


def _surface(points: Array, rightward: Array) -> Triangles:
    rows, columns, _ = points.shape
    normals = _unit(_cross(rightward, _tangents(points)))
    uv, faces = _grid(rows, columns)
    width_m = np.linalg.norm(np.diff(points[rows // 2], axis=0), axis=1).sum()
    height_m = np.linalg.norm(np.diff(points[:, columns // 2], axis=0), axis=1).sum()
    uv_m = uv * (width_m, height_m)
    return Triangles(points.reshape(-1, 3), normals.reshape(-1, 3), uv, uv_m, faces)


def patch(points: Array) -> Triangles:
    """Make a smooth, open surface.

    Args:
        points: Of shape (rows, columns, 3). Seen from the visible side, the rows go from the
            bottom up, and the columns from left to right.

    Returns:
        The surface.
    """
    return _surface(points, _tangents(points.swapaxes(0, 1)).swapaxes(0, 1))


def loft(rings: Array) -> Triangles:
    """Make a smooth sleeve.

    Args:
        rings: Of shape (rings, points, 3). Seen from beyond the last ring, each is anticlockwise.

    Returns:
        The sleeve, with open ends.
    """
    wrapped = np.concatenate([rings[:, -1:], rings, rings[:, :2]], axis=1)
    return _surface(wrapped[:, 1:-1], wrapped[:, 2:] - wrapped[:, :-2])


@functools.cache
def _circle(sides: int) -> Array:
    angles = np.linspace(-np.pi, np.pi, sides, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def ovals(sections: Sequence[Sequence[float]] | Array, sides: int = 10) -> Triangles:
    """Make a smooth solid with level, oval cross-sections, such as a torso.

    Args:
        sections: From the bottom up, each (z, depth along x, width along y, x of its centre).
        sides: The number of corners around each.

    Returns:
        The solid, with open ends.
    """
    table = np.asarray(sections, float)
    rings = np.empty((len(table), sides, 3))
    rings[..., :2] = _circle(sides) * table[:, None, 1:3] / 2
    rings[..., 0] += table[:, 3:]
    rings[..., 2] = table[:, :1]
    return loft(rings)


def sweep(
    points: Sequence[Vector] | Array, diameters: float | Vector | Array, sides: int = 6
) -> Triangles:
    """Make a smooth tube with closed ends, such as a handle or a banana.

    Args:
        points: Its centre line. At least one of x, y and z must nowhere be its direction.
        diameters: Its diameter, or one for each point.
        sides: The number of corners around it.

    Returns:
        The tube.
    """
    line = np.asarray(points, float)
    tangents = _unit(_tangents(line))
    across = np.eye(3)[np.abs(tangents).max(axis=0).argmin()]
    first_axes = _unit(_cross(across, tangents))
    axes = np.stack([first_axes, _cross(tangents, first_axes)], axis=1)
    offsets = _circle(sides) @ axes * (np.reshape(diameters, (-1, 1, 1)) / 2)
    tips = line[[0, -1], None] + _TIP * offsets[[0, -1]]
    return loft(np.concatenate([tips[:1], line[:, None] + offsets, tips[1:]]))
