"""The simulated G1: Menagerie's bodies with simple colliders, our servos and our cameras."""

import functools
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.menagerie import stock_spec

#: The geom group of the colliders. MuJoCo renders it by default, but we render meshes instead.
COLLIDER_GROUP = 2

_Point = tuple[float, float, float]


class _Capsule(NamedTuple):
    """A collider, in metres in the frame of its link."""

    link: str
    radius: float
    start: _Point
    end: _Point


_TRUNK = (
    _Capsule("pelvis", 0.07, (0, -0.03, -0.08), (0, 0.03, -0.08)),
    _Capsule("torso_link", 0.055, (0.005, 0, -0.02), (0.005, 0, 0.05)),
    _Capsule("torso_link", 0.08, (0.005, -0.025, 0.09), (0.005, -0.025, 0.23)),
    _Capsule("torso_link", 0.08, (0.005, 0.025, 0.09), (0.005, 0.025, 0.23)),
    _Capsule("torso_link", 0.07, (0.008, 0, 0.36), (0.008, 0, 0.415)),
)
# The right side; the left is its mirror image.
_LIMBS = (
    _Capsule("hip_roll_link", 0.045, (0.02, 0, 0.01), (0.02, 0, -0.07)),
    _Capsule("hip_yaw_link", 0.05, (0, 0, -0.02), (-0.07, 0, -0.17)),
    _Capsule("knee_link", 0.04, (0.01, 0, -0.02), (0.01, 0, -0.25)),
    _Capsule("ankle_roll_link", 0.02, (-0.045, 0, -0.005), (0.12, 0, -0.005)),
    _Capsule("shoulder_yaw_link", 0.033, (0, 0, 0.05), (0.01, 0, -0.08)),
    _Capsule("elbow_link", 0.032, (0, 0, -0.01), (0.1, 0, -0.01)),
    _Capsule("wrist_pitch_link", 0.029, (-0.01, 0, 0), (0.06, 0, 0)),
)
_FINGERS = (
    _Capsule("hand_thumb_1_link", 0.013, (0, 0.005, 0), (0, 0.042, 0)),
    _Capsule("hand_thumb_2_link", 0.010, (0, 0.005, 0), (0, 0.042, 0)),
    _Capsule("hand_middle_0_link", 0.013, (0.005, 0, 0), (0.042, 0, 0)),
    _Capsule("hand_middle_1_link", 0.010, (0.005, 0, 0), (0.042, 0, 0)),
    _Capsule("hand_index_0_link", 0.013, (0.005, 0, 0), (0.042, 0, 0)),
    _Capsule("hand_index_1_link", 0.010, (0.005, 0, 0), (0.042, 0, 0)),
)
# Neighbours whose colliders overlap although the real links do not.
_OVERLAPPING = (
    ("pelvis", "torso_link"),
    ("pelvis", "{side}_hip_roll_link"),
    ("{side}_knee_link", "{side}_ankle_roll_link"),
    ("{side}_elbow_link", "{side}_wrist_pitch_link"),
    ("{side}_wrist_yaw_link", "{side}_hand_thumb_1_link"),
    ("{side}_wrist_pitch_link", "{side}_hand_thumb_1_link"),
)
_RUBBER = {
    "condim": 4,
    "friction": (1.0, 0.01, 0.001),
    "solref": (0.01, 1),
    "solimp": (0.95, 0.99, 0.001, 0.5, 2),
    "priority": 1,
}
_COLLIDER = {"group": COLLIDER_GROUP, "density": 0, "rgba": (0.7, 0.7, 0.7, 1)}
# The factor that mirrors a point of the right side onto each side.
_MIRRORS = {"left": np.array([1, -1, 1]), "right": np.array([1, 1, 1])}
_PALM_HALF_SIZE_M = (0.043, 0.02, 0.042)
_RIGHT_PALM_CENTRE_M = (0.085, -0.0035, 0)


