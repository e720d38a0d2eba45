"""The angles of the legs and the waist with which a standing robot squats and leans.

In each posture the feet are flat, and the centre of mass is above the middle of the soles while the
arms hang. Angles are in rad, and heights are those of the pelvis above the floor, in metres.
"""

from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.control.gait import (
    CROUCH_ANKLE_PITCH,
    CROUCH_HEIGHTS_M,
    CROUCH_HIP_PITCH,
    CROUCH_KNEE,
)
from mate_envs.robot import g1

#: The lowest height of the standard action. Below it, a crouch becomes a squat.
CROUCH_HEIGHT_M = CROUCH_HEIGHTS_M[0]
#: The waist's share of the largest lean. The joint ends at 0.52, which leaves room for a load.
_WAIST_PITCH_RAD = 0.42
#: Where a leg has the three joints that bend it.
PITCH_JOINTS = np.array([g1.LEG_JOINTS.index(n) for n in ("hip_pitch", "knee", "ankle_pitch")])

# Each row has a height, the hip's pitch, the knee's angle and the ankle's pitch.
# The least lean. The ankles' range forces a deep squat to lean.
_UPRIGHT = np.array(
    [
        (0.35, -1.977, 2.396, -0.818),
        (0.45, -1.573, 2.111, -0.838),
        *zip(CROUCH_HEIGHTS_M, CROUCH_HIP_PITCH, CROUCH_KNEE, CROUCH_ANKLE_PITCH, strict=True),
    ]
)
# The largest lean. The hips move back, so the legs cannot reach the standing height.
_BOWED = np.array(
    [
        (0.35, -2.280, 2.256, -0.556),
        (0.45, -1.987, 1.951, -0.544),
        (0.55, -1.715, 1.591, -0.456),
        (0.65, -1.420, 1.137, -0.297),
        (0.72, -1.151, 0.678, -0.108),
    ]
)


class Posture(NamedTuple):
    """How some robots stand. Each array has one row per robot.

    Attributes:
        angles: Of the legs and the waist, of shape (robots, 15). The waist's yaw is zero.
        height: The height that these angles give.
        pelvis_pitch: How far the pelvis tips forward.
        bow: From 0 at the least lean for this height, to 1 at the largest lean.
    """

    angles: Array
    height: Array
    pelvis_pitch: Array
    bow: Array

    @property
    def lean(self) -> Array:
        """How far the torso tips forward."""
        return self.pelvis_pitch + self.angles[:, g1.WAIST_PITCH]


def posture_at(height: Array, lean: Array) -> Posture:
    """Find the postures that come closest to some heights and leans.

    Args:
        height: Of each robot's pelvis, of shape (robots,).
        lean: Of each robot's torso, up to `g1.MAX_LEAN_RAD`.

    Returns:
        The postures.
    """
    upright = _leg_at(_UPRIGHT, height)
    least_lean = np.maximum(-upright.sum(axis=1), 0)
    bow = np.maximum(lean - least_lean, 0) / (g1.MAX_LEAN_RAD - least_lean)
    leg = upright + bow[:, None] * (_leg_at(_BOWED, height) - upright)

    angles = np.zeros((len(height), g1.LOWER_BODY.stop), like=height)
    angles[:, PITCH_JOINTS] = leg
    angles[:, PITCH_JOINTS + len(g1.LEG_JOINTS)] = leg
    angles[:, g1.WAIST_PITCH] = bow * _WAIST_PITCH_RAD
    out_of_reach = np.maximum(height - _BOWED[-1, 0], 0)
    return Posture(angles, height - bow * out_of_reach, -leg.sum(axis=1), bow)


def _leg_at(table: Array, height: Array) -> Array:
    heights, *joints = table.T
    return np.column_stack([np.interp(height, heights, angles) for angles in joints])
