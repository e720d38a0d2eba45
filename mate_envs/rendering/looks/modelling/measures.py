"""The sizes and places of a scene's own geoms, which skins and clutter are fitted to."""

from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.sampler import Rgb

_GEOM = mujoco.mjtGeom
#: For each type of geom, the matrix that takes MuJoCo's `size` to the half-lengths along its axes.
_HALF_LENGTHS = {
    _GEOM.mjGEOM_SPHERE: np.array([(1, 0, 0), (1, 0, 0), (1, 0, 0)]),
    _GEOM.mjGEOM_CYLINDER: np.array([(1, 0, 0), (1, 0, 0), (0, 1, 0)]),
    _GEOM.mjGEOM_CAPSULE: np.array([(1, 0, 0), (1, 0, 0), (1, 1, 0)]),
}


def rotation(quat: Array) -> Array:
    """Returns the rotation matrix of the quaternion `quat`, which need not have unit length."""
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat / np.linalg.norm(quat))
    return matrix.reshape(3, 3)


class Shape(NamedTuple):
    """A primitive geom, in the frame of its body.

    Attributes:
        size: Its full lengths along its own axes. The axis of a cylinder or a capsule is z.
        centre: Its centre.
        axes: Its own axes, as columns.
        colour: Its RGB.
    """

    size: Array
    centre: Array
    axes: Array
    colour: Rgb

    @property
    def diameter(self) -> float:
        """The diameter of a round geom."""
        return float(self.size[0])

    @property
    def low(self) -> Array:
        """The lowest x, y and z of its bounding box."""
        return self.centre - np.abs(self.axes) @ self.size / 2

    @property
    def high(self) -> Array:
        """The highest x, y and z of its bounding box."""
        return self.centre + np.abs(self.axes) @ self.size / 2


def measure(body: mujoco.MjsBody) -> list[Shape]:
    """Measure a body's own geoms. Randomisation scales props, so a prop's fields do not say this.

    Args:
        body: A body of a spec that was read from a `SceneSource`.

    Returns:
        Its geoms, in the order in which the prop's `build` added them.
    """
    shapes = []
    for geom in body.geoms:
        half_lengths = _HALF_LENGTHS.get(geom.type, np.eye(3)) @ geom.size
        red, green, blue = geom.rgba[:3].tolist()
        colour = (red, green, blue)
        shapes.append(Shape(2 * half_lengths, geom.pos.copy(), rotation(geom.quat), colour))
    return shapes
