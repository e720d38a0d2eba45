"""Skills that move something large by walking: open a door, and push a cart or a bed."""

import numpy as np

from mate_envs.base.arrays import wrap_angle
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.grasping import grasp_pose
from mate_envs.drivers.experts.handling import grasp, let_go, prop_of, stance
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
from mate_envs.motion.planning.trolley import PUSH_SPEED_M_S, Course, TrolleyNavigator
from mate_envs.motion.steering import MAX_PACE, SWING_SPEED_M_S, stepping, trolley_swing
from mate_envs.robot import g1

HANDLE_AHEAD_M = 0.35
"""How far ahead of the pelvis a loop handle is held."""
_DOOR_SPEED_M_S = 0.3
_SHUT_RAD = 0.01
_SLIPPED_M = 0.15


def take_hold(me: Robot, prop: str, sites: dict[str, str], stand: Pose, seen: str) -> Skill:
    """Walk to a prop and grasp it until every hand holds. The hands then travel with the body.

    Args:
        me: The robot.
        prop: The prop's name.
        sites: By side, the frame at which that hand closes.
        stand: Where the robot stands to grasp.
        seen: The frame that a camera must show for this decision.

    Yields:
        Once per step.
    """
    yield from hesitate(me)
    yield from head_for(me, stand.moved(-0.25), 0.12, 0.2)
    me.decide_on(seen)
    while True:
        yield from walk_to(me, stand)
        goals = {side: grasp_pose(me, me.position(site), side) for side, site in sites.items()}
        yield from together(*(grasp(me, side, goal) for side, goal in goals.items()))
        if all(me.holds(prop, side) for side in sites):
            break
        yield from together(*(let_go(me, side) for side in sites))
    for side in sites:
        lock_arm(me, side)


def take_handle(me: Robot, handle: str) -> Skill:
    """Walk to the handle of a `Cart` or a `Bed`, and take it with both hands.

    Both hands must be open. A missed grasp is tried again. Afterwards the robot is ready to `push`.

    Args:
        me: The robot.
        handle: The frame between the grips, such as `"cart/handle"`. The hands close at the frames
            `<handle>_left` and `<handle>_right`.

    Yields:
        Once per step.
    """
    sites = {side: f"{handle}_{side}" for side in g1.SIDES}
    stand = me.pose_of(handle).moved(-HANDLE_AHEAD_M)
    yield from take_hold(me, prop_of(handle), sites, stand, seen=handle)


def handle_stance(me: Robot, prop: str) -> Pose:
    """Returns where `me` stands to hold the handle of `prop`, a door or a drawer."""
    return stance(me.position(f"{prop}/handle"), me.pose_of(prop).yaw)


def _swing_door(me: Robot, door: str, remaining_rad: float) -> None:
    """Command one step along a circle round the hinge."""
    hinge_ahead, hinge_left, _ = me.pose.error_to(me.pose_of(door))
    radius_m = np.hypot(hinge_ahead, hinge_left)
    top_rad_s = _DOOR_SPEED_M_S * min(me.style.pace, MAX_PACE) / radius_m
    turn_rad_s = min(top_rad_s, 0.08 + remaining_rad)
    circling = turn_rad_s * np.array([-hinge_left, hinge_ahead, -1])
    correction = me.pose.error_to(handle_stance(me, door)) * (0, 1, 1.5)
    me.action[me.layout.velocity] = stepping(circling + correction)


def hold_open(me: Robot, door: str, angle_rad: float) -> Skill:
    """Take a door's handle with the right hand, pull the door open, and hold it.

    This skill never ends, so it is the last one of a script. The robot must start on the side
    that the door opens to, and needs room to walk backwards round the hinge. If the handle slips
    out of its hand, it waits for the door to shut and begins again.

    Args:
        me: The robot.
        door: The door's name, as given to `Fridge.door` or `Doorway.door`.
        angle_rad: How far to open it. About 1.8 leaves the way free for a partner.

    Yields:
        Once per step.
    """
    handle = f"{door}/handle"
    hinge = f"{door}/hinge"
    while True:
        while me.world.joint(hinge)[0] > _SHUT_RAD:
            yield
        yield from take_hold(me, door, {"right": handle}, handle_stance(me, door), seen=handle)
        pulling = True
        while me.world.reach(me.name, handle)[0] < _SLIPPED_M:
            remaining_rad = angle_rad - me.world.joint(hinge)[0]
            # Hysteresis: once it stands, it pulls again only if the door has closed noticeably.
            pulling = remaining_rad > (0.03 if pulling else 0.2)
            if pulling:
                _swing_door(me, door, remaining_rad)
            yield
        yield from let_go(me, "right")


def _push_along(me: Robot, prop: str, course: Course) -> None:
    """Command one step. Only the rear swivels, so the robot steers by stepping sideways."""
    axle = me.pose_of(f"{prop}/axle")
    _, off_line_m, heading = course.line.error_to(axle)
    lever_m = me.pose.error_to(axle)[0]
    speed = min(PUSH_SPEED_M_S * min(me.style.pace, MAX_PACE), 0.1 + 0.8 * course.remaining_m)
    sideways = trolley_swing(lever_m, off_line_m, heading)
    forward = speed * (1 - course.slowing * abs(sideways) / SWING_SPEED_M_S)
    alignment = 1.5 * wrap_angle(axle.yaw - me.pose.yaw)
    me.action[me.layout.velocity] = (forward, sideways, alignment - sideways / lever_m)


def push(me: Robot, prop: str, goal: Pose) -> Skill:
    """Push a `Cart` or a `Bed` forwards to a pose.

    The robot must hold the handle, as after `take_handle`. It steers the front axle onto the line
    through the goal along the goal's heading, and stops when the prop has come level with the
    goal. It never reverses, so the goal must lie well ahead: in Bottle into Cart, it is about
    2.2 m ahead, 0.7 m aside and turned by 25 degrees. Afterwards the robot still holds the handle.

    If something stands in that way, the robot plans a path round it, and turns the prop about its
    axle where needed. While there is no way, it waits. It does not wait for a door to open.

    Args:
        me: The robot.
        prop: The name of a prop that has the frame `<prop>/axle`.
        goal: Where the prop's middle should be, and its heading, in the room's frame.

    Yields:
        Once per step.

    Example:
        ```python
        yield from take_handle(me, "cart/handle")
        yield from push(me, "cart", me.pose_of("mat"))
        yield from together(let_go(me, "left"), let_go(me, "right"))
        ```
    """
    navigator = TrolleyNavigator(me.name, prop, goal, me.floor_map)
    while True:
        course = navigator.course(me.world, me.step_s)
        if course is not None:
            if course.remaining_m <= 0.03:
                break
            _push_along(me, prop, course)
        yield
    yield from pause(me, 0.6)
