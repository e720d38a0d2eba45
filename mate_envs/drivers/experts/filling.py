"""Skills that stand a held thing in an open container: from the side, or from above."""

from collections.abc import Sequence

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.drivers.experts.arguments import check_side, check_yaw
from mate_envs.drivers.experts.bending import bend_to, need_whole_body, stand_up
from mate_envs.drivers.experts.grasping import is_short
from mate_envs.drivers.experts.handling import (
    EASY_TABLE_M,
    backed_off,
    carry_above,
    lower_onto,
    raised,
    shifted,
    stance,
    standing_at,
    touch_down,
    withdraw,
)
from mate_envs.drivers.experts.hanging import hang_arm
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.skills import (
    Skill,
    crouch,
    grip,
    hesitate,
    inward,
    lock_arm,
    reach,
    step_back,
    together,
    tuck,
    walk_to,
)
from mate_envs.robot import g1
from mate_envs.scene.containers import is_round

#: How far inside a container's near wall a thing is put, if the container is so wide.
_FROM_WALL_M = 0.12
_WITHDRAW_UP_M = 0.05
#: A short thing is held so low that the wrist must go down inside the wall, and rise over it again.
_SHORT_FROM_WALL_M = 0.19
_SHORT_WITHDRAW_UP_M = 0.1

_OVER_RIM_M = 0.04
_OVER_FLOOR_M = 0.025
#: The open right hand moves this far in its own frame, to be clear of the thing before it rises.
_CLEAR_M = np.array([-0.025, -0.025, 0.0])
_HAND_OVER_TOP_M = 0.08
_WITHIN_M = 0.02
_BACK_M = 0.15


def _near_the_wall(me: Robot, container: str, yaw: float, from_wall_m: float) -> Array:
    """The point of a container's floor that suits a robot which faces `yaw`."""
    floor = f"{container}/floor"
    rim = me.world.relative(f"{container}/rim", floor)[0]
    half_depth, half_width, _ = rim
    towards_robot = -np.array([np.cos(yaw), np.sin(yaw), 0])
    along_x, along_y, _ = np.abs(towards_robot @ me.rotation(floor))
    is_across = along_y > along_x and not is_round(rim)
    to_wall_m = half_width if is_across else half_depth
    return me.position(floor) + max(0, to_wall_m - from_wall_m) * towards_robot


def put_into(me: Robot, prop: str, container: str, yaw: float, side: str = "right") -> Skill:
    """Step up to a shallow container, stand a held prop in it, let go, and step back.

    The hand stays level, so the container's wall must be 0.04 m lower than where the hand holds
    the prop. Its floor must be 0.65 to 0.9 m high. The other arm hangs, clear of the container.
    A prop under 0.1 m goes further in, and must have been picked up with `me.is_careful`.
    The robot aims beside its point by up to its style's `placement`. For a deeper container, use
    `lower_into`.

    Args:
        me: The robot, about 1 m from the container, holding the prop as after `fetch`.
        prop: The name of that prop.
        container: A prop with the frames of `add_inside`, such as an open `Drawer`.
        yaw: The robot's heading, in radians in the room's frame. It should face one of the walls.
        side: The hand that holds the prop.

    Yields:
        Once per step.

    Example:
        ```python
        from_the_right = me.pose_of("drawer").yaw + math.pi / 2
        yield from put_into(me, "can", "drawer", from_the_right)
        ```
    """
    check_side(side)
    check_yaw(yaw)
    offset = np.append(me.rng.uniform(-1, 1, 2) * me.style.placement, 0)
    from_wall_m = _SHORT_FROM_WALL_M if is_short(me, prop) else _FROM_WALL_M
    up_m = _SHORT_WITHDRAW_UP_M if is_short(me, prop) else _WITHDRAW_UP_M

    def point() -> Array:
        return _near_the_wall(me, container, yaw, from_wall_m) + offset

    [other_side] = set(g1.SIDES) - {side}
    me.decide_on(container)
    yield from together(crouch(me, max(0.0, EASY_TABLE_M - point()[2])), hang_arm(me, other_side))
    yield from carry_above(me, prop, me.position(f"{container}/rim")[2], side)
    yield from walk_to(me, lambda: stance(point(), yaw, side))
    yield from hesitate(me)
    yield from lower_onto(me, prop, point(), side)
    yield from grip(me, side, 0.0, 0.8)
    yield from reach(me, side, raised(backed_off(me.aim(side), side), up_m))
    lock_arm(me, side)
    yield from step_back(me)
    yield from together(tuck(me, side), crouch(me, 0))


