"""A light model of one robot on a floor, for what concerns walking alone."""

import mujoco

from mate_envs.base.arrays import Array
from mate_envs.robot.model import robot_spec, set_gains
from mate_envs.scene.build import set_physics


def lone_robot(kp: Array, kd: Array, *rigid: str) -> mujoco.MjSpec:
    """Only its soles collide. Joints with one of the words ``rigid`` in their names are left out."""
    spec = robot_spec()
    set_physics(spec)
    set_gains(spec, kp, kd)
    solids = [geom for geom in spec.geoms if geom.type != mujoco.mjtGeom.mjGEOM_SPHERE]
    moving = [
        each for each in (*spec.actuators, *spec.joints) if any(word in each.name for word in rigid)
    ]
    for element in (*moving, *solids):
        spec.delete(element)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    return spec
