"""How an operator's room maps onto the robot. The view and the hands share one scale and shift."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from mink import SO3

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_teleop.protocol import View
from mate_teleop.retarget.poses import Pose, heading, shortened, yaw_rotation

#: The height from which the operator sees, on the standing robot.
ROBOT_EYES_M = 1.21
#: The robot's reach, from its shoulder to its grasp point.
ROBOT_ARM_M = 0.48
#: A person's arm length, until it is measured.
DEFAULT_ARM_M = 0.64
#: From the pivot of a person's neck to the eyes.
NECK_TO_EYES_M = np.array([0.1, 0, 0.1])
#: A controller's handle, held with a straight wrist, points this far above the fingers.
HANDLE_TO_HAND = SO3.from_y_radians(math.pi / 4)

_NECK_TO_LEFT_SHOULDER_M = np.array([0, 0.18, -0.12])
_NECK_TO_RIGHT_SHOULDER_M = np.array([0, -0.18, -0.12])
_MIN_ARM_M = 0.48
_MAX_ARM_M = 0.9
_MAX_ARM_DIFFERENCE_M = 0.08
_MAX_LEAN_M = 0.25
_MAX_LOWERED_M = g1.STANDING_HEIGHT_M - g1.SQUAT_HEIGHT_M


def neck_of(head: Pose) -> Array:
    """Returns the neck's position for a `head`. It stays in place as the operator looks around."""
    return head.position - head.rotation.apply(NECK_TO_EYES_M)


@dataclass(frozen=True)
class Calibration:
    """An upright operator in their room.

    Attributes:
        neck: The position of the neck's pivot, in metres.
        yaw: The direction that the operator faces, in radians.
        arm_m: The distance from a shoulder to the controller, with a stretched arm.
        lowered_m: How far the operator has lowered the robot by a stick, in the robot's metres.
            The view and the hands sink with it.
    """

    neck: Array
    yaw: float
    arm_m: float = DEFAULT_ARM_M
    lowered_m: float = 0.0

    @classmethod
    def at(cls, head: Pose, arm_m: float = DEFAULT_ARM_M) -> "Calibration":
        """Returns the calibration of an upright operator with this `head` pose and `arm_m`."""
        return cls(neck_of(head), heading(head.rotation), arm_m)

    def with_arms(self, left: Array, right: Array) -> "Calibration | None":
        """Measure the arms.

        Args:
            left: The left controller's position in the room.
            right: The right controller's.

        Returns:
            A copy with the arm length, or None unless both arms are stretched (in any direction).
        """
        facing = yaw_rotation(self.yaw)
        left_m = math.dist(left, self.neck + facing.apply(_NECK_TO_LEFT_SHOULDER_M))
        right_m = math.dist(right, self.neck + facing.apply(_NECK_TO_RIGHT_SHOULDER_M))
        shorter, longer = sorted((left_m, right_m))
        if shorter < _MIN_ARM_M or longer > min(_MAX_ARM_M, shorter + _MAX_ARM_DIFFERENCE_M):
            return None
        return replace(self, arm_m=(shorter + longer) / 2)

    def recentred(self, head: Pose) -> "Calibration":
        """Returns a copy for a new tracking space with the same floor, from the `head` in it."""
        neck = np.append(neck_of(head)[:2], self.neck[2])
        return replace(self, neck=neck, yaw=heading(head.rotation))

    def following(self, neck: Array) -> "Calibration":
        """Returns the calibration, moved along if the operator's `neck` shows a step.

        Leaning moves the view and not the hands. A step drags the robot's place in the room along.
        """
        horizontal = (neck - self.neck) * (1, 1, 0)
        beyond_lean = shortened(horizontal, _MAX_LEAN_M)
        if not beyond_lean.any():
            return self
        return replace(self, neck=self.neck + beyond_lean)

    def lowered(self, by_m: float) -> "Calibration":
        """Returns a copy in which the robot is lowered `by_m` more, within its range."""
        return replace(self, lowered_m=min(_MAX_LOWERED_M, max(0.0, self.lowered_m + by_m)))

    @cached_property
    def ahead(self) -> Array:
        """The direction that the operator faces, as a unit vector in the room."""
        return np.array([math.cos(self.yaw), math.sin(self.yaw), 0])

    @property
    def scale(self) -> float:
        """The robot's metres per metre of the operator's."""
        return ROBOT_ARM_M / self.arm_m

    @property
    def eyes_m(self) -> float:
        """The height of the upright operator's eyes."""
        return float(self.neck[2] + NECK_TO_EYES_M[2])

    @cached_property
    def _base_in_room(self) -> Array:
        return np.append(self.neck[:2], self.eyes_m - (ROBOT_EYES_M - self.lowered_m) / self.scale)

    @cached_property
    def _room_to_base(self) -> SO3:
        return yaw_rotation(-self.yaw)

    def view(self, pelvis_ahead_m: float) -> View:
        """Returns the calibration as clients get it, in a headset's axes.

        Clients place the room by the pelvis, which is `pelvis_ahead_m` from the base's origin.
        """
        x, y, z = (self._base_in_room + self.ahead * pelvis_ahead_m / self.scale).tolist()
        return View(-y, z, -x, self.yaw, self.scale)

    def hand(self, controller: Pose) -> Pose:
        """Returns the hand's pose in the base frame for a `controller` pose in the room."""
        position = self.scale * self._room_to_base.apply(controller.position - self._base_in_room)
        rotation = self._room_to_base @ controller.rotation @ HANDLE_TO_HAND
        return Pose(position, rotation)

    def controller(self, hand: Pose) -> Pose:
        """Returns the controller's pose in the room for a `hand` pose in the base frame."""
        base_to_room = self._room_to_base.inverse()
        position = self._base_in_room + base_to_room.apply(hand.position) / self.scale
        rotation = base_to_room @ hand.rotation @ HANDLE_TO_HAND.inverse()
        return Pose(position, rotation)


#: The body of a virtual operator: one of the usual size, at the origin of the room.
VIRTUAL_BODY = Calibration(np.array([0, 0, 1.5]), 0.0)
