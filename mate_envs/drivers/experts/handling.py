"""Skills with upright things, such as bottles and cans: grasp, pick up, carry and place."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.grasping import HAND_TURN_RAD, LOWEST_HAND_M, grasp_pose_at, is_short
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import (
    Live,
    Skill,
    crouch,
    current,
    ease,
    grip,
    head_for,
    hesitate,
    inward,
    lock_arm,
    open_hand,
    pause,
    reach,
    step_back,
    together,
    tuck,
    walk_to,
)
from mate_envs.robot import g1

#: A thing is best handled this far ahead of the pelvis, and this far towards the hand's side.
_REACH_M = 0.38
_ASIDE_M = 0.12
#: The open hand is an L of thumb and fingers, so it approaches along the diagonal. This is the
#: offset of the right hand's pre-grasp pose, in the hand's frame.
_PRE_GRASP_M = np.array([-0.08, -0.06, 0.0])
_LIFT_M = 0.07
_CARRY_AHEAD_M = 0.3
_LOWERING_M_S = 0.04
_HEAD_START = 0.08  # the share of its way out that a pinching hand goes while it opens
EASY_TABLE_M = 0.78
"""The height of a table that needs neither a crouch nor raised hands."""
IN_VIEW_M = 0.66  # from this far, the head camera sees a whole table top


def prop_of(site: str) -> str:
    """Returns the prop that `site` belongs to: `"bottle"` for `"bottle/grip"`."""
    return site.partition("/")[0]


def stance(point: Array, yaw: float, side: str = "right") -> Pose:
    """Returns where to stand, facing `yaw`, to handle something at `point` with the hand `side`."""
    return Pose(point[0], point[1], yaw).moved(-_REACH_M, inward(side) * _ASIDE_M)


def in_front(me: Robot, side: str, forward_m: float, height_m: float) -> HandPose:
    """Make a pose that holds something upright in front of a shoulder.

    Args:
        me: The robot.
        side: `"left"` or `"right"`.
        forward_m: The distance ahead of the pelvis.
        height_m: The height above the floor.

    Returns:
        The pose in the room's frame.
    """
    return me.ahead(forward_m, -inward(side) * _ASIDE_M, height_m, inward(side) * HAND_TURN_RAD)


def backed_off(pose: HandPose, side: str) -> HandPose:
    """Returns the pre-grasp pose, from which the open hand `side` reaches `pose` untouched."""
    return shifted(pose, _PRE_GRASP_M * (1, inward(side), 1))


def shifted(pose: HandPose, offset: Array) -> HandPose:
    """Returns `pose` moved by `offset`, in metres along its own axes."""
    return HandPose(pose.position + pose.rotation @ offset, pose.rotation)


def raised(pose: HandPose, height_m: float) -> HandPose:
    """Returns `pose` moved up by `height_m`."""
    return HandPose(np.add(pose.position, (0, 0, height_m)), pose.rotation)


def _adapt_posture(me: Robot, surface_m: float) -> Skill:
    """Take the posture for work at that height."""
    me.tuck_raise_m = max(0.0, surface_m - EASY_TABLE_M)
    open_sides = [side for side in g1.SIDES if me.layout.grip(me.action, side) < 0.5]
    tucks = [tuck(me, side, me.tuck_raise_m) for side in open_sides]
    yield from together(crouch(me, max(0.0, EASY_TABLE_M - surface_m)), *tucks)


def approach(me: Robot, furniture: str, distance_m: float = IN_VIEW_M, turn: float = 0.0) -> Skill:
    """Walk up to a table or a fridge, until the head camera sees its surface.

    The robot finds its way there, and ends facing along the furniture's x axis. On the way, it
    crouches for a surface below 0.78 m, or raises its open hands for a higher one, and it keeps
    that posture. `pick_up`, `place` or `put` usually comes next.

    Args:
        me: The robot.
        furniture: A `Table`, a fixed `Mesh`, or any frame at the height of the surface.
        distance_m: How far from that frame it ends, to within 0.1 m.
        turn: Radians to add to the furniture's heading. With pi, it comes from the far side.

    Yields:
        Once per step.
    """
    goal = me.pose_of(furniture).moved(turn=turn).moved(-distance_m)
    surface_m = me.world.surface_height(furniture)[0]
    yield from together(head_for(me, goal, 0.1, 0.15), _adapt_posture(me, surface_m))


def grasp(me: Robot, side: str, goal: Live[HandPose]) -> Skill:
    """Bring an open hand to a pose, from behind and beside it, and close the hand.

    The robot must stand within reach: best with the goal 0.38 m ahead of its pelvis and 0.12 m
    towards that hand's side. The skill neither lifts nor checks the result; `me.holds` tells
    whether it worked. The goal stays in `me.hands`. `pick_up` does all these steps.

    Args:
        me: The robot.
        side: `"left"` or `"right"`.
        goal: Where the hand closes, or a function without arguments that returns that pose.

    Yields:
        Once per step.

    Example:
        ```python
        upright = me.ahead(0, 0, 0, turn=0.2).rotation
        yield from grasp(me, "right", HandPose(me.position("can/grip"), upright))
        ```
    """
    yield from reach(me, side, lambda: backed_off(current(goal), side))
    yield from reach(me, side, goal)
    yield from grip(me, side, 1.0)
    yield from pause(me, 0.1)


def let_go(me: Robot, side: str) -> Skill:
    """Open a hand, withdraw it the way that `grasp` came, and bring the arm to its start pose.

    What the hand holds must stand on something or be held by a partner, or it falls.

    Args:
        me: The robot.
        side: `"left"` or `"right"`.

    Yields:
        Once per step.
    """
    yield from withdraw(me, side)
    yield from tuck(me, side, me.tuck_raise_m)


def withdraw(me: Robot, side: str) -> Skill:
    """Open the hand `side` of `me`, and move it just clear of what it held."""
    opening = me.openings.pop(side, None)
    if opening is None:
        yield from grip(me, side, 0.0, 0.8)
        yield from reach(me, side, backed_off(me.aim(side), side))
        return
    # The thumb opens on an arc towards the surface, so the hand already starts to leave.
    leaving = reach(me, side, shifted(me.aim(side), _HEAD_START * opening.way_out), 0.6)
    yield from together(ease(me, me.layout.hand[side], opening.hand, 0.6), leaving)
    yield from reach(me, side, shifted(me.aim(side), opening.way_out))
    yield from open_hand(me, side)


def pick_up(me: Robot, site: str, yaw: float, side: str = "right") -> Skill:
    """Step up to an upright prop, grasp it and lift it. A missed grasp is tried again.

    The hand must be open, and the robot near the table, as after `approach`. Afterwards it holds
    the prop in front of its body, 0.08 m higher than it stood, and is ready to walk. With
    `me.is_careful`, it takes a prop under 0.1 m as low as it can, so that both fingers hold it.

    Args:
        me: The robot.
        site: The frame at which the hand closes, as `<prop>/<site>`, such as `"bottle/grip"`.
        yaw: The robot's heading during the grasp, in radians in the room's frame. At a table,
            it is `me.pose_of(table).yaw`.
        side: The hand, `"left"` or `"right"`.

    Yields:
        Once per step.
    """
    prop = prop_of(site)
    me.decide_on(prop)
    while True:
        yield from walk_to(me, lambda: stance(me.position(prop), yaw, side))
        yield from hesitate(me)
        goal = grasp_pose_at(me, site, side)
        if me.is_careful and is_short(me, prop):
            goal = raised(goal, me.position(prop)[2] + LOWEST_HAND_M - goal.position[2])
        yield from grasp(me, side, goal)
        if me.holds(prop, side):
            yield from reach(me, side, raised(goal, _LIFT_M))
            if me.holds(prop, side) and not me.world.supported(prop)[0]:
                break
            yield from reach(me, side, goal)
        yield from let_go(me, side)
    carry_height_m = goal.position[2] + _LIFT_M + 0.01
    yield from reach(me, side, in_front(me, side, _CARRY_AHEAD_M, carry_height_m))
    lock_arm(me, side)


def carry_above(me: Robot, prop: str, surface_m: float, side: str = "right") -> Skill:
    """Bring a held prop upright, to where it clears a surface. The robot stands meanwhile.

    `pick_up` leaves the prop 0.08 m above the surface that it came from. Use this skill before
    taking it to a higher one. Afterwards the robot is ready to walk.

    Args:
        me: The robot.
        prop: The name of the prop that it holds.
        surface_m: The height of the surface above the floor. The prop's base ends 0.08 m above it.
        side: The hand that holds the prop.

    Yields:
        Once per step.
    """
    point = in_front(me, side, _CARRY_AHEAD_M, surface_m + _LIFT_M + 0.01).position
    yield from reach(me, side, standing_at(me, prop, point, side))
    lock_arm(me, side)


def _rotation_to_vertical(axis: Array) -> Array:
    """The smallest rotation that takes a unit vector to +z, by Rodrigues' formula."""
    skew = np.cross(np.eye(3), np.cross(axis, (0, 0, 1)))
    return np.eye(3) + skew + skew @ skew / (1 + axis[2])


