"""How an operator's room lies over the robot. One scale and one shift serve both the view and the hands."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from mink import SO3

from mate_envs.base.arrays import Array
from mate_teleop.protocol import View
from mate_teleop.retarget.poses import Placed, heading, shortened, yawed

#: The standing robot: the height that its view is from, and the reach from its shoulder to its grasp point.
ROBOT_EYES_M, ROBOT_ARM_M = 1.21, 0.48
#: A person, from the pivot of the neck: to the eyes, and to the left shoulder.
NECK_TO_EYES_M, _NECK_TO_SHOULDER_M = np.array([0.1, 0, 0.1]), np.array([0, 0.18, -0.12])
#: A controller's handle, held with a straight wrist, points this far above the fingers.
HANDLE_TO_HAND = SO3.from_y_radians(math.pi / 4)
_ARM_RANGE_M, _ARMS_ALIKE_M = (0.48, 0.9), 0.08
_LEAN_M = 0.25


def neck_of(head: Placed) -> Array:
    """It stays in place when the operator only looks around."""
    return head.position - head.rotation.apply(NECK_TO_EYES_M)


@dataclass(frozen=True)
class Calibration:
    """Where the upright operator's neck is, which way they face, and how long their arms are."""

    neck: Array
    yaw: float
    arm_m: float = 0.64

    @classmethod
    def at(cls, head: Placed, arm_m: float = arm_m) -> "Calibration":
        return cls(neck_of(head), heading(head.rotation), arm_m)

    def with_arms(self, left: Array, right: Array) -> "Calibration | None":
        """From the controllers' places. None unless both arms are stretched, in whatever direction."""
        shoulders = (
            self.neck + yawed(self.yaw).apply(_NECK_TO_SHOULDER_M * (1, side, 1))
            for side in (1, -1)
        )
        shorter, longer = sorted(map(math.dist, (left, right), shoulders))
        stretched = _ARM_RANGE_M[0] <= shorter and longer <= min(
            _ARM_RANGE_M[1], shorter + _ARMS_ALIKE_M
        )
        return replace(self, arm_m=(shorter + longer) / 2) if stretched else None

    def recentred(self, head: Placed) -> "Calibration":
        """In a new tracking space, whose floor is still the floor."""
        return replace(
            self, neck=np.append(neck_of(head)[:2], self.neck[2]), yaw=heading(head.rotation)
        )

    def following(self, neck: Array) -> "Calibration":
        """Leaning moves the view and not the hands. A step drags the whole robot's place in the room along."""
        beyond = shortened((neck - self.neck) * (1, 1, 0), _LEAN_M)
        return replace(self, neck=self.neck + beyond) if beyond.any() else self

    @property
    def scale(self) -> float:
        return ROBOT_ARM_M / self.arm_m

    @property
    def eyes_m(self) -> float:
        return float(self.neck[2] + NECK_TO_EYES_M[2])

    @cached_property
    def _origin(self) -> Array:
        return np.append(self.neck[:2], self.eyes_m - ROBOT_EYES_M / self.scale)

    @cached_property
    def _turn(self) -> SO3:
        return yawed(-self.yaw)

    @cached_property
    def view(self) -> View:
        x, y, z = self._origin.tolist()
        return View(-y, z, -x, self.yaw, self.scale)

    def hand(self, controller: Placed) -> Placed:
        """The robot's hand, from the floor below its pelvis."""
        position = self.scale * self._turn.apply(controller.position - self._origin)
        return Placed(position, self._turn @ controller.rotation @ HANDLE_TO_HAND)

    def controller(self, hand: Placed) -> Placed:
        """The inverse of ``hand``."""
        turn = self._turn.inverse()
        return Placed(
            self._origin + turn.apply(hand.position) / self.scale,
            turn @ hand.rotation @ HANDLE_TO_HAND.inverse(),
        )


#: The body of a virtual operator: one of the usual size, at the origin of the room.
USUAL = Calibration(np.array([0, 0, 1.5]), 0.0)
