"""Chooses the pelvis height and the lean from which the hands reach their goals.

Goals are in the ground frame of `lower_body`.
"""

import functools
from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.motion.hand_points import grasp_point, on_side
from mate_envs.motion.ik import ArmIK
from mate_envs.motion.lower_body import BodyPose, LowerBody
from mate_envs.robot import g1

#: A hand that misses its goal by less than this has reached it.
REACHED_M = 0.005

_HEIGHTS_M = np.linspace(0, g1.SQUAT_HEIGHT_M - g1.STANDING_HEIGHT_M, 11)
_LEANS_RAD = np.linspace(0, g1.MAX_LEAN_RAD, 11)
_LEAN_STEP_RAD = _LEANS_RAD[1] - _LEANS_RAD[0]
_RIGHT_SHOULDER_M = (0.004, -0.14, 0.245)  # in the torso's frame
#: Between these distances from shoulder to wrist, the arm can still make up for a swaying body.
_EASY_REACH_M = (0.24, 0.33)
# Each of these is as poor as the others. The waist's torque makes a lean costly.
_POOR_REACH_M = 0.025
_POOR_DEPTH_M = 0.4
_POOR_LEAN_RAD = 0.7
#: Beyond this lean, the waist has almost no torque to spare, and the chest can touch the thighs.
_STEEP_LEAN_RAD = 0.9
_POOR_STEEPNESS_RAD = 0.06
_METRES_PER_RAD = 0.05
_MOST_TRIALS = 12
_IK_STEPS = 6


class Reach(NamedTuple):
    """A posture for some hands' goals.

    Attributes:
        height_m: The pelvis height relative to standing, as in an action.
        lean_rad: The torso's forward lean, as in an action.
        joints: By side, the seven angles of each arm that has a goal.
        miss_m: How far the worse hand stays from its goal, with 1 rad counted as 0.05 m.
    """

    height_m: float
    lean_rad: float
    joints: dict[str, Array]
    miss_m: float


class _Candidate(NamedTuple):
    height_m: float
    lean_rad: float
    body: BodyPose


@functools.cache
def _candidates() -> list[_Candidate]:
    lower_body = LowerBody()
    candidates = []
    for height_m, lean_rad in product(_HEIGHTS_M.tolist(), _LEANS_RAD.tolist()):
        body = lower_body.commanded(height_m, lean_rad)
        least_lean_rad = np.arcsin(body.torso_rotation[0, 2])
        if least_lean_rad < lean_rad + _LEAN_STEP_RAD:  # or else the next lean is the same posture
            candidates.append(_Candidate(height_m, lean_rad, body))
    return candidates


def _in_torso_frame(body: BodyPose, position: Array, rotation: Array) -> tuple[Array, Array]:
    axes = body.torso_rotation
    return (position - body.torso_position) @ axes, axes.T @ rotation


def _effort(candidate: _Candidate, goals: Mapping[str, tuple[Array, Array]]) -> float:
    nearest_m, furthest_m = _EASY_REACH_M
    strains_m = []
    for side, goal in goals.items():
        position, rotation = _in_torso_frame(candidate.body, *goal)
        shoulder = on_side(_RIGHT_SHOULDER_M, side)
        reach_m = np.linalg.norm(position - rotation @ grasp_point(side) - shoulder)
        strains_m.append(max(0, reach_m - furthest_m, nearest_m - reach_m))
    strain = max(strains_m) / _POOR_REACH_M
    depth = candidate.height_m / _POOR_DEPTH_M
    lean = candidate.lean_rad / _POOR_LEAN_RAD
    steepness = max(0, candidate.lean_rad - _STEEP_LEAN_RAD) / _POOR_STEEPNESS_RAD
    return float(strain**2 + depth**2 + lean**2 + steepness**2)


def _try(candidate: _Candidate, goals: Mapping[str, tuple[Array, Array]]) -> Reach:
    legs = candidate.body.legs
    arms = {}
    misses_m = []
    for side, goal in goals.items():
        ik = ArmIK(side)
        position, rotation = _in_torso_frame(candidate.body, *goal)
        joints = arm_aside(side)
        for _ in range(_IK_STEPS):
            joints = ik.track(joints, position, rotation, step_s=1, legs=legs)
        reached_position, reached_rotation = ik.pose(joints)
        turn_rad = np.linalg.norm(reached_rotation - rotation) / np.sqrt(2)  # for small angles
        misses_m.append(np.linalg.norm(reached_position - position) + _METRES_PER_RAD * turn_rad)
        arms[side] = joints
    return Reach(candidate.height_m, candidate.lean_rad, arms, float(max(misses_m)))


def arm_aside(side: str) -> Array:
    """Returns angles that keep the arm on `side` clear of the legs and tables in any posture."""
    right = np.array([1.0, -0.6, -0.3, -1.0, 0, -0.8, 0])
    return right * g1.ARM_MIRROR if side == "left" else right


def choose_posture(
    goals: Mapping[str, tuple[Array, Array]], max_lean_rad: float = g1.MAX_LEAN_RAD
) -> Reach:
    """Find the least tiring posture in which the hands reach their goals, clear of the legs.

    Args:
        goals: By side, the position (m) and the rotation matrix of one hand or of both.
        max_lean_rad: The largest lean to choose. The waist's torque limits it under a load.

    Returns:
        That posture. If the goals are out of reach, it is the one that misses them least, and its
        `miss_m` is above `REACHED_M`.
    """
    allowed = [each for each in _candidates() if each.lean_rad <= max_lean_rad + 1e-9]
    allowed.sort(key=lambda candidate: _effort(candidate, goals))
    tried = []
    for candidate in allowed[:_MOST_TRIALS]:
        reach = _try(candidate, goals)
        if reach.miss_m < REACHED_M:
            return reach
        tried.append(reach)
    return min(tried, key=lambda reach: reach.miss_m)
