"""Pieces that several skins share."""

import functools

import numpy as np

from mate_envs.rendering.looks.modelling import triangles
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.scene.shapes import Vector

SIDES = (-1, 1)
CORNERS = ((-1, -1), (1, -1), (1, 1), (-1, 1))


@functools.cache
def _unit_capsule(sides: int) -> Triangles:
    """A capsule of radius 1, with the centres of its round ends at z = ±1."""
    end = [(1, 1), (0.87, 1.5), (0.5, 1.87), (0, 2)]
    return triangles.lathe([(radius, -z) for radius, z in reversed(end)] + end, sides)


def add_capsule(thing: Builder, shape: Shape, material: Material, sides: int = 8) -> None:
    """Add to the `thing` a mesh of that `material` with as many `sides`, in a capsule's `shape`."""
    unit = _unit_capsule(sides)
    radius = shape.diameter / 2
    vertices = radius * unit.vertices
    vertices[:, 2] += np.sign(vertices[:, 2]) * (shape.size[2] / 2 - shape.diameter)
    uv_m = np.stack([unit.uv_m[:, 0] * radius, vertices[:, 2]], axis=1)
    normals = unit.normals @ shape.axes.T
    mesh = unit._replace(vertices=vertices @ shape.axes.T, normals=normals, uv_m=uv_m)
    thing.add(mesh, material, shape.centre.tolist())


def add_box(thing: Builder, shape: Shape, material: Material, radius: float = 0.0) -> None:
    """Add to the `thing` a box of that `shape` and `material`, with edges of that `radius`."""
    thing.box(shape.size.tolist(), shape.centre.tolist(), material, radius)


def add_block(
    thing: Builder, corner: Vector, opposite: Vector, material: Material, radius: float = 0.0
) -> None:
    """Add a box between two corners.

    Args:
        thing: What it is added to.
        corner: One of its corners.
        opposite: The opposite corner.
        material: Its material.
        radius: The radius of its edges.
    """
    size = [abs(second - first) for first, second in zip(corner, opposite, strict=True)]
    centre = [(first + second) / 2 for first, second in zip(corner, opposite, strict=True)]
    thing.box(size, centre, material, radius)


def add_border(
    thing: Builder, size: Vector, centre: Vector, bar_m: float, material: Material
) -> None:
    """Add an upright frame of four bars, such as a gasket.

    Args:
        thing: What it is added to.
        size: Its thickness along x, and its outer width and height.
        centre: Its centre.
        bar_m: The width of a bar.
        material: Its material.
    """
    thickness, width, height = size
    x, y, z = centre
    for side in SIDES:
        upright = (x, y + side * (width - bar_m) / 2, z)
        level = (x, y, z + side * (height - bar_m) / 2)
        thing.box((thickness, bar_m, height), upright, material)
        thing.box((thickness, width - 2 * bar_m, bar_m), level, material)