def _strip(spec: mujoco.MjSpec) -> None:
    """Keep the bodies, the joints and the four contact spheres of each foot."""
    geoms = [geom for geom in spec.geoms if geom.type != mujoco.mjtGeom.mjGEOM_SPHERE]
    kinds = (spec.keys, spec.sensors, spec.actuators, spec.lights, spec.sites, geoms, spec.meshes)
    for elements in kinds:
        for element in elements:
            spec.delete(element)


def _on_side(capsule: _Capsule, side: str) -> _Capsule:
    mirror = _MIRRORS[side]
    start = tuple(mirror * capsule.start)
    end = tuple(mirror * capsule.end)
    return _Capsule(f"{side}_{capsule.link}", capsule.radius, start, end)


def _add_capsule(spec: mujoco.MjSpec, capsule: _Capsule, rubber: bool = False) -> None:
    surface = _RUBBER if rubber else {}
    spec.body(capsule.link).add_geom(
        type=mujoco.mjtGeom.mjGEOM_CAPSULE,
        size=(capsule.radius, 0, 0),
        fromto=(*capsule.start, *capsule.end),
        **_COLLIDER,
        **surface,
    )


def _add_colliders(spec: mujoco.MjSpec) -> None:
    for capsule in _TRUNK:
        _add_capsule(spec, capsule)
    for side, mirror in _MIRRORS.items():
        for capsule in _LIMBS:
            _add_capsule(spec, _on_side(capsule, side))
        for capsule in _FINGERS:
            _add_capsule(spec, _on_side(capsule, side), rubber=True)
        wrist = spec.body(f"{side}_wrist_yaw_link")
        wrist.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=_PALM_HALF_SIZE_M,
            pos=mirror * _RIGHT_PALM_CENTRE_M,
            **_COLLIDER,
            **_RUBBER,
        )
        wrist.add_site(name=f"{side}_hand", pos=mirror * g1.GRASP_POINT_M)


def _exclude_overlaps(spec: mujoco.MjSpec) -> None:
    pairs = set()
    for side in g1.SIDES:
        for first, second in _OVERLAPPING:
            pairs.add((first.format(side=side), second.format(side=side)))
    for first, second in sorted(pairs):
        spec.add_exclude(bodyname1=first, bodyname2=second)


def _add_servos(spec: mujoco.MjSpec) -> None:
    for name in g1.JOINT_NAMES:
        joint = spec.joint(f"{name}_joint")
        joint.armature = 0.002 if "hand" in name else 0.01
        # Menagerie's dry friction of 0.1 N m shifts a servo by 5 mrad at most, and its constraints
        # would cost a sixth of a physics step.
        joint.frictionloss = 0
        spec.add_actuator(name=name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    set_gains(spec, g1.KP, g1.KD)


def set_gains(spec: mujoco.MjSpec, kp: Array, kd: Array, prefix: str = "") -> None:
    """Set the gains of one robot's servos.

    Args:
        spec: The robot, or a scene that it is attached to.
        kp: The stiffness of its 43 joints, in N m/rad.
        kd: Their damping, in N m s/rad.
        prefix: The prefix of the robot's names in a scene.
    """
    for name, stiffness, damping in zip(g1.JOINT_NAMES, kp, kd, strict=True):
        spec.actuator(prefix + name).set_to_position(kp=stiffness, kv=damping)


def _add_cameras(spec: mujoco.MjSpec) -> None:
    for name, camera in g1.CAMERAS.items():
        _, left, up = camera.axes.T
        spec.body(camera.link).add_camera(
            name=name, pos=camera.position_m, xyaxes=(*-left, *up), fovy=camera.fovy_deg
        )


def robot_spec() -> mujoco.MjSpec:
    """Returns a new spec of one robot without meshes, to attach to a scene under a prefix."""
    return _template().copy()


@functools.cache
def _template() -> mujoco.MjSpec:
    spec = stock_spec()
    _strip(spec)
    _add_colliders(spec)
    _exclude_overlaps(spec)
    _add_servos(spec)
    _add_cameras(spec)
    return spec


@functools.cache
def robot_model() -> mujoco.MjModel:
    """Returns one compiled robot, for its frames and masses. It is shared: do not change it."""
    return robot_spec().compile()