def standing_at(me: Robot, prop: str, point: Array, side: str) -> HandPose:
    """Find the hand's goal that brings a held prop upright to a point.

    It allows for how the prop lies in the hand, and for how far the arm sags.

    Args:
        me: The robot.
        prop: The name of the prop that it holds.
        point: Where the prop's base should be, in the room's frame.
        side: The hand that holds the prop.

    Returns:
        The goal for that hand.
    """
    aim = me.aim(side)
    upright = _rotation_to_vertical(me.rotation(prop)[:, 2])
    base_to_hand = aim.position - me.position(prop)
    return HandPose(point + upright @ base_to_hand, upright @ aim.rotation)


def lower_onto(me: Robot, prop: str, point: Array, side: str) -> Skill:
    """Lower a held prop until it stands on a surface. The robot neither walks nor lets go.

    Args:
        me: The robot.
        prop: The name of the prop that it holds.
        point: Where the prop's base should be, in the room's frame.
        side: The hand that holds the prop.

    Yields:
        Once per step.
    """
    yield from reach(me, side, standing_at(me, prop, np.add(point, (0, 0, 0.05)), side))
    yield from touch_down(me, prop, point, side)


def touch_down(me: Robot, prop: str, point: Array, side: str) -> Skill:
    """Let `me` stand the `prop` in the hand `side` at `point`, from just above that point."""
    yield from reach(me, side, standing_at(me, prop, np.add(point, (0, 0, 0.003)), side), 0.6)
    for _ in pause(me, 1.5):
        if me.world.supported(prop)[0]:
            break
        me.hands[side] = raised(me.hands[side], -_LOWERING_M_S * me.step_s)
        yield
    yield from reach(me, side, raised(me.hands[side], -0.005), 0.15)


