"""The model that the arms' IK works in: both arms on a fixed torso, with capsules to keep apart."""

import functools

import mujoco
import numpy as np

from mate_envs.motion.hand_points import on_side
from mate_envs.motion.ik import arms_spec
from mate_envs.motion.lower_body import add_legs
from mate_envs.robot import g1

# About what a person's right arm can do. Beyond it lie flipped poses, with no way back.
_HUMAN_RANGES_RAD = {
    "shoulder_pitch": (-2.4, 1.3),
    "shoulder_roll": (-1.4, -0.05),
    "shoulder_yaw": (-1.5, 1.5),
    "elbow": (-1.04, 1.35),
}
# Capsules around the trunk's colliders, in the torso frame: radius, then both ends.
_TRUNK_CAPSULES_M = (
    (0.08, (0.005, -0.025, -0.11, 0.005, -0.025, 0.23)),
    (0.08, (0.005, 0.025, -0.11, 0.005, 0.025, 0.23)),
    (0.07, (0.008, 0, 0.3, 0.008, 0, 0.415)),
)
# MuJoCo reports a contact, and so the IK gets a constraint, from this distance to an obstacle on.
_CONTACT_MARGIN_M = 0.08
_CAPSULE = mujoco.mjtGeom.mjGEOM_CAPSULE


def _limit_to_human_range(spec: mujoco.MjSpec, side: str) -> None:
    for (name, limits), mirror in zip(_HUMAN_RANGES_RAD.items(), g1.ARM_MIRROR, strict=False):
        sign = mirror if side == "left" else 1
        spec.joint(f"{side}/{side}_{name}_joint").range = np.sort(np.multiply(limits, sign))


def _wrap_hand_in_capsules(spec: mujoco.MjSpec, side: str) -> None:
    """One capsule holds the palm with the fingers, and one the thumb, whatever the grip."""
    wrist = spec.body(f"{side}/{side}_wrist_yaw_link")
    spec.delete(wrist.geoms[0])
    palm = (0.07, 0, 0, 0.18, 0, 0)
    thumb = (0.07, 0, 0, *on_side((0.06, 0.11, 0), side))
    wrist.add_geom(type=_CAPSULE, size=(0.05, 0, 0), fromto=palm, density=0)
    wrist.add_geom(type=_CAPSULE, size=(0.03, 0, 0), fromto=thumb, density=0)


def _add_capsules_for_a_squat(spec: mujoco.MjSpec, side: str) -> None:
    """The hip, which a squat does not turn against the thigh, and the wide open thumb."""
    hip = (-0.005, 0, 0.134, -0.005, 0, 0.054)
    spec.body(f"{side}_hip_yaw_link").add_geom(type=_CAPSULE, size=(0.045, 0, 0), fromto=hip)
    thumb = (*on_side((0.01, 0.085, 0), side), *on_side((0.05, 0.1, 0), side))
    wrist = spec.body(f"{side}/{side}_wrist_yaw_link")
    wrist.add_geom(type=_CAPSULE, size=(0.015, 0, 0), fromto=thumb, density=0)


@functools.cache
def arm_model(with_legs: bool) -> mujoco.MjModel:
    """Returns the shared model, `with_legs` or without them.

    Its only constraints are the distances from the arms to the trunk and the legs.
    """
    spec = arms_spec(g1.SIDES)
    if with_legs:
        add_legs(spec)
        for side in g1.SIDES:
            _add_capsules_for_a_squat(spec, side)
    for radius, ends in _TRUNK_CAPSULES_M:
        spec.worldbody.add_geom(type=_CAPSULE, size=(radius, 0, 0), fromto=ends)
    for side in g1.SIDES:
        _limit_to_human_range(spec, side)
        _wrap_hand_in_capsules(spec, side)
    for geom in spec.geoms:
        is_obstacle = geom.parent.name == "world" or geom.parent.mocap
        geom.contype = int(is_obstacle)
        geom.conaffinity = int(not is_obstacle)
        geom.condim = 1  # no friction, so that each contact is one constraint
        geom.margin = _CONTACT_MARGIN_M if is_obstacle else 0
    spec.option.disableflags = mujoco.mjtDisableBit.mjDSBL_LIMIT
    spec.option.jacobian = mujoco.mjtJacobian.mjJAC_DENSE
    return spec.compile()
