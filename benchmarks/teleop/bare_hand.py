"""A made-up bare hand, as a headset reports it. It shares no code with the retargeting.

In the frame of the wrist joint, -z points along the fingers and y out of the back of the hand.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mate_teleop.protocol import Hand

# Of a right hand, from the index finger to the little finger: the knuckle, and the three bones.
_FINGERS_M = (
    ((-0.025, -0.005, -0.095), (0.040, 0.024, 0.021)),
    ((0.000, 0.000, -0.096), (0.044, 0.028, 0.023)),
    ((0.018, -0.005, -0.090), (0.040, 0.026, 0.023)),
    ((0.036, -0.012, -0.080), (0.031, 0.020, 0.021)),
)
_FIST_RAD = np.array([1.2, 1.5, 0.9])
_THUMB_BASE_M = np.array([-0.028, -0.018, -0.035])
_OPEN_THUMB_TIP_M = np.array([-0.09, -0.035, -0.1])
_CLOSED_THUMB_TIP_M = np.array([-0.005, -0.065, -0.09])
_THUMB_JOINTS = 4
_INDEX_TIP = 9


class Shape(NamedTuple):
    """How far each finger is bent, from 0 (straight) to 1 (as in a fist).

    `pinch` brings the thumb's tip to the index finger's.
    """

    thumb: float
    index: float
    middle: float
    ring: float
    little: float
    pinch: float = 0.0

    def towards(self, other, fraction):
        """The shape that is this `fraction` of the way to the `other`."""
        return Shape(*(np.array(self) + fraction * np.subtract(other, self)))


RELAXED = Shape(0, 0.12, 0.14, 0.15, 0.18)
FIST = Shape(1, 1, 1, 1, 1)
PINCH = Shape(0, 0.5, 0.15, 0.15, 0.2, pinch=1)
CLOSED_SIGN = FIST._replace(little=0.1)
OPEN_SIGN = RELAXED._replace(ring=0.9, little=0.9)


def _right_joints(shape):
    joints = [np.zeros(3)] * (1 + _THUMB_JOINTS)
    for (knuckle, bones), bend in zip(_FINGERS_M, shape[1:5], strict=True):
        angles = np.cumsum(bend * _FIST_RAD)
        directions = -np.column_stack([np.zeros(3), np.sin(angles), np.cos(angles)])
        phalanges = knuckle + np.cumsum(np.array(bones)[:, None] * directions, axis=0)
        joints += [0.4 * np.array(knuckle), np.array(knuckle), *phalanges]
    tip = _OPEN_THUMB_TIP_M + shape.thumb * (_CLOSED_THUMB_TIP_M - _OPEN_THUMB_TIP_M)
    tip += shape.pinch * (joints[_INDEX_TIP] + (-0.01, 0, 0) - tip)
    joints[1 : 1 + _THUMB_JOINTS] = np.linspace(_THUMB_BASE_M, tip, _THUMB_JOINTS)
    return np.array(joints)


def bare_hand(grip_pose, right, shape=RELAXED, size=1.0):
    """A hand with a `shape` and a relative `size`, where it would hold a controller.

    `grip_pose` is that controller's, as in the protocol. `right` is False for the left hand.
    """
    sign = 1 if right else -1
    # The handle points 45 degrees above the fingers, and the back of the hand faces outwards.
    rotation = Rotation.from_quat(grip_pose[3:]) * Rotation.from_euler(
        "XZ", [-np.pi / 4, -sign * np.pi / 2]
    )
    wrist = grip_pose[:3] - rotation.apply(size * np.array([0, -0.036, -0.065]))
    joints = wrist + rotation.apply(size * _right_joints(shape) * (sign, 1, 1))
    pose = (*wrist.tolist(), *rotation.as_quat().tolist())
    return Hand(pose, joints=tuple(map(tuple, joints.round(4).tolist())))
