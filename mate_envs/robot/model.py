"""The G1 as we simulate it: Menagerie's bodies with light colliders, our servos and cameras, and no meshes."""

import functools
from collections.abc import Iterator

import mujoco
import numpy as np

from mate_envs.robot import g1
from mate_envs.robot.menagerie import stock_spec

#: The geom group of the colliders. MuJoCo draws it by default; our renderer draws meshes instead.
COLLIDER_GROUP = 2

_Point = tuple[float, float, float]
_Capsule = tuple[str, float, _Point, _Point]  # link, radius, from, to

_TRUNK: tuple[_Capsule, ...] = (
    ("pelvis", 0.07, (0, -0.03, -0.08), (0, 0.03, -0.08)),
    ("torso_link", 0.055, (0.005, 0, -0.02), (0.005, 0, 0.05)),
    ("torso_link", 0.08, (0.005, -0.025, 0.09), (0.005, -0.025, 0.23)),
    ("torso_link", 0.08, (0.005, 0.025, 0.09), (0.005, 0.025, 0.23)),
    ("torso_link", 0.07, (0.008, 0, 0.36), (0.008, 0, 0.415)),
)
# The right side; the left is its mirror image.
_LIMBS: tuple[_Capsule, ...] = (
    ("hip_roll_link", 0.045, (0.02, 0, 0.01), (0.02, 0, -0.07)),
    ("hip_yaw_link", 0.05, (0, 0, -0.02), (-0.07, 0, -0.17)),
    ("knee_link", 0.04, (0.01, 0, -0.02), (0.01, 0, -0.25)),
    ("ankle_roll_link", 0.02, (-0.045, 0, -0.005), (0.12, 0, -0.005)),
    ("shoulder_yaw_link", 0.033, (0, 0, 0.05), (0.01, 0, -0.08)),
    ("elbow_link", 0.032, (0, 0, -0.01), (0.1, 0, -0.01)),
    ("wrist_pitch_link", 0.029, (-0.01, 0, 0), (0.06, 0, 0)),
)
_FINGERS: tuple[_Capsule, ...] = (
    ("hand_thumb_1_link", 0.013, (0, 0.005, 0), (0, 0.042, 0)),
    ("hand_thumb_2_link", 0.010, (0, 0.005, 0), (0, 0.042, 0)),
    ("hand_middle_0_link", 0.013, (0.005, 0, 0), (0.042, 0, 0)),
    ("hand_middle_1_link", 0.010, (0.005, 0, 0), (0.042, 0, 0)),
    ("hand_index_0_link", 0.013, (0.005, 0, 0), (0.042, 0, 0)),
    ("hand_index_1_link", 0.010, (0.005, 0, 0), (0.042, 0, 0)),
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


def _sides() -> Iterator[tuple[str, np.ndarray]]:
    """Each side with the factor that mirrors a right-side point onto it."""
    yield "left", np.array([1, -1, 1])
    yield "right", np.array([1, 1, 1])


def _strip(spec: mujoco.MjSpec) -> None:
    """Keep the bodies, the joints and the four contact spheres of each foot."""
    geoms = [geom for geom in spec.geoms if geom.type != mujoco.mjtGeom.mjGEOM_SPHERE]
    for element in (
        *spec.keys,
        *spec.sensors,
        *spec.actuators,
        *spec.lights,
        *spec.sites,
        *geoms,
        *spec.meshes,
    ):
        spec.delete(element)


def _add_colliders(spec: mujoco.MjSpec) -> None:
    capsule = mujoco.mjtGeom.mjGEOM_CAPSULE
    for link, radius, start, end in _TRUNK:
        spec.body(link).add_geom(
            type=capsule, size=(radius, 0, 0), fromto=(*start, *end), **_COLLIDER
        )
    for side, mirror in _sides():
        for capsules, surface in ((_LIMBS, {}), (_FINGERS, _RUBBER)):
            for link, radius, start, end in capsules:
                ends = (*(mirror * start), *(mirror * end))
                body = spec.body(f"{side}_{link}")
                body.add_geom(
                    type=capsule, size=(radius, 0, 0), fromto=ends, **_COLLIDER, **surface
                )
        wrist = spec.body(f"{side}_wrist_yaw_link")
        palm = {"size": (0.043, 0.02, 0.042), "pos": mirror * (0.085, -0.0035, 0)}
        wrist.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, **palm, **_COLLIDER, **_RUBBER)
        wrist.add_site(name=f"{side}_hand", pos=mirror * g1.GRASP_POINT_M)
    for first, second in sorted(
        {(a.format(side=s), b.format(side=s)) for a, b in _OVERLAPPING for s in g1.SIDES}
    ):
        spec.add_exclude(bodyname1=first, bodyname2=second)


def _add_servos(spec: mujoco.MjSpec) -> None:
    for name in g1.JOINT_NAMES:
        joint = spec.joint(f"{name}_joint")
        # No dry friction: 0.1 N m shifts a servo by 5 mrad at most, and its solver rows cost a sixth of a step.
        joint.armature, joint.frictionloss = 0.002 if "hand" in name else 0.01, 0
        spec.add_actuator(name=name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    set_gains(spec, g1.KP, g1.KD)


def set_gains(spec: mujoco.MjSpec, kp: np.ndarray, kd: np.ndarray, prefix: str = "") -> None:
    """Of one robot's 43 servos."""
    for name, stiffness, damping in zip(g1.JOINT_NAMES, kp, kd, strict=True):
        spec.actuator(prefix + name).set_to_position(kp=stiffness, kv=damping)


def _add_cameras(spec: mujoco.MjSpec) -> None:
    for name, camera in g1.CAMERAS.items():
        _, left, up = camera.axes.T
        spec.body(camera.link).add_camera(
            name=name, pos=camera.position_m, xyaxes=(*-left, *up), fovy=camera.fovy_deg
        )


def robot_spec() -> mujoco.MjSpec:
    """A new spec of one robot, to attach to a scene under a prefix."""
    return _template().copy()


@functools.cache
def _template() -> mujoco.MjSpec:
    spec = stock_spec()
    _strip(spec)
    _add_colliders(spec)
    _add_servos(spec)
    _add_cameras(spec)
    return spec


@functools.cache
def robot_model() -> mujoco.MjModel:
    """One robot, compiled, as a source of its frames and masses. It is shared: do not change it."""
    return robot_spec().compile()
