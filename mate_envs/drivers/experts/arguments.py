"""Checks of what a script gives to a skill, so that a mistake is named before the robot walks."""

from collections.abc import Mapping
from numbers import Real

import numpy as np

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.robot import HandPose
from mate_envs.robot import g1


def check_side(side: str) -> None:
    """Refuse a `side` that names no hand."""
    if side not in g1.SIDES:
        raise unknown("side", side, g1.SIDES)


def check_yaw(yaw: object) -> None:
    """Refuse a `yaw` that is not one number."""
    angle = np.asarray(yaw)
    if angle.shape != () or not isinstance(angle.item(), Real):
        raise InputError(
            f"yaw must be a heading in radians, such as me.pose_of('shelf').yaw, not {yaw!r}."
        )


def check_point(point: object) -> None:
    """Refuse a `point` that is not (x, y, z). A `Pose` has three numbers too, but no height."""
    if isinstance(point, Pose) or np.asarray(point).shape != (3,):
        raise InputError(f"point must be (x, y, z), such as me.position('spot'), not {point!r}.")


def check_pose(goal: object, skill: str, may_move: bool = True) -> None:
    """Refuse a `goal` that is no `Pose`. If it `may_move`, the `skill` also takes a function."""
    pose = goal() if may_move and callable(goal) else goal
    if not isinstance(pose, Pose):
        function = ", or a function that returns one" if may_move else ""
        raise InputError(f"{skill} takes a Pose(x, y, yaw){function}, not {pose!r:.60}.")


def check_goals(goals: object) -> None:
    """Refuse `goals` unless they give a `HandPose` for one side or for both."""
    by_side = goals if isinstance(goals, Mapping) else {}
    if not by_side or not all(isinstance(goal, HandPose) for goal in by_side.values()):
        raise InputError(
            "The goals must be a HandPose by side, such as {'right': me.ahead(0.35, -0.2, 0.3)}."
        )
    for side in by_side:
        check_side(side)
