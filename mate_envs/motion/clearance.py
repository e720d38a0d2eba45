"""The part of an arm's IK that keeps it clear of the knees while the robot squats or leans."""

import mink
import mujoco
import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.motion.hand_points import on_side
from mate_envs.motion.lower_body import add_legs

#: The distance that an arm keeps from the legs.
CLEARANCE_M = 0.025
# Against a cost of 1 for the hand's position, a goal inside a leg takes 1/25 of its depth off the
# clearance.
_COST = 5.0
# Capsules around the right hand's fingers and its thumb, in the wrist's frame: radius, both ends.
_DIGITS_M = (
    (0.013, (0.12, 0, 0.029), (0.21, 0, 0.029)),
    (0.013, (0.12, 0, -0.029), (0.21, 0, -0.029)),
    (0.02, (0.06, 0.02, 0), (0.03, 0.085, 0)),
)


def add_obstacles(spec: mujoco.MjSpec, side: str) -> None:
    """Add the legs to the `spec` of the arm on `side`, so that only arm and legs have contacts."""
    for radius, start, end in _DIGITS_M:
        spec.body(f"{side}/{side}_wrist_yaw_link").add_geom(
            type=mujoco.mjtGeom.mjGEOM_CAPSULE,
            size=(radius, 0, 0),
            fromto=(*on_side(start, side), *on_side(end, side)),
            density=0,
        )
    for geom in spec.geoms:
        geom.contype = 0
        geom.conaffinity = 1
        geom.condim = 1  # no friction, so that each contact is one constraint
    for capsule in add_legs(spec):
        capsule.contype = 1
        capsule.conaffinity = 0
        capsule.condim = 1
        capsule.margin = CLEARANCE_M
    spec.option.disableflags = mujoco.mjtDisableBit.mjDSBL_LIMIT
    spec.option.jacobian = mujoco.mjtJacobian.mjJAC_DENSE


class LegClearance(mink.Task):
    """Pushes an arm away from each leg that is nearer than `CLEARANCE_M`.

    mink's own limit for collisions only stops the arm, but a knee also moves towards a resting arm.
    """

    def __init__(self) -> None:
        super().__init__(cost=np.zeros(0))

    def measure(self, configuration: mink.Configuration) -> float:
        """Find the near legs at a `configuration`. Returns the most that a gap lacks, in metres."""
        mujoco.mj_fwdPosition(configuration.model, configuration.data)
        self.cost = np.full(configuration.data.nefc, _COST)
        return float(np.max(-self.compute_error(configuration), initial=0))

    @override
    def compute_error(self, configuration: mink.Configuration) -> Array:
        return configuration.data.efc_pos - CLEARANCE_M

    @override
    def compute_jacobian(self, configuration: mink.Configuration) -> Array:
        return configuration.data.efc_J.reshape(-1, configuration.nv)
