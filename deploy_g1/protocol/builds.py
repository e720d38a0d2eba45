"""Unitree's builds of the G1, by their ``mode_machine``, and the joint ranges that are safe on all of them.

The figures are those of the URDFs in unitree_ros. MATE's model is build 5.
"""

import functools
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.hardware import LOCKED
from mate_envs.robot.model import robot_model

_HIPS = "hip pitch motors of 139 N m in place of 88"
_WRISTS = "wrists that are 0.2 kg heavier, 5 mm longer and stronger"
_HEAVY_ARMS = "arms that are another 0.7 kg heavier, and a waist of 100 N m"


class Build(NamedTuple):
    locked_waist: bool
    #: What else it has that MATE's model has not.
    differences: tuple[str, ...] = ()

    def describe(self) -> str:
        """As the rest of a sentence that begins with "It has"."""
        waist = "a locked waist" if self.locked_waist else "a free waist"
        if not self.differences:
            return f"{waist}, and otherwise the frames and masses of MATE's model"
        return f"{waist}, and unlike MATE's model {'; '.join(self.differences)}"


BUILDS = {
    5: Build(False),
    6: Build(True),
    11: Build(False, (_HIPS,)),
    12: Build(True, (_HIPS,)),
    13: Build(False, (_WRISTS,)),
    14: Build(True, (_WRISTS,)),
    15: Build(False, (_HIPS, _WRISTS)),
    16: Build(True, (_HIPS, _WRISTS)),
    18: Build(False, (_HIPS, _WRISTS, _HEAVY_ARMS)),
}
#: Why each other published build cannot be used.
UNFIT = (
    dict.fromkeys((1, 4, 10), "23 joints")
    | dict.fromkeys((2, 3), "older, weaker hips")
    | {9: "no legs"}
)

#: Unitree's files disagree on the thumb's second joint. This is how far they all let it open and close, in radians.
_THUMB_OPEN_RAD, _THUMB_CLOSED_RAD = 0.61, 0.92


def locked_joints(variant: int) -> list[int]:
    """The places in ``JOINT_NAMES`` of the joints that this build has locked. Unitree calls their slots invalid."""
    is_locked = variant in BUILDS and BUILDS[variant].locked_waist
    return LOCKED if is_locked else []


@functools.cache
def joint_ranges() -> tuple[Array, Array]:
    """The lowest and the highest angle of each joint, by the strictest of Unitree's files."""
    ranges = {name: robot_model().joint(f"{name}_joint").range for name in g1.JOINT_NAMES}
    ranges["left_hand_thumb_1"] = (-_THUMB_OPEN_RAD, _THUMB_CLOSED_RAD)
    ranges["right_hand_thumb_1"] = (-_THUMB_CLOSED_RAD, _THUMB_OPEN_RAD)
    low, high = np.array(list(ranges.values())).T
    return low, high
