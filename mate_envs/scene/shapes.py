"""Short ways to add geoms to a body. Sizes are full lengths in metres, not MuJoCo's half-sizes."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, yaw_quat
from mate_envs.base.pose import Pose

#: A point, a size, or a colour as RGB or RGBA from 0 to 1.
Vector = Sequence[float]


class GeomOptions(TypedDict, total=False):
    """Further attributes of a geom, with the meaning that they have in MJCF."""

    name: str
    quat: Array
    group: int
    mass: float
    density: float
    contype: int
    conaffinity: int
    friction: Vector
    solref: Vector


class _LooksOnly(TypedDict):
    contype: int
    conaffinity: int
    density: float


#: Pass as `**LOOKS_ONLY` for a geom that is rendered, but has no mass and touches nothing.
LOOKS_ONLY = _LooksOnly(contype=0, conaffinity=0, density=0)
#: The friction of plastic, laminate or glass.
SMOOTH = (0.35, 0.005, 0.0001)
#: Geoms of this group are not rendered.
INVISIBLE_GROUP = 4
WHITE = (0.95, 0.95, 0.92)
STEEL = (0.62, 0.64, 0.68)


def set_pose(body: mujoco.MjsBody, pose: Pose, height_m: float = 0.0) -> None:
    """Place `body` at `pose` in its parent's frame, `height_m` above the parent's origin."""
    body.pos = (pose.x, pose.y, height_m)
    body.quat = yaw_quat(pose.yaw)


def _rgba(colour: Vector) -> Vector:
    return (*colour, 1) if len(colour) == 3 else colour


def box(
    body: mujoco.MjsBody,
    size: Vector,
    centre: Vector,
    colour: Vector,
    **options: Unpack[GeomOptions],
) -> mujoco.MjsGeom:
    """Add a box along the body's axes.

    Args:
        body: The body to add to.
        size: The lengths along x, y and z.
        centre: The centre, in the body's frame.
        colour: RGB or RGBA.
        **options: Further attributes.

    Returns:
        The new geom.
    """
    return body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=np.divide(size, 2),
        pos=centre,
        rgba=_rgba(colour),
        **options,
    )


def cylinder(
    body: mujoco.MjsBody,
    diameter: float,
    start: Vector,
    end: Vector,
    colour: Vector,
    **options: Unpack[GeomOptions],
) -> mujoco.MjsGeom:
    """Add a cylinder.

    Args:
        body: The body to add to.
        diameter: The diameter.
        start: The centre of one face, in the body's frame.
        end: The centre of the other face.
        colour: RGB or RGBA.
        **options: Further attributes.

    Returns:
        The new geom.
    """
    return body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_CYLINDER,
        size=(diameter / 2, 0, 0),
        fromto=(*start, *end),
        rgba=_rgba(colour),
        **options,
    )


def capsule(
    body: mujoco.MjsBody,
    diameter: float,
    start: Vector,
    end: Vector,
    colour: Vector,
    **options: Unpack[GeomOptions],
) -> mujoco.MjsGeom:
    """Add a capsule. Its collisions cost less than a cylinder's.

    Args:
        body: The body to add to.
        diameter: The diameter.
        start: The centre of one round end, in the body's frame.
        end: The centre of the other round end.
        colour: RGB or RGBA.
        **options: Further attributes.

    Returns:
        The new geom.
    """
    return body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_CAPSULE,
        size=(diameter / 2, 0, 0),
        fromto=(*start, *end),
        rgba=_rgba(colour),
        **options,
    )


def sphere(
    body: mujoco.MjsBody,
    diameter: float,
    centre: Vector,
    colour: Vector,
    **options: Unpack[GeomOptions],
) -> mujoco.MjsGeom:
    """Add a sphere.

    Args:
        body: The body to add to.
        diameter: The diameter.
        centre: The centre, in the body's frame.
        colour: RGB or RGBA.
        **options: Further attributes.

    Returns:
        The new geom.
    """
    return body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_SPHERE,
        size=(diameter / 2, 0, 0),
        pos=centre,
        rgba=_rgba(colour),
        **options,
    )
