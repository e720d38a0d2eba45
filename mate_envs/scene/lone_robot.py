"""A light model of one robot on a floor, for what concerns walking alone."""

import mujoco

from mate_envs.base.arrays import Array
from mate_envs.robot.model import robot_spec, set_gains
from mate_envs.scene.build import set_physics


def lone_robot(kp: Array, kd: Array, *rigid: str, solid: tuple[str, ...] = ()) -> mujoco.MjSpec:
    """Make a model of one robot on a plane. By default, only its soles collide.

    Args:
        kp: The position gains of all motors.
        kd: Their damping gains.
        *rigid: Words such as `"hand"`. Joints with one of them in their names are left out.
        solid: The endings of the names of further links that keep their colliders.

    Returns:
        The model's spec.
    """
    spec = robot_spec()
    set_physics(spec)
    set_gains(spec, kp, kd)
    # The soles are the robot's only spheres.
    other_geoms = [
        geom
        for geom in spec.geoms
        if geom.type != mujoco.mjtGeom.mjGEOM_SPHERE and not geom.parent.name.endswith(solid)
    ]
    locked = [
        element
        for element in (*spec.actuators, *spec.joints)
        if any(word in element.name for word in rigid)
    ]
    for element in (*locked, *other_geoms):
        spec.delete(element)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    return spec
