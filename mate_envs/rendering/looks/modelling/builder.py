"""Puts solids together into a thing, such as a chair. Sizes are full lengths in metres."""

from collections.abc import Sequence

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, quat_to_matrix
from mate_envs.rendering.looks.modelling import triangles
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.scene.shapes import Vector

_ORIGIN = (0, 0, 0)


class Builder:
    """Collects solids by material. Those of one material become one geom, which is cheap to render.

    Attributes:
        parts: The meshes of each material, in the frame of the first builder.
    """

    def __init__(self) -> None:
        self.parts: dict[Material, list[Triangles]] = {}
        self._origin = np.zeros(3)
        self._axes = np.eye(3)

    def _child(self, origin: Vector, axes: Array) -> "Builder":
        child = Builder()
        child.parts = self.parts
        child._origin = self._origin + self._axes @ origin
        child._axes = self._axes @ axes
        return child

    def at(
        self, origin: Vector = _ORIGIN, yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0
    ) -> "Builder":
        """Get a builder that adds to the same thing, in another frame.

        Args:
            origin: The new frame's origin in this one.
            yaw: Its turn about z, in radians.
            pitch: Its turn about the new y. A positive one lowers the x axis.
            roll: Its turn about the new x.

        Returns:
            The builder.
        """
        quat = np.empty(4)
        mujoco.mju_euler2Quat(quat, (yaw, pitch, roll), "zyx")
        return self._child(origin, quat_to_matrix(quat))

    def add(self, mesh: Triangles, material: Material, centre: Vector = _ORIGIN) -> None:
        """Add a `mesh` of that `material`, with its origin at `centre`."""
        vertices = (mesh.vertices + centre) @ self._axes.T + self._origin
        placed = mesh._replace(vertices=vertices, normals=mesh.normals @ self._axes.T)
        self.parts.setdefault(material, []).append(placed)

    def box(self, size: Vector, centre: Vector, material: Material, radius: float = 0.0) -> None:
        """Add a box.

        Args:
            size: Its lengths along x, y and z.
            centre: Its centre.
            material: Its material.
            radius: The radius of its edges. Round edges take 108 triangles, and sharp ones 12.
        """
        mesh = triangles.rounded_box(size, radius) if radius else triangles.box(size)
        self.add(mesh, material, centre)

    def panel(self, width: float, height: float, centre: Vector, material: Material) -> None:
        """Add a rectangle of `width` along y and `height` along z, which is seen from +x only."""
        self.add(triangles.rectangle(width, height), material, centre)

    def sheet(self, depth: float, width: float, centre: Vector, material: Material) -> None:
        """Add a rectangle of `depth` along x and `width` along y, which is seen from above only."""
        self.at(centre, pitch=-np.pi / 2).panel(width, depth, _ORIGIN, material)

    def lathe(
        self,
        profile: Sequence[Sequence[float]],
        base: Vector,
        material: Material,
        sides: int = 12,
    ) -> None:
        """Add a round thing, such as a bottle.

        Args:
            profile: Points (radius, z), as for `triangles.lathe`.
            base: Where the profile's origin lies.
            material: Its material.
            sides: The number of corners around its axis.
        """
        self.add(triangles.lathe(profile, sides), material, base)

    def cylinder(
        self, diameter: float, start: Vector, end: Vector, material: Material, sides: int = 8
    ) -> None:
        """Add a cylinder of that `diameter` between the points `start` and `end`."""
        axis = np.subtract(end, start, dtype=float)
        length = float(np.linalg.norm(axis))
        quat = np.empty(4)
        mujoco.mju_quatZ2Vec(quat, axis)
        radius = diameter / 2
        profile = [(0, 0), (radius, 0), (radius, length), (0, length)]
        self._child(start, quat_to_matrix(quat)).lathe(profile, _ORIGIN, material, sides)

    def ellipsoid(self, size: Vector, centre: Vector, material: Material, sides: int = 10) -> None:
        """Add an ellipsoid with the diameters `size` along x, y and z."""
        self.add(triangles.ellipsoid(size, sides), material, centre)
