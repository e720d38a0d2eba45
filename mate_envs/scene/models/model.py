"""A 3D model in memory, whatever file it came from."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from mate_envs.base.arrays import Array

#: The axis of a file that points up.
Up: TypeAlias = Literal["x", "y", "z"]
Rgba: TypeAlias = tuple[float, float, float, float]

GREY: Rgba = (0.7, 0.7, 0.7, 1.0)
_TO_Z_UP = {
    "x": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
}


@dataclass(frozen=True, eq=False)
class Part:
    """The triangles of a model that share one material.

    Attributes:
        vertices: Positions, of shape (V, 3).
        normals: Unit vectors, of shape (V, 3).
        uv: Texture coordinates, of shape (V, 2). v runs down from the image's top row. They are
            zero if there is no texture.
        faces: Indices of vertices, of shape (F, 3), anticlockwise seen from outside.
        colour: RGBA from 0 to 1. It multiplies the texture.
        texture: uint8 RGB or RGBA pixels of shape (height, width, channels), or None. Parts with
            the same image share one array.
    """

    vertices: Array
    normals: Array
    uv: Array
    faces: Array
    colour: Rgba = GREY
    texture: Array | None = None

    def transformed(self, matrix: Array, offset: ArrayLike = (0, 0, 0)) -> "Part":
        """Returns the part with `matrix @ vertex + offset` for each vertex."""
        normals = self.normals @ np.linalg.inv(matrix)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        is_mirrored = np.linalg.det(matrix) < 0
        faces = self.faces[:, ::-1] if is_mirrored else self.faces
        vertices = self.vertices @ matrix.T + np.asarray(offset)
        return replace(self, vertices=vertices, normals=normals, faces=faces)


@dataclass(frozen=True, eq=False)
class Primitive:
    """A box, sphere, capsule, cylinder or ellipsoid.

    Attributes:
        kind: Which of them.
        size: MuJoCo's three half-sizes.
        centre: Its centre in the model's frame.
        rotation: Its axes in the model's frame, as a matrix.
    """

    kind: mujoco.mjtGeom
    size: Array
    centre: Array
    rotation: Array

    def transformed(self, matrix: Array, offset: ArrayLike = (0, 0, 0)) -> "Primitive":
        """Returns it moved by `offset` after a `matrix` that turns it and scales it evenly."""
        scale = np.cbrt(np.linalg.det(matrix))
        centre = matrix @ self.centre + np.asarray(offset)
        return Primitive(self.kind, abs(scale) * self.size, centre, matrix / scale @ self.rotation)


@dataclass(frozen=True, eq=False)
class Collider:
    """One convex piece of a collision shape.

    Attributes:
        points: The piece is their convex hull. Their shape is (N, 3).
        primitive: The exact shape that the points approximate, if there is one.
    """

    points: Array
    primitive: Primitive | None = None

    def transformed(self, matrix: Array, offset: ArrayLike = (0, 0, 0)) -> "Collider":
        """Returns the piece with `matrix @ point + offset` for each point."""
        points = self.points @ matrix.T + np.asarray(offset)
        rotation = matrix / np.cbrt(np.linalg.det(matrix))
        keeps_shape = np.allclose(rotation @ rotation.T, np.eye(3))
        if self.primitive is None or not keeps_shape:
            return Collider(points)
        return Collider(points, self.primitive.transformed(matrix, offset))


@dataclass(frozen=True, eq=False)
class Model:
    """A rigid model, in the units and axes of its file until it is transformed.

    Attributes:
        parts: What is seen. There is at least one.
        up: The axis that points up, if the format says so.
        colliders: The collision geoms of an MJCF file.
        mass_kg: The mass that an MJCF file gives.
        missing: The materials and textures that the file names, but that could not be read.
        sha256: A hash of the contents of the files that it was read from.
    """

    parts: tuple[Part, ...]
    up: Up | None = None
    colliders: tuple[Collider, ...] = ()
    mass_kg: float | None = None
    missing: tuple[str, ...] = ()
    sha256: str = ""

    @property
    def vertices(self) -> Array:
        """The vertices of all parts, of shape (V, 3)."""
        return np.concatenate([part.vertices for part in self.parts])

    @property
    def triangles(self) -> Array:
        """The corners of all triangles, of shape (F, 3, 3)."""
        return np.concatenate([part.vertices[part.faces] for part in self.parts])

    @property
    def triangle_count(self) -> int:
        """How many triangles it has."""
        return sum(len(part.faces) for part in self.parts)

    @property
    def bounds(self) -> Array:
        """The lowest and the highest x, y and z, of shape (2, 3)."""
        vertices = self.vertices
        return np.array([vertices.min(axis=0), vertices.max(axis=0)])

    @property
    def size(self) -> Array:
        """Its lengths along x, y and z."""
        return np.ptp(self.vertices, axis=0)

    def transformed(self, matrix: ArrayLike, offset: ArrayLike = (0, 0, 0)) -> "Model":
        """Returns the model with `matrix @ vertex + offset` for each vertex."""
        linear = np.asarray(matrix, float)
        parts = tuple(part.transformed(linear, offset) for part in self.parts)
        colliders = tuple(collider.transformed(linear, offset) for collider in self.colliders)
        return replace(self, parts=parts, colliders=colliders)

    def z_up(self, up: Up) -> "Model":
        """Returns the model turned so that its axis `up` becomes z. For y, its +z becomes -y."""
        return replace(self.transformed(_TO_Z_UP[up]), up="z")

    def scaled(self, factor: ArrayLike) -> "Model":
        """Returns the model scaled about the origin, by one `factor` or by one for each axis."""
        return self.transformed(np.eye(3) * np.asarray(factor))

    def resized(self, size: ArrayLike) -> "Model":
        """Returns the model stretched to `size` along x, y and z. A flat axis stays flat."""
        own_size = self.size
        factors = np.divide(size, own_size, out=np.ones(3), where=own_size > 0)
        return self.scaled(factors)

    def on_origin(self) -> "Model":
        """Returns the model with the centre of the bottom of its bounding box at the origin."""
        low, high = self.bounds
        base = np.append((low[:2] + high[:2]) / 2, low[2])
        return self.transformed(np.eye(3), -base)