def lower_into(
    me: Robot,
    prop: str,
    container: str,
    yaw: float,
    at: Sequence[float] = (0, 0),
    side: str = "right",
) -> Skill:
    """Step up to an open container, lower a held prop over the rim to its floor, and let go.

    It is `put_into` for a deeper container and for several things, and needs the `whole_body` mode.
    The fingers must point down or hold the prop from above, as after `pick_up_low`. Afterwards the
    robot has stepped back with an open hand, and has room to turn. The result is not checked. The
    robot aims beside the place by up to its style's `placement`.

    Args:
        me: The robot.
        prop: The name of the prop that it holds.
        container: A prop with an inside, such as a `Bin`, whose rim is 0.6 to 0.8 m high, and at
            most about 0.13 m above its floor.
        yaw: The robot's heading while it does so, in radians in the room's frame.
        at: Where the prop will stand, as (x, y) in the frame `<container>/floor`. Choose a place
            0.12 to 0.16 m behind the wall that the robot stands at, with 0.13 m of free space on
            the side of the hand.
        side: The hand that holds the prop.

    Yields:
        Once per step.

    Example:
        ```python
        yield from pick_up_low(me, "bottle/grip")
        from_the_left = me.pose_of("bin").yaw - math.pi / 2
        yield from lower_into(me, "bottle", "bin", from_the_left, at=(0, 0.06))
        ```
    """
    need_whole_body(me, "lower_into")
    check_side(side)
    check_yaw(yaw)
    if np.shape(at) != (2,):
        raise InputError(f"at must be (x, y) on the floor of {container}, not {at!r}.")
    floor = f"{container}/floor"
    place = np.append(at + me.rng.uniform(-1, 1, 2) * me.style.placement, 0)
    rim_m = me.position(f"{container}/rim")[2]

    def point() -> Array:
        return me.position(floor) + me.rotation(floor) @ place

    if me.position(prop)[2] < rim_m + _OVER_RIM_M:
        yield from carry_above(me, prop, rim_m, side)
    yield from walk_to(me, lambda: stance(point(), yaw, side), _WITHIN_M)
    me.decide_on(container)
    yield from hesitate(me)

    over_the_place = np.append(point()[:2], rim_m + _OVER_RIM_M)
    yield from reach(me, side, standing_at(me, prop, over_the_place, side))
    lowered = raised(standing_at(me, prop, point(), side), _OVER_FLOOR_M)
    yield from bend_to(me, {side: lowered})
    yield from touch_down(me, prop, point(), side)
    yield from _leave_upwards(me, prop, rim_m, side)
    yield from together(step_back(me, _BACK_M), tuck(me, side))


def _leave_upwards(me: Robot, prop: str, rim_m: float, side: str) -> Skill:
    """The usual way back would lead through the container's wall."""
    if side in me.openings:
        yield from withdraw(me, side)
    else:
        yield from grip(me, side, 0.0)
        yield from reach(me, side, shifted(me.aim(side), _CLEAR_M * (1, inward(side), 1)))
    top_m = max(rim_m, me.position(prop)[2] + me.size_of(prop)[2])
    hand = me.aim(side)
    yield from stand_up(me, {side: raised(hand, top_m + _HAND_OVER_TOP_M - hand.position[2])})
