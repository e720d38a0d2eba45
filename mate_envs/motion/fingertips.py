"""The values of a hand that put its thumb's tip opposite its fingertips, at a given gap."""

import functools
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.optimize import least_squares

from mate_envs.base.arrays import Array
from mate_envs.robot import fingers, g1
from mate_envs.robot.model import robot_model

#: The widest gap between the fingertips that still face each other.
WIDEST_GAP_M = 0.11
TIP_RADIUS_M = 0.01

_GAPS_M = np.linspace(0, WIDEST_GAP_M, 12)
#: How far from the wrist the tips meet, with no gap and with the widest. Both have travel to spare.
_MIDDLE_M = (0.13, 0.14)
_THUMB_TIP_M = (0, 0.042, 0)
_INDEX_TIP_M = (0.042, 0, 0)


class Pinch(NamedTuple):
    """A right hand's shape. The left hand has the same values, and the mirror image of the rest.

    Attributes:
        values: The hand's four entries of a whole-body action.
        middle: The point between the tips, in metres in the wrist's frame.
        tilt_rad: The turn about the hand's z axis from its x axis to the line from the thumb's tip
            to the fingertips.
    """

    values: Array
    middle: Array
    tilt_rad: float


def _tips(data: mujoco.MjData, values: Array) -> tuple[Array, Array]:
    """The centres of the right thumb's and index finger's tips, in the wrist's frame."""
    model = robot_model()
    angles = fingers.finger_targets(np.tile(values, (1, len(g1.SIDES))))[0]
    for name, angle in zip(g1.JOINT_NAMES[g1.FINGERS], angles, strict=True):
        data.joint(f"{name}_joint").qpos = angle
    mujoco.mj_kinematics(model, data)
    wrist = data.body("right_wrist_yaw_link")

    def in_wrist_frame(link: str, point: tuple[float, float, float]) -> Array:
        body = data.body(f"right_hand_{link}_link")
        return (body.xpos + body.xmat.reshape(3, 3) @ point - wrist.xpos) @ wrist.xmat.reshape(3, 3)

    return in_wrist_frame("thumb_2", _THUMB_TIP_M), in_wrist_frame("index_1", _INDEX_TIP_M)


def _solve(data: mujoco.MjData, gap_m: float, both_fingers: bool) -> Array:
    """One row of the table: the four values, the middle and the tilt."""
    middle_m = np.interp(gap_m, (0, WIDEST_GAP_M), _MIDDLE_M)

    def values_of(unknowns: Array) -> Array:
        rotation, thumb, index = unknowns
        if both_fingers:
            return np.array([fingers.THUMB_CENTRED, thumb, index, index])
        return np.array([rotation, thumb, index, 0])

    def errors(unknowns: Array) -> Array:
        thumb, index = _tips(data, values_of(unknowns))
        gap_error = np.hypot(*(index - thumb)[:2]) - 2 * TIP_RADIUS_M - gap_m
        sideways_error = 0 if both_fingers else thumb[2] - index[2]
        return np.array([gap_error, sideways_error, 0.3 * ((thumb[0] + index[0]) / 2 - middle_m)])

    values = values_of(least_squares(errors, (0.8, 0.8, 0.5), bounds=(0, 1)).x)
    thumb, index = _tips(data, values)
    if both_fingers:
        index[2] = 0
    along, across, _ = index - thumb
    return np.array([*values, *(thumb + index) / 2, np.arctan2(across, along)])


@functools.cache
def _table(both_fingers: bool) -> Array:
    data = mujoco.MjData(robot_model())
    return np.array([_solve(data, gap_m, both_fingers) for gap_m in _GAPS_M])


def pinch_at(gap_m: float, both_fingers: bool) -> Pinch:
    """Find the shape of a pinching hand.

    Args:
        gap_m: The free space between the tips. It is limited to 0 and `WIDEST_GAP_M`.
        both_fingers: Whether the thumb opposes both fingers. If not, it opposes the index finger,
            and the middle finger stays straight.

    Returns:
        The shape.
    """
    row = np.array([np.interp(gap_m, _GAPS_M, column) for column in _table(both_fingers).T])
    return Pinch(values=row[:4], middle=row[4:7], tilt_rad=float(row[7]))
