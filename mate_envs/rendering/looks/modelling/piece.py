"""A thing of known size that stands against a wall, or hangs on it."""

from typing import NamedTuple

import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.triangles import joined


class Piece(NamedTuple):
    """A piece of furniture. Make one with `Piece.of`.

    Attributes:
        thing: Its solids. Its back is at x = 0, its front faces +x, its middle is at y = 0, and
            the floor is at z = 0.
        width_m: Its size along y.
        depth_m: Its size along x.
        height_m: The height of its top above the floor.
        bottom_m: The height of its underside. It is 0, unless the piece hangs on the wall.
    """

    thing: Builder
    width_m: float
    depth_m: float
    height_m: float
    bottom_m: float = 0.0

    @classmethod
    def of(cls, thing: Builder) -> "Piece":
        """Measure a `thing` whose front faces +x, and move it along x and y to the origin."""
        meshes = {material: joined(parts) for material, parts in thing.parts.items()}
        vertices = np.concatenate([mesh.vertices for mesh in meshes.values()])
        left, right = vertices[:, 1].min(), vertices[:, 1].max()
        back, front = vertices[:, 0].min(), vertices[:, 0].max()
        bottom, top = vertices[:, 2].min(), vertices[:, 2].max()
        moved = Builder()
        for material, mesh in meshes.items():
            mesh.vertices[:] -= (back, (left + right) / 2, 0)
            moved.parts[material] = [mesh]
        return cls(moved, float(right - left), float(front - back), float(top), float(bottom))

    @property
    def triangles(self) -> int:
        """How many triangles it has."""
        return sum(len(mesh.faces) for meshes in self.thing.parts.values() for mesh in meshes)

    def add_to(self, builder: Builder) -> None:
        """Add the piece at the origin of the `builder`."""
        for material, meshes in self.thing.parts.items():
            for mesh in meshes:
                builder.add(mesh, material)
