"""Triangle meshes of simple solids, around the origin."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.scene.shapes import Vector

#: Neighbouring stretches of a profile that meet at a larger angle have a sharp edge between them.
_CREASE_COSINE = np.cos(np.radians(40))
_QUAD = np.array([(0, 1, 2), (0, 2, 3)])
_QUAD_UV = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], float)
_QUAD_CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
#: For each side of a box: its normal, and the directions that are right and up in its texture.
_BOX_SIDES = np.array(
    [
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(0, 1, 0), (-1, 0, 0), (0, 0, 1)],
        [(0, -1, 0), (1, 0, 0), (0, 0, 1)],
        [(0, 0, 1), (0, 1, 0), (-1, 0, 0)],
        [(0, 0, -1), (0, 1, 0), (1, 0, 0)],
    ],
    float,
)


class Triangles(NamedTuple):
    """A mesh. Its triangles are anticlockwise when seen from outside, and only seen from there.

    Attributes:
        vertices: Positions in metres, of shape (n, 3).
        normals: Unit normals, of shape (n, 3).
        uv: Texture coordinates, of shape (n, 2). (0, 0) is the top left of a picture, and (1, 1)
            its bottom right.
        uv_m: The same in metres along the surface, for textures that repeat.
        faces: Indices of vertices, of shape (triangles, 3).
    """

    vertices: Array
    normals: Array
    uv: Array
    uv_m: Array
    faces: Array


def joined(meshes: Sequence[Triangles]) -> Triangles:
    """Returns one mesh with the triangles of all `meshes`."""
    offsets = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    return Triangles(
        vertices=np.concatenate([mesh.vertices for mesh in meshes]),
        normals=np.concatenate([mesh.normals for mesh in meshes]),
        uv=np.concatenate([mesh.uv for mesh in meshes]),
        uv_m=np.concatenate([mesh.uv_m for mesh in meshes]),
        faces=np.concatenate([mesh.faces + at for mesh, at in zip(meshes, offsets, strict=True)]),
    )


def _box_sides(sides: Array) -> Triangles:
    """Some sides of a cube of 1 m."""
    corners = sides[:, None, 0] / 2 + _QUAD_CORNERS @ sides[:, 1:]
    uv = np.tile(_QUAD_UV, (len(sides), 1))
    faces = _QUAD + 4 * np.arange(len(sides))[:, None, None]
    normals = np.repeat(sides[:, 0], 4, axis=0)
    return Triangles(corners.reshape(-1, 3), normals, uv, uv, faces.reshape(-1, 3))


_CUBE = _box_sides(_BOX_SIDES)
_CUBE_UV_AXES = np.repeat(np.abs(_BOX_SIDES[:, 1:]), 4, axis=0)
_SQUARE = _box_sides(_BOX_SIDES[:1])


def box(size: Vector) -> Triangles:
    """Returns a box with the lengths `size` along x, y and z."""
    return _CUBE._replace(vertices=_CUBE.vertices * size, uv_m=_CUBE.uv * (_CUBE_UV_AXES @ size))


def rectangle(width: float, height: float) -> Triangles:
    """Returns a rectangle that faces +x, with its `width` along y and its `height` along z."""
    vertices = _SQUARE.vertices * (0, width, height)
    return _SQUARE._replace(vertices=vertices, uv_m=_SQUARE.uv * (width, height))


def _rounded_cube() -> Triangles:
    """A cube of 2 m with 4 x 4 vertices per side. The outer ones lie further out, at ±2."""
    steps = np.array([-2, -1, 1, 2])
    right, up = (axis.ravel() for axis in np.meshgrid(steps, steps))
    on_side = np.stack([np.full(16, 2), right, up], axis=1)
    vertices = (on_side @ _BOX_SIDES).reshape(-1, 3)
    cells = np.array([4 * row + column for row in range(3) for column in range(3)])
    side_faces = (cells[:, None, None] + np.array([(0, 1, 5), (0, 5, 4)])).reshape(-1, 3)
    faces = (side_faces + 16 * np.arange(6)[:, None, None]).reshape(-1, 3)
    outward = vertices - vertices.clip(-1, 1)
    normals = outward / np.linalg.norm(outward, axis=1, keepdims=True)
    no_uv = np.zeros((len(vertices), 2))
    return Triangles(vertices.clip(-1, 1), normals, no_uv, no_uv, faces)


_ROUNDED_CUBE = _rounded_cube()
_ROUNDED_UV_AXES = np.repeat(_BOX_SIDES[:, 1:] * [[1], [-1]], 16, axis=0)


def rounded_box(size: Vector, radius: float) -> Triangles:
    """Returns a box of that `size` whose edges have that `radius`. It has 108 triangles."""
    half = np.divide(size, 2)
    radius = min(radius, 0.98 * half.min())
    vertices = _ROUNDED_CUBE.vertices * (half - radius) + radius * _ROUNDED_CUBE.normals
    side_sizes = np.abs(_ROUNDED_UV_AXES) @ size
    uv_m = np.matvec(_ROUNDED_UV_AXES, vertices) + side_sizes / 2
    return _ROUNDED_CUBE._replace(vertices=vertices, uv=uv_m / side_sizes, uv_m=uv_m)


def lathe(profile: Sequence[Sequence[float]], sides: int = 12) -> Triangles:
    """Turn a profile about the z axis.

    Args:
        profile: Points (radius, z), from the bottom up the outside. It may go on over a rim and
            down the inside. A radius of 0 closes an end.
        sides: The number of corners around the axis.

    Returns:
        The solid. A picture goes once around it, with its middle at +x.
    """
    return _lathe(tuple(map(tuple, profile)), sides)


@functools.cache
def _turns(sides: int) -> tuple[Array, Array]:
    """For each corner: its share of a full turn, and a matrix from (radius, z) to (x, y, z)."""
    around = np.linspace(0, 1, sides + 1)
    angles = 2 * np.pi * (around - 0.5)
    turns = np.zeros((sides + 1, 2, 3))
    turns[:, 0, 0] = np.cos(angles)
    turns[:, 0, 1] = np.sin(angles)
    turns[:, 1, 2] = 1
    return around, turns


@functools.lru_cache(maxsize=256)  # legs, wheels and knobs repeat
def _lathe(profile: tuple[tuple[float, ...], ...], sides: int) -> Triangles:
    points = np.asarray(profile, float)
    steps = np.diff(points, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    outward = steps[:, ::-1] * (1, -1) / lengths[:, None]
    # Each stretch of the profile has two rings of its own, so that an edge can be sharp.
    ring_normals = np.stack([outward, outward], axis=1)
    is_smooth = np.vecdot(outward[:-1], outward[1:]) > _CREASE_COSINE
    for stretch in np.flatnonzero(is_smooth):
        mean = outward[stretch] + outward[stretch + 1]
        ring_normals[stretch, 1] = ring_normals[stretch + 1, 0] = mean / np.linalg.norm(mean)
    rings = np.stack([points[:-1], points[1:]], axis=1).reshape(-1, 2)

    around, turns = _turns(sides)
    vertices = (rings @ turns).swapaxes(0, 1).reshape(-1, 3)
    normals = (ring_normals.reshape(-1, 2) @ turns).swapaxes(0, 1).reshape(-1, 3)

    along_m = np.repeat(np.cumsum([0, *lengths]), 2)[1:-1]
    total_m = along_m[-1]
    uv = np.empty((len(vertices), 2))
    uv[:, 0] = np.tile(around, len(rings))
    uv[:, 1] = np.repeat(1 - along_m / total_m, sides + 1)
    uv_m = uv * (2 * np.pi * points[:, 0].max(), total_m)

    ring_size = sides + 1
    firsts = (2 * ring_size * np.arange(len(steps))[:, None] + np.arange(sides))[..., None]
    # A ring of radius 0 is a point, at which one triangle of each quad has no area.
    lower = firsts[points[:-1, 0] > 0] + (0, 1, ring_size + 1)
    upper = firsts[points[1:, 0] > 0] + (0, ring_size + 1, ring_size)
    return Triangles(vertices, normals, uv, uv_m, np.concatenate([lower, upper]).reshape(-1, 3))


def ellipsoid(size: Vector, sides: int = 10) -> Triangles:
    """Returns an ellipsoid with the diameters `size`, and `sides` corners around its z axis."""
    angles = np.linspace(0, np.pi, sides // 2 + 2)
    profile = np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    profile[-1, 0] = 0
    ball = lathe(profile.tolist(), sides)
    radii = np.divide(size, 2)
    normals = ball.vertices / radii
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    uv_m = ball.uv_m * radii.mean()
    return ball._replace(vertices=ball.vertices * radii, normals=normals, uv_m=uv_m)
