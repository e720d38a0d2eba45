"""Skills that move something large by walking: open a door, and push a cart or a bed."""

import numpy as np

from mate_envs.base.arrays import wrap_angle
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.handling import grasp, grasp_pose, let_go, stance
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.skills import (
    Skill,
    head_for,
    hesitate,
    lock_arm,
    pause,
    together,
    walk_to,
)
from mate_envs.motion.steering import SWING_SPEED_M_S, stepping, trolley_swing
from mate_envs.robot import action as layout
from mate_envs.robot import g1

HANDLE_AHEAD_M = 0.35
_DOOR_SPEED_M_S, _PUSH_SPEED_M_S = 0.3, 0.36


def take_hold(me: Robot, prop: str, sites: dict[str, str], stand: Pose, seen: str) -> Skill:
    """Walk to ``stand`` and close each hand on its site, until all hold. The arms then stay as they are."""
    yield from hesitate(me)
    yield from head_for(me, stand.moved(-0.25), 0.12, 0.2)
    me.decide_on(seen)
    while True:
        yield from walk_to(me, stand)
        yield from together(
            *(
                grasp(me, side, grasp_pose(me, me.position(site), side))
                for side, site in sites.items()
            )
        )
        if all(me.holds(prop, side) for side in sites):
            break
        yield from together(*(let_go(me, side) for side in sites))
    for side in sites:
        lock_arm(me, side)


def take_handle(me: Robot, handle: str) -> Skill:
    """Take a loop handle, such as ``cart/handle``, with both hands."""
    sites = {side: f"{handle}_{side}" for side in g1.SIDES}
    yield from take_hold(
        me, handle.split("/")[0], sites, me.pose_of(handle).moved(-HANDLE_AHEAD_M), seen=handle
    )


def _at_the_door(me: Robot, door: str) -> Pose:
    return stance(me.position(f"{door}/handle"), me.pose_of(door).yaw)


def _swing_door(me: Robot, door: str, remaining_rad: float) -> None:
    forward, left, _ = me.pose.error_to(me.pose_of(door))
    turn = min(
        _DOOR_SPEED_M_S * min(me.style.pace, 1.2) / np.hypot(forward, left), 0.08 + remaining_rad
    )
    sidestep = me.pose.error_to(_at_the_door(me, door)) * (0, 1, 1.5)
    me.action[layout.VELOCITY] = stepping(turn * np.array([-left, forward, -1]) + sidestep)


def hold_open(me: Robot, door: str, angle_rad: float) -> Skill:
    """Pull the door open by walking backwards round its hinge, and hold it for good. If it slips, begin again."""
    handle = f"{door}/handle"
    while True:
        while me.world.joint(f"{door}/hinge")[0] > 0.01:
            yield
        yield from take_hold(me, door, {"right": handle}, _at_the_door(me, door), seen=handle)
        pulling = True
        while me.world.reach(me.name, handle)[0] < 0.15:
            remaining_rad = angle_rad - me.world.joint(f"{door}/hinge")[0]
            if pulling := remaining_rad > (0.03 if pulling else 0.2):
                _swing_door(me, door, remaining_rad)
            yield
        yield from let_go(me, "right")


def push(me: Robot, prop: str, goal: Pose) -> Skill:
    """Push a wheeled prop until its middle is at ``goal``, steering its front axle onto the line through it."""
    while (remaining := -goal.error_to(me.pose_of(prop))[0]) > 0.03:
        axle = me.pose_of(f"{prop}/axle")
        _, off_line, heading = goal.error_to(axle)
        lever_m = me.pose.error_to(axle)[0]
        speed = min(_PUSH_SPEED_M_S * min(me.style.pace, 1.2), 0.1 + 0.8 * remaining)
        # Only the rear swivels, so the robot steers by stepping sideways.
        swing = trolley_swing(lever_m, off_line, heading)
        square_up = 1.5 * wrap_angle(axle.yaw - me.pose.yaw)
        me.action[layout.VELOCITY] = (
            speed * (1 - 0.4 * abs(swing) / SWING_SPEED_M_S),
            swing,
            square_up - swing / lever_m,
        )
        yield
    yield from pause(me, 0.6)
