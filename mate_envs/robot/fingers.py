"""Four values per hand, each from 0 to 1: the thumb's rotation, and the curl of each finger.

A finger curls along its part of the path in `hand`. So three equal curls, with the thumb's rotation
at `THUMB_CENTRED`, are that grip of the standard action.
"""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1, hand

#: The values of one hand, in order.
VALUES = ("thumb_rotation", "thumb_curl", "index_curl", "middle_curl")
#: The thumb faces the middle finger at a rotation of 0, the index finger at 1, and both here.
THUMB_CENTRED = 0.5

_HANDS = len(g1.SIDES)
_THUMB_BASE = g1.FINGER_JOINTS.index("thumb_0")
_THUMB_RAD_PER_ROTATION = -2 * 1.047
# The joints that each curl moves, by the place of its value.
_CURLED_JOINTS = {
    VALUES.index(name): [g1.FINGER_JOINTS.index(joint) for joint in joints]
    for name, joints in (
        ("thumb_curl", ("thumb_1", "thumb_2")),
        ("index_curl", ("index_0", "index_1")),
        ("middle_curl", ("middle_0", "middle_1")),
    )
}


def finger_targets(values: Array) -> Array:
    """The finger angles for some values.

    Args:
        values: Those of the left and then of the right hand, of shape (robots, 8).

    Returns:
        The angles of `g1.FINGERS` in rad, of shape (robots, 14).
    """
    by_hand = values.reshape(len(values), _HANDS, len(VALUES))
    angles = np.empty((len(values), _HANDS, len(g1.FINGER_JOINTS)), like=values)
    angles[..., _THUMB_BASE] = _THUMB_RAD_PER_ROTATION * (by_hand[..., 0] - THUMB_CENTRED)
    for curl, joints in _CURLED_JOINTS.items():
        whole_hands = hand.finger_targets(by_hand[..., curl]).reshape(angles.shape)
        angles[..., joints] = whole_hands[..., joints]
    return angles.reshape(len(values), -1)


def measured_values(finger_angles: Array) -> Array:
    """The values that some hands have. This is the inverse of `finger_targets`.

    Args:
        finger_angles: The angles of `g1.FINGERS` in rad, of shape (robots, 14).

    Returns:
        The values of the left and then of the right hand, of shape (robots, 8).
    """
    by_hand = finger_angles.reshape(len(finger_angles), _HANDS, len(g1.FINGER_JOINTS))
    as_right_hands = by_hand * (hand.MIRROR, np.ones_like(hand.MIRROR))
    values = np.empty((len(finger_angles), _HANDS, len(VALUES)), like=finger_angles)
    values[..., 0] = THUMB_CENTRED + by_hand[..., _THUMB_BASE] / _THUMB_RAD_PER_ROTATION
    for curl, joints in _CURLED_JOINTS.items():
        path = hand.RIGHT_PATH[:, joints]
        closing = path[-1] - path[0]
        closure = (as_right_hands[..., joints] * closing).sum(axis=-1)
        values[..., curl] = np.interp(closure, path @ closing, np.linspace(0, 1, len(path)))
    return values.reshape(len(values), -1).clip(0, 1)
