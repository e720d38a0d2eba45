"""Skills that pick upright things from the floor or a low shelf, and stand them there."""

import numpy as np

from mate_envs.base.arrays import Array, yaw_of
from mate_envs.base.errors import InputError
from mate_envs.drivers.experts.arguments import check_point, check_side
from mate_envs.drivers.experts.bending import need_whole_body
from mate_envs.drivers.experts.grasping import HAND_TURN_RAD, grasp_pose_at, pitched
from mate_envs.drivers.experts.handling import (
    backed_off,
    lower_onto,
    prop_of,
    raised,
    standing_at,
)
from mate_envs.drivers.experts.low_work import (
    let_go_and_rise,
    reach_in,
    rise_with,
    step_up_to,
    try_lifting,
)
from mate_envs.drivers.experts.pinching import pinch
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import Live, Skill, current, grip, inward, pause, reach
from mate_envs.motion.hand_points import grasp_point

# The wrist gets no lower than about 0.16 m. So the hand holds a thing high up, and points down.
_HOLD_HEIGHT_M = 0.15
_BELOW_TOP_M = 0.06
_PITCH_RAD = 0.55
#: A thing that is shorter than this is taken from above.
_SHORTEST_M = 0.19
_LOWEST_WRIST_M = 0.12
_LIFT_M = 0.05


def low_grasp_pose(me: Robot, site: str, side: str = "right") -> HandPose:
    """Find the pose in which a hand grasps a tall prop on the floor, from where the robot stands.

    It is `grasp_pose_at`, but about 0.15 m above the prop's base, and with the fingers pointing
    0.55 rad down. A level hand at the prop's own grip would be out of reach.

    Args:
        me: The robot.
        site: The grip, such as `"bottle/grip"`.
        side: `"left"` or `"right"`.

    Returns:
        The goal for `bend_to` and `grasp`.
    """
    prop = prop_of(site)
    level = grasp_pose_at(me, site, side)
    height_m = me.position(prop)[2] + min(_HOLD_HEIGHT_M, me.size_of(prop)[2] - _BELOW_TOP_M)
    heading = float(yaw_of(level.rotation)) - inward(side) * HAND_TURN_RAD
    return HandPose(np.append(level.position[:2], height_m), pitched(heading, _PITCH_RAD))


def pick_up_low(me: Robot, site: str, yaw: float | None = None, side: str = "right") -> Skill:
    """Walk to an upright prop on the floor or a low shelf, squat, grasp it and stand up.

    It needs the `whole_body` mode, and an open hand. A missed grasp is tried again. A prop that is
    less than 0.19 m tall is taken from above, as by `pinch` with both fingers. It must then be
    0.04 m wide at least, and on the floor 0.11 m tall. Afterwards the robot is ready to walk, and
    holds the prop high enough for a table of 0.78 m. For a higher one, use `carry_above`.

    The skill also works at a table. Use it there for a prop that `put_low` will stand on the floor.

    Args:
        me: The robot.
        site: The prop's grip, as `<prop>/<site>`, such as `"bottle/grip"`.
        yaw: The robot's heading during the grasp, in radians in the room's frame. At a shelf, it is
            `me.pose_of(shelf).yaw`. By default, it is that of the direct way to the prop.
        side: The hand, `"left"` or `"right"`.

    Yields:
        Once per step.

    Example:
        ```python
        yield from pick_up_low(me, "bottle/grip")
        yield from deliver(me, "bottle/grip", "table", "spot")
        ```
    """
    need_whole_body(me, "pick_up_low")
    check_side(side)
    prop = prop_of(site)
    if me.size_of(prop)[2] < _SHORTEST_M:
        yield from pinch(me, site, yaw, side, both_fingers=True)
        return
    me.decide_on(prop)
    while True:
        yield from step_up_to(me, lambda: me.position(prop), yaw, side)
        surface_m = me.position(prop)[2]
        goal = low_grasp_pose(me, site, side)
        yield from reach_in(me, side, goal, backed_off(goal, side), surface_m)
        yield from reach(me, side, goal)
        yield from grip(me, side, 1.0)
        yield from pause(me, 0.1)
        is_lifted = yield from try_lifting(me, prop, side, goal, _LIFT_M)
        if is_lifted:
            break
        yield from let_go_and_rise(me, side, surface_m)
    yield from rise_with(me, prop, side, surface_m)


def put_low(
    me: Robot, prop: str, point: Live[Array], yaw: float | None = None, side: str = "right"
) -> Skill:
    """Walk to a point on the floor or a low shelf, squat, stand a held prop there and stand up.

    It needs the `whole_body` mode. Afterwards the hand is open, and the robot should `step_back`
    before it turns. The result is not checked. The robot aims beside the point by up to its
    style's `placement`. The skill also works at a table.

    Args:
        me: The robot.
        prop: The name of the prop that it holds. For the floor, it must have taken the prop with
            `pick_up_low`, since `pick_up` holds it too low.
        point: The (x, y, z) where the prop's base should be, in the room's frame, or a function
            without arguments that returns it.
        yaw: The robot's heading while it does so, as in `pick_up_low`.
        side: The hand that holds the prop.

    Yields:
        Once per step.
    """
    need_whole_body(me, "put_low")
    check_side(side)
    check_point(current(point))
    offset = np.append(me.rng.uniform(-1, 1, 2) * me.style.placement, 0)
    _check_reach(me, prop, current(point) + offset, side)
    yield from step_up_to(me, lambda: current(point) + offset, yaw, side)
    target = current(point) + offset
    goal = standing_at(me, prop, target, side)
    yield from reach_in(me, side, goal, raised(goal, _LIFT_M), target[2], is_empty=False)
    yield from lower_onto(me, prop, target, side)
    yield from let_go_and_rise(me, side, target[2])


def _check_reach(me: Robot, prop: str, point: Array, side: str) -> None:
    goal = standing_at(me, prop, point, side)
    wrist_m = (goal.position - goal.rotation @ grasp_point(side))[2]
    if me.holds(prop, side) and wrist_m < _LOWEST_WRIST_M:
        raise InputError(
            f"put_low cannot stand {prop} at a height of {point[2]:.2f} m: the wrist would have "
            f"to go down to {wrist_m:.2f} m. Take a tall prop with pick_up_low, which holds it "
            "higher than pick_up does."
        )