def set_down(me: Robot, prop: str, point: Array, side: str = "right") -> Skill:
    """Let `me` stand the `prop` in the hand `side` at `point`, and let go. It does not walk."""
    yield from lower_onto(me, prop, point, side)
    yield from let_go(me, side)


def put(me: Robot, prop: str, point: Live[Array], yaw: float, side: str = "right") -> Skill:
    """Step up to a point, stand a held prop there, and let go.

    The robot must hold the prop higher than the point (see `carry_above`), and have a free way
    to it. Afterwards it stands there with an open hand. The result is not checked. The robot aims
    beside the point by up to its style's `placement`, which is 0 by default.

    Args:
        me: The robot.
        prop: The name of the prop that it holds, such as `"bottle"`.
        point: The (x, y, z) on a surface where the prop's base should be, in the room's frame,
            or a function without arguments that returns it.
        yaw: The robot's heading while it does so, in radians in the room's frame.
        side: The hand that holds the prop.

    Yields:
        Once per step.

    Example:
        ```python
        from_the_left = me.pose_of("cart").yaw - math.pi / 2
        yield from put(me, "bottle", me.position("cart/tray"), from_the_left)
        ```
    """
    offset = np.append(me.rng.uniform(-1, 1, 2) * me.style.placement, 0)
    yield from walk_to(me, lambda: stance(current(point) + offset, yaw, side))
    yield from hesitate(me)
    yield from set_down(me, prop, current(point) + offset, side)


def place(me: Robot, site: str, spot: str, yaw: float, side: str = "right") -> Skill:
    """Stand a held prop on a spot, as `put` does, and check the result.

    If the prop ends up more than 0.06 m beside the spot, the robot picks it up and tries again.

    Args:
        me: The robot, near the spot, as after `approach`.
        site: The frame by which it holds the prop, such as `"bottle/grip"`.
        spot: A frame on a surface, such as a `Spot`'s name.
        yaw: The robot's heading while it does so, in radians in the room's frame. At a table,
            it is `me.pose_of(table).yaw`.
        side: The hand that holds the prop.

    Yields:
        Once per step.
    """
    prop = prop_of(site)
    me.decide_on(spot)
    while True:
        yield from put(me, prop, me.position(spot), yaw, side)
        if me.world.at(prop, spot)[0]:
            return
        yield from pick_up(me, site, yaw, side)


def fetch(me: Robot, site: str, table: str) -> Skill:
    """Walk to a table, pick up a prop with the right hand, and back away.

    It is `approach`, `pick_up` and `step_back`. The right hand must be open, and the table's -x
    side must be free. Afterwards the robot holds the prop and is ready to walk.

    Args:
        me: The robot.
        site: The frame at which the hand closes, such as `"can/grip"`.
        table: The name of the `Table` or the fixed `Mesh` that the prop stands on.

    Yields:
        Once per step.

    Example:
        ```python
        def waiter(me):
            yield from fetch(me, "can/grip", "bar")
            yield from deliver(me, "can/grip", "guest_table", "coaster")
        ```
    """
    yield from hesitate(me)
    yield from approach(me, table)
    yield from pick_up(me, site, me.pose_of(table).yaw)
    yield from step_back(me)


def deliver(me: Robot, site: str, table: str, spot: str) -> Skill:
    """Carry the prop in the right hand to a table, and stand it on a spot.

    It is `approach` and `place`. The table's -x side must be free, and for a table that is higher
    than the last one, `carry_above` must come first. Afterwards the robot stands at the table with
    an open hand, so use `step_back` before it walks on.

    Args:
        me: The robot, holding the prop as after `fetch`.
        site: The frame by which it holds the prop, such as `"can/grip"`.
        table: The name of the `Table` or the fixed `Mesh`.
        spot: A frame on that table, such as a `Spot`'s name.

    Yields:
        Once per step.
    """
    yield from approach(me, table)
    yield from place(me, site, spot, me.pose_of(table).yaw)
