"""Short ways to add geoms to a prop. Sizes are full lengths in metres, not MuJoCo's half-sizes."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from mate_envs.base.arrays import yaw_quat
from mate_envs.base.pose import Pose

Vector = Sequence[float]

#: Pass as ``**LOOKS_ONLY`` for a geom that is drawn but has no mass and touches nothing.
LOOKS_ONLY: dict[str, Any] = {"contype": 0, "conaffinity": 0, "density": 0}
#: Plastic, laminate or glass.
SMOOTH: dict[str, Any] = {"friction": (0.35, 0.005, 0.0001)}
WHITE, STEEL = (0.95, 0.95, 0.92), (0.62, 0.64, 0.68)


def put(body: mujoco.MjsBody, pose: Pose, height_m: float = 0.0) -> None:
    """Place a body in its parent."""
    body.pos, body.quat = (pose.x, pose.y, height_m), yaw_quat(pose.yaw)


def _add(body: mujoco.MjsBody, colour: Vector, **attributes: Any) -> mujoco.MjsGeom:
    return body.add_geom(rgba=(*colour, 1)[:4], **attributes)


def box(
    body: mujoco.MjsBody, size: Vector, centre: Vector, colour: Vector, **more: Any
) -> mujoco.MjsGeom:
    """A box along the body's axes."""
    return _add(
        body, colour, type=mujoco.mjtGeom.mjGEOM_BOX, size=np.divide(size, 2), pos=centre, **more
    )


def cylinder(
    body: mujoco.MjsBody, diameter: float, start: Vector, end: Vector, colour: Vector, **more: Any
) -> mujoco.MjsGeom:
    """A cylinder between the centres of its two faces."""
    kind = mujoco.mjtGeom.mjGEOM_CYLINDER
    return _add(body, colour, type=kind, size=(diameter / 2, 0, 0), fromto=(*start, *end), **more)


def rod(
    body: mujoco.MjsBody, diameter: float, start: Vector, end: Vector, colour: Vector, **more: Any
) -> mujoco.MjsGeom:
    """A capsule between the centres of its round ends. It collides more cheaply than a cylinder."""
    kind = mujoco.mjtGeom.mjGEOM_CAPSULE
    return _add(body, colour, type=kind, size=(diameter / 2, 0, 0), fromto=(*start, *end), **more)


def ball(
    body: mujoco.MjsBody, diameter: float, centre: Vector, colour: Vector, **more: Any
) -> mujoco.MjsGeom:
    """A sphere."""
    return _add(
        body,
        colour,
        type=mujoco.mjtGeom.mjGEOM_SPHERE,
        size=(diameter / 2, 0, 0),
        pos=centre,
        **more,
    )
