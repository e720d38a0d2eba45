"""Where a robot stands to work at some height, and how its hand gets in and out of a low shelf."""

from collections.abc import Callable, Generator

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.arguments import check_yaw
from mate_envs.drivers.experts.bending import bend_to, carry_point, stand_up
from mate_envs.drivers.experts.handling import EASY_TABLE_M, raised, standing_at, withdraw
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import (
    Skill,
    head_for,
    hesitate,
    inward,
    lock_arm,
    reach,
    walk_to,
)

#: A surface below this counts as the floor.
FLOOR_M = 0.04
_TABLE_M = 0.6
# How far ahead of the robot a thing is best handled, and how far towards the hand's side. The arm
# passes outside the knee. At a shelf, the knees and the head must stay in front of the boards.
_ON_FLOOR_M = (0.31, 0.22)
_ON_SHELF_M = (0.42, 0.2)
_ON_TABLE_M = (0.42, 0.14)
_BEFORE_SHELF_M = (0.18, 0.29)
_ABOVE_TABLE_M = 0.08
# A robot needs no run-up within a funnel behind its stance: its half-width there, and its slope.
_FUNNEL_M = 0.1
_FUNNEL_SLOPE = 0.2
_LINED_UP_RAD = 0.5
_RUN_UP_M = 0.3
_WITHIN_M = 0.015


def _is_shelf(surface_m: float) -> bool:
    return FLOOR_M < surface_m < _TABLE_M


def _stance(point: Array, yaw: float, side: str) -> Pose:
    ahead_m, aside_m = _ON_FLOOR_M
    if point[2] > FLOOR_M:
        ahead_m, aside_m = _ON_SHELF_M if _is_shelf(point[2]) else _ON_TABLE_M
    return Pose(point[0], point[1], yaw).moved(-ahead_m, inward(side) * aside_m)


def _direct_heading(me: Robot, point: Array, side: str) -> float:
    """The heading with which the stance for `point` lies straight ahead of the robot."""
    ahead_m, left_m, _ = me.pose.error_to(Pose(point[0], point[1], 0))
    aside_m = _stance(point, 0, side).y - point[1]
    sine = np.clip(aside_m / np.hypot(ahead_m, left_m), -1, 1)
    return float(me.pose.yaw + np.arctan2(left_m, ahead_m) + np.arcsin(sine))


def walk_up(me: Robot, stand: Callable[[], Pose]) -> Skill:
    """Let `me` walk to the pose `stand()` from behind it, clear of what lies ahead of that pose."""
    ahead_m, left_m, turn = stand().error_to(me.pose)
    is_in_funnel = abs(left_m) < _FUNNEL_M - _FUNNEL_SLOPE * ahead_m
    if not (is_in_funnel and abs(turn) < _LINED_UP_RAD):
        yield from head_for(me, stand().moved(-_RUN_UP_M), 0.1, 0.2)
    yield from walk_to(me, stand, _WITHIN_M)
    yield from hesitate(me)


def step_up_to(me: Robot, point: Callable[[], Array], yaw: float | None, side: str) -> Skill:
    """Walk to where a hand can work at a point.

    Args:
        me: The robot.
        point: Returns the point, on a surface of any height.
        yaw: The heading to end with, or None for the one of the direct way.
        side: The hand.

    Yields:
        Once per step.
    """
    heading = _direct_heading(me, point(), side) if yaw is None else yaw
    check_yaw(heading)
    yield from walk_up(me, lambda: _stance(point(), heading, side))


def _before_shelf(me: Robot, pose: HandPose, side: str) -> HandPose:
    ahead_m, aside_m = _BEFORE_SHELF_M
    x, y, _ = me.footing.moved(ahead_m, -inward(side) * aside_m)
    return HandPose(np.array([x, y, pose.position[2]]), pose.rotation)


def level_with(pose: HandPose, level: HandPose) -> HandPose:
    """Returns `pose`, moved up or down to the height of the pose `level`."""
    return HandPose(np.append(pose.position[:2], level.position[2]), pose.rotation)


def reach_in(
    me: Robot, side: str, goal: HandPose, near: HandPose, surface_m: float, is_empty: bool = True
) -> Skill:
    """Take the posture for a goal, and bring the hand near it.

    Args:
        me: The robot.
        side: The hand.
        goal: Where the hand will work.
        near: Where it stops.
        surface_m: The height of the surface. A hand enters a low shelf from the front.
        is_empty: Whether the hand carries nothing.

    Yields:
        Once per step.
    """
    stop = _before_shelf(me, near, side) if _is_shelf(surface_m) else near
    if not is_empty and surface_m < _TABLE_M:
        # The IK keeps only the arm clear of the knee. So a load moves out before it goes down.
        yield from reach(me, side, level_with(stop, me.aim(side)))
    yield from bend_to(me, {side: goal}, stop_at={side: stop})
    if _is_shelf(surface_m):
        yield from reach(me, side, near)


def _leave_shelf(me: Robot, side: str, surface_m: float) -> Skill:
    if _is_shelf(surface_m):
        yield from reach(me, side, _before_shelf(me, me.aim(side), side))


def try_lifting(
    me: Robot, prop: str, side: str, grasp: HandPose, lift_m: float
) -> Generator[None, None, bool]:
    """Raise a hand that has closed on a prop. If the prop stays behind, lower the hand again.

    Args:
        me: The robot.
        prop: The prop's name.
        side: The hand.
        grasp: The hand's goal as it closed.
        lift_m: How far to raise it.

    Yields:
        Once per step.

    Returns:
        Whether the hand now holds the prop in the air.
    """
    if not me.holds(prop, side):
        return False
    yield from reach(me, side, raised(grasp, lift_m))
    if me.holds(prop, side) and not me.world.supported(prop)[0]:
        return True
    yield from reach(me, side, grasp)
    return False


def let_go_and_rise(me: Robot, side: str, surface_m: float) -> Skill:
    """Let `me` open the hand `side` on a surface at the height `surface_m`, and stand up."""
    yield from withdraw(me, side)
    yield from _leave_shelf(me, side, surface_m)
    lock_arm(me, side)
    yield from stand_up(me)


def rise_with(me: Robot, prop: str, side: str, surface_m: float) -> Skill:
    """Stand up with a prop, and hold it upright and high enough for a table of the usual height.

    Args:
        me: The robot.
        prop: The prop that it has just lifted.
        side: The hand that holds the prop.
        surface_m: The height of the surface that the prop stood on.

    Yields:
        Once per step.
    """
    yield from _leave_shelf(me, side, surface_m)
    base = carry_point(me, side, max(surface_m, EASY_TABLE_M) + _ABOVE_TABLE_M)
    yield from stand_up(me, {side: standing_at(me, prop, base, side)})
