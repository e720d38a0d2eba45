"""The sizes and places of a scene's own geoms, which skins and clutter are fitted to."""

from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, quat_to_matrix
from mate_envs.rendering.looks.sampler import Rgb
from mate_envs.rendering.queries.geom_names import LOOK_PREFIX
from mate_envs.scene.props import Table
from mate_envs.sim.task import Task

_GEOM = mujoco.mjtGeom
_BOX_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
#: For each type of geom, the matrix that takes MuJoCo's `size` to the half-lengths along its axes.
_HALF_LENGTHS = {
    _GEOM.mjGEOM_SPHERE: np.array([(1, 0, 0), (1, 0, 0), (1, 0, 0)]),
    _GEOM.mjGEOM_CYLINDER: np.array([(1, 0, 0), (1, 0, 0), (0, 1, 0)]),
    _GEOM.mjGEOM_CAPSULE: np.array([(1, 0, 0), (1, 0, 0), (1, 1, 0)]),
}


def rotation(quat: Array) -> Array:
    """Returns the rotation matrix of the quaternion `quat`, which need not have unit length."""
    return quat_to_matrix(quat / np.linalg.norm(quat))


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


def _own_geoms(body: mujoco.MjsBody) -> list[mujoco.MjsGeom]:
    return [geom for geom in body.geoms if not geom.meshname.startswith(LOOK_PREFIX)]


def _shape(geom: mujoco.MjsGeom) -> Shape:
    half_lengths = _HALF_LENGTHS.get(geom.type, np.eye(3)) @ geom.size
    red, green, blue = geom.rgba[:3].tolist()
    return Shape(2 * half_lengths, geom.pos.copy(), rotation(geom.quat), (red, green, blue))


def measure(body: mujoco.MjsBody) -> list[Shape]:
    """Measure a body's own geoms. Randomisation scales props, so a prop's fields do not say this.

    Args:
        body: A body of a spec that was read from a `SceneSource`.

    Returns:
        Its geoms, in the order in which the prop's `build` added them.
    """
    return [_shape(geom) for geom in _own_geoms(body)]


def _mesh_corners(mesh: mujoco.MjsMesh) -> Array:
    vertices = np.reshape(list(mesh.uservert), (-1, 3)) * mesh.scale
    return np.where(_BOX_CORNERS > 0, vertices.max(axis=0), vertices.min(axis=0))


def corners_of(body: mujoco.MjsBody, spec: mujoco.MjSpec) -> Array:
    """Find the bounding boxes of a prop's geoms, with its joints at rest.

    Args:
        body: The prop's body. The bodies below it count too.
        spec: The scene, which has its meshes.

    Returns:
        The corners of each box in the body's frame, of shape (geoms, 8, 3).
    """
    boxes = [np.empty((0, 8, 3))]
    for geom in _own_geoms(body):
        shape = _shape(geom)
        if geom.type != _GEOM.mjGEOM_MESH:
            corners = _BOX_CORNERS * shape.size
        elif spec.mesh(geom.meshname).file:
            continue  # a `Mesh` is shown from files, and collides as hulls that enclose those
        else:
            corners = _mesh_corners(spec.mesh(geom.meshname))
        boxes.append((corners @ shape.axes.T + shape.centre)[None])
    for child in body.bodies:
        boxes.append(corners_of(child, spec) @ rotation(child.quat).T + child.pos)
    return np.concatenate(boxes)


def standard_tables(spec: mujoco.MjSpec, task: Task) -> list[Table]:
    """Returns the tables of the `task` that are in the scene `spec`, and whose top is known.

    The top of a subclass with its own `build` could be anywhere.
    """
    tables = [prop for prop in task.props if isinstance(prop, Table)]
    standard = [table for table in tables if type(table).build is Table.build]
    return [table for table in standard if spec.body(table.name) is not None]
