"""Unitree's builds of the G1, and the joint ranges that are safe on all of them.

A robot reports its build as the number `mode_machine`. The figures are those of the URDFs in
unitree_ros. MATE's model is build 5.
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

# Unitree's files disagree on the thumb's second joint. All of them let it move this far.
_THUMB_OPEN_RAD = 0.61
_THUMB_CLOSED_RAD = 0.92


class Build(NamedTuple):
    """A build that MATE can drive.

    Attributes:
        locked_waist: Whether the waist's roll and pitch are locked.
        differences: What else it has that MATE's model has not.
    """

    locked_waist: bool
    differences: tuple[str, ...] = ()

    def describe(self) -> str:
        """Returns the rest of a sentence that begins with "It has"."""
        waist = "a locked waist" if self.locked_waist else "a free waist"
        if not self.differences:
            return f"{waist}, and otherwise the frames and masses of MATE's model"
        return f"{waist}, and unlike MATE's model {'; '.join(self.differences)}"


#: The builds that MATE can drive, by `mode_machine`.
BUILDS = {
    5: Build(locked_waist=False),
    6: Build(locked_waist=True),
    11: Build(locked_waist=False, differences=(_HIPS,)),
    12: Build(locked_waist=True, differences=(_HIPS,)),
    13: Build(locked_waist=False, differences=(_WRISTS,)),
    14: Build(locked_waist=True, differences=(_WRISTS,)),
    15: Build(locked_waist=False, differences=(_HIPS, _WRISTS)),
    16: Build(locked_waist=True, differences=(_HIPS, _WRISTS)),
    18: Build(locked_waist=False, differences=(_HIPS, _WRISTS, _HEAVY_ARMS)),
}
#: Why each other published build cannot be used.
UNFIT = {
    1: "23 joints",
    2: "older, weaker hips",
    3: "older, weaker hips",
    4: "23 joints",
    9: "no legs",
    10: "23 joints",
}


def locked_joints(mode_machine: int) -> list[int]:
    """The joints that a build has locked. Unitree calls their slots in a message invalid.

    Args:
        mode_machine: The build's number.

    Returns:
        Indices into `JOINT_NAMES`.
    """
    is_locked = mode_machine in BUILDS and BUILDS[mode_machine].locked_waist
    return LOCKED if is_locked else []


@functools.cache
def joint_ranges() -> tuple[Array, Array]:
    """Returns each joint's lowest and highest angle (rad), by the strictest of Unitree's files."""
    ranges = {name: robot_model().joint(f"{name}_joint").range for name in g1.JOINT_NAMES}
    ranges["left_hand_thumb_1"] = (-_THUMB_OPEN_RAD, _THUMB_CLOSED_RAD)
    ranges["right_hand_thumb_1"] = (-_THUMB_CLOSED_RAD, _THUMB_OPEN_RAD)
    low, high = np.array(list(ranges.values())).T
    return low, high
