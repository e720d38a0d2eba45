"""What the joints of a bare hand say: how far its fingers close, and whether it shows the sign.

The robot's hand has a thumb, an index finger and a middle finger. The ring finger and the little
finger are therefore free to make a sign.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from mink import SO3

from mate_teleop.protocol import Hand, Point
from mate_teleop.protocol.hand_joints import (
    INDEX,
    LITTLE,
    MIDDLE,
    RING,
    THUMB,
    WRIST,
    Finger,
    palm_length_m,
)
from mate_teleop.retarget.calibration import HANDLE_TO_HAND
from mate_teleop.retarget.poses import Pose, from_xr

#: From the wrist joint to the middle of a fist. The joint's x axis points along the
#: fingers, and its z axis out of the back of the hand.
WRIST_TO_GRIP_M = np.array([0.065, 0, -0.036])
#: By side, from the wrist joint's axes to those of a controller in that hand.
WRIST_TO_HANDLE = tuple(
    SO3.from_x_radians(roll) @ HANDLE_TO_HAND.inverse() for roll in (math.pi / 2, -math.pi / 2)
)

# A finger's flexion is the sum of the angles at its three joints. It is about 0.5 rad in a relaxed
# hand, and 3.5 rad in a fist.
_OPEN_RAD = 0.8
_CLOSED_RAD = 2.6
_STRAIGHT_RAD = 1.2
_FOLDED_RAD = 2.4
_SIGN_HYSTERESIS_RAD = 0.4
# In palm lengths: from the thumb's tip to the little finger's knuckle, and to a fingertip.
_THUMB_OPEN = 1.25
_THUMB_CLOSED = 0.9
_TIPS_APART = 0.65
_TIPS_TOUCH = 0.25


class Curls(NamedTuple):
    """How far the robot's three fingers close, each from 0 (open) to 1 (closed)."""

    thumb: float
    index_finger: float
    middle_finger: float


def grip_pose(hand: Hand, side: int) -> Pose | None:
    """Returns the pose in the room of the controller that the `hand` on a `side` holds.

    For a bare hand, it is where a controller would be. None means that it is not tracked.
    """
    if hand.pose is None:
        return None
    pose = from_xr(hand.pose)
    if hand.joints is None:
        return pose
    position = pose.position + pose.rotation.apply(WRIST_TO_GRIP_M)
    return Pose(position, pose.rotation @ WRIST_TO_HANDLE[side])


def _ramp(value: float, at_zero: float, at_one: float) -> float:
    return min(1.0, max(0.0, (value - at_zero) / (at_one - at_zero)))


class Skeleton:
    """The shape of one hand. It does not depend on the hand's side, size or pose.

    Args:
        joints: As in `Hand`.
    """

    def __init__(self, joints: Sequence[Point]) -> None:
        self._joints = joints
        self._palm_m = palm_length_m(joints)
        fingers = (INDEX, MIDDLE, RING, LITTLE)
        chains = [[WRIST, *range(finger.knuckle, finger.tip + 1)] for finger in fingers]
        bones = np.diff(np.array(joints)[chains], axis=1)
        sines = np.linalg.norm(np.cross(bones[:, :-1], bones[:, 1:]), axis=-1)
        cosines = (bones[:, :-1] * bones[:, 1:]).sum(axis=-1)
        flexions_rad = np.arctan2(sines, cosines).sum(axis=1).tolist()
        self._flexion_rad: dict[Finger, float] = dict(zip(fingers, flexions_rad, strict=True))

    @property
    def curls(self) -> Curls:
        """A finger closes as it bends. It also closes, with the thumb, as their tips meet."""
        index_pinch = self._pinch(INDEX)
        middle_pinch = self._pinch(MIDDLE)
        across_palm = _ramp(self._from_thumb(LITTLE.knuckle), _THUMB_OPEN, _THUMB_CLOSED)
        return Curls(
            thumb=max(across_palm, index_pinch, middle_pinch),
            index_finger=max(self._bend(INDEX), index_pinch),
            middle_finger=max(self._bend(MIDDLE), middle_pinch),
        )

    def shows_sign(self, has_begun: bool) -> bool:
        """Whether the little finger does the opposite of the index and the middle finger.

        That is a fist with the little finger out, or an open hand with the little finger and the
        ring finger folded. Neither is a grasp or a pinch, and neither moves the robot's fingers.

        Args:
            has_begun: Whether the hand showed the sign before. A less clear one then counts too.
        """
        slack_rad = _SIGN_HYSTERESIS_RAD if has_begun else 0.0
        flexions = self._flexion_rad.items()
        straight = {finger for finger, rad in flexions if rad < _STRAIGHT_RAD + slack_rad}
        folded = {finger for finger, rad in flexions if rad > _FOLDED_RAD - slack_rad}
        if LITTLE in straight:
            return folded == {INDEX, MIDDLE, RING}
        pinches = max(self._pinch(INDEX), self._pinch(MIDDLE)) > 0
        return straight == {INDEX, MIDDLE} and folded == {RING, LITTLE} and not pinches

    def _bend(self, finger: Finger) -> float:
        return _ramp(self._flexion_rad[finger], _OPEN_RAD, _CLOSED_RAD)

    def _pinch(self, finger: Finger) -> float:
        return _ramp(self._from_thumb(finger.tip), _TIPS_APART, _TIPS_TOUCH)

    def _from_thumb(self, joint: int) -> float:
        """In palm lengths."""
        return math.dist(self._joints[THUMB.tip], self._joints[joint]) / self._palm_m
