"""What a family of furniture models its piece with.

The frame is that of a `Piece`: x points away from the wall, y to the right of someone who faces
the piece, and z up. A solid is given by its spans along these axes, in metres. A room has over a
thousand solids, so they are only noted here, and those of a piece are computed in one go.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, quat_to_matrix
from mate_envs.rendering.looks.furniture.palette import Palette
from mate_envs.rendering.looks.modelling import triangles
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.scene.shapes import Vector

#: From where to where something reaches along one axis.
Span = tuple[float, float]
#: Points (radius, z), as for `triangles.lathe`.
Profile = tuple[tuple[float, float], ...]

_CYLINDER = ((0, 0), (0.5, 0), (0.5, 1), (0, 1))
_PIPE = ((0.5, 0), (0.5, 1))
_CUBE = triangles.box((1, 1, 1))
_SQUARE = triangles.rectangle(1, 1)
_SQUARE_UP = _SQUARE._replace(
    vertices=_SQUARE.vertices[:, ::-1] * (-1, 1, 1), normals=_SQUARE.normals[:, ::-1]
)
_BALL = triangles.ellipsoid((1, 1, 1), 7)
_IDENTITY = np.eye(4)


def _leaf() -> Triangles:
    """An arched leaf of 1 m along x and y, with a fold along its middle and two sides."""
    spine = [(0, 0, 0), (0.5, 0, 0.05), (1, 0, -0.12)]
    edge = np.array([(0.3, 0.5, 0.12), (0.7, 0.42, 0.07)])
    vertices = np.vstack([spine, edge, edge * (1, -1, 1)])
    faces = np.array([(0, 1, 3), (1, 4, 3), (1, 2, 4), (0, 5, 1), (1, 5, 6), (1, 6, 2)])
    normals = vertices * (0.5, -0.3, 0) + (-0.2, 0, 1)
    upper = Triangles(vertices, normals, vertices[:, :2], vertices[:, :2], faces)
    return triangles.joined([upper, upper._replace(normals=-normals, faces=faces[:, ::-1])])


_LEAF = _leaf()


class _Solid(NamedTuple):
    """A mesh, which is scaled, then moved by `offset`, then transformed by the 4 x 4 `frame`."""

    mesh: Triangles
    scale: Vector
    offset: Vector
    frame: Array


def _meshed(solids: list[_Solid]) -> Triangles:
    """One mesh of all `solids`, with their vertices and faces in the same order."""
    meshes, scales, offsets, frames = zip(*solids, strict=True)
    sizes = [len(mesh.vertices) for mesh in meshes]
    scale = np.repeat(scales, sizes, axis=0)
    frame = np.repeat(frames, sizes, axis=0)
    axes = frame[:, :3, :3]
    vertices = np.concatenate([mesh.vertices for mesh in meshes]) * scale
    vertices = np.matvec(axes, vertices + np.repeat(offsets, sizes, axis=0)) + frame[:, :3, 3]
    normals = np.matvec(axes, np.concatenate([mesh.normals for mesh in meshes]) / scale)
    normals /= np.sqrt(np.vecdot(normals, normals))[:, None]
    # Patterns are projected on to the piece, so that they run on from one solid to the next.
    is_level = np.abs(normals[:, 2:]) > 0.75
    uv_m = np.where(is_level, vertices[:, 1::-1], vertices @ [(1, 0), (1, 0), (0, -1)])
    firsts = np.repeat(np.cumsum(sizes) - sizes, [len(mesh.faces) for mesh in meshes])
    faces = np.concatenate([mesh.faces for mesh in meshes]) + firsts[:, None]
    return Triangles(vertices, normals, np.concatenate([mesh.uv for mesh in meshes]), uv_m, faces)


class Kit(Sampler):
    """Samples and models one piece of furniture.

    Args:
        sampler: Its random numbers.
        palette: The materials of the room.
    """

    def __init__(self, sampler: Sampler, palette: Palette) -> None:
        super().__init__(sampler.rng, sampler.unseen)
        self.palette = palette
        self._solids: dict[Material, list[_Solid]] = defaultdict(list)
        self._frame = _IDENTITY

    def accent(self) -> Material:
        """Returns one of the room's colours for small things."""
        return self.choice(self.palette.accents)

    def at(
        self,
        x: float = 0,
        y: float = 0,
        z: float = 0,
        yaw: float = 0,
        pitch: float = 0,
        roll: float = 0,
    ) -> "Kit":
        """Returns a kit that adds to the same piece in another frame, as `Builder.at` does."""
        quat = np.empty(4)
        mujoco.mju_euler2Quat(quat, (yaw, pitch, roll), "zyx")
        moved = Kit(self, self.palette)
        moved._solids = self._solids
        moved._frame = self._frame_at((x, y, z), quat)
        return moved

    def _frame_at(self, origin: Vector, quat: Array) -> Array:
        frame = _IDENTITY.copy()
        frame[:3, :3] = quat_to_matrix(quat)
        frame[:3, 3] = origin
        return self._frame @ frame

    def _add(self, mesh: Triangles, scale: Vector, offset: Vector, material: Material) -> None:
        self._solids[material].append(_Solid(mesh, scale, offset, self._frame))

    def box(self, x: Span, y: Span, z: Span, material: Material, radius: float = 0) -> None:
        """Add a box. With a `radius` for its edges, it takes 108 triangles in place of 12."""
        size = (x[1] - x[0], y[1] - y[0], z[1] - z[0])
        centre = ((x[0] + x[1]) / 2, (y[0] + y[1]) / 2, (z[0] + z[1]) / 2)
        if radius:
            self._add(triangles.rounded_box(size, radius), (1, 1, 1), centre, material)
        else:
            self._add(_CUBE, size, centre, material)

    def panel(self, x: float, y: Span, z: Span, material: Material) -> None:
        """Add a rectangle that is seen from the front only."""
        centre = (x, (y[0] + y[1]) / 2, (z[0] + z[1]) / 2)
        self._add(_SQUARE, (1, y[1] - y[0], z[1] - z[0]), centre, material)

    def sheet(self, x: Span, y: Span, z: float, material: Material) -> None:
        """Add a rectangle that is seen from above only."""
        centre = ((x[0] + x[1]) / 2, (y[0] + y[1]) / 2, z)
        self._add(_SQUARE_UP, (x[1] - x[0], y[1] - y[0], 1), centre, material)

    def lathe(
        self, profile: Profile, size: Span, base: Vector, material: Material, sides: int = 8
    ) -> None:
        """Add a round thing.

        Args:
            profile: Its shape for a diameter and a height of 1.
            size: Its diameter and its height.
            base: The middle of its underside.
            material: Its material.
            sides: The number of corners around its axis.
        """
        diameter, height = size
        self._add(triangles.lathe(profile, sides), (diameter, diameter, height), base, material)

    def post(self, size: Span, base: Vector, material: Material, sides: int = 8) -> None:
        """Add an upright cylinder. The arguments are those of `lathe`."""
        self.lathe(_CYLINDER, size, base, material, sides)

    def wheel(self, size: Span, back: Vector, material: Material, sides: int = 10) -> None:
        """Add a cylinder along x, whose `size` is its diameter and its length from `back`."""
        x, y, z = back
        self.at(x, y, z, pitch=math.pi / 2).post(size, (0, 0, 0), material, sides)

    def rod(self, diameter: float, points: Sequence[Vector], material: Material) -> None:
        """Add a thin, bent rod with open ends through the `points`."""
        quat = np.empty(4)
        for start, end in pairwise(points):
            mujoco.mju_quatZ2Vec(quat, np.subtract(end, start, dtype=float))
            scale = (diameter, diameter, math.dist(start, end))
            solid = _Solid(triangles.lathe(_PIPE, 4), scale, (0, 0, 0), self._frame_at(start, quat))
            self._solids[material].append(solid)

    def ball(self, size: Vector, centre: Vector, material: Material) -> None:
        """Add an ellipsoid with the diameters `size`."""
        self._add(_BALL, size, centre, material)

    def leaf(self, length: float, width: float, material: Material) -> None:
        """Add a leaf that grows from the origin along x."""
        self._add(_LEAF, (length, width, length), (0, 0, 0), material)

    def thing(self) -> Builder:
        """Returns all that has been added, with one mesh for each material."""
        thing = Builder()
        if not self._solids:
            return thing
        whole = _meshed([solid for solids in self._solids.values() for solid in solids])
        first_vertex = 0
        first_face = 0
        for material, solids in self._solids.items():
            end_vertex = first_vertex + sum(len(solid.mesh.vertices) for solid in solids)
            end_face = first_face + sum(len(solid.mesh.faces) for solid in solids)
            mesh = Triangles(
                vertices=whole.vertices[first_vertex:end_vertex],
                normals=whole.normals[first_vertex:end_vertex],
                uv=whole.uv[first_vertex:end_vertex],
                uv_m=whole.uv_m[first_vertex:end_vertex],
                faces=whole.faces[first_face:end_face] - first_vertex,
            )
            thing.parts[material] = [mesh]
            first_vertex = end_vertex
            first_face = end_face
        return thing

    def piece(self) -> Piece:
        """Returns all that has been added, measured and moved to the origin."""
        return Piece.of(self.thing())
