"""Skills that put things away: work a drawer, and stand something in a container."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.handling import (
    EASY_TABLE_M,
    backed_off,
    carry_above,
    let_go,
    lower_onto,
    raised,
    stance,
)
from mate_envs.drivers.experts.hauling import take_hold
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.skills import (
    Skill,
    crouch,
    ease,
    grip,
    hesitate,
    lock_arm,
    pause,
    reach,
    step_back,
    together,
    tuck,
    walk_to,
)
from mate_envs.motion.steering import MAX_PACE, stepping
from mate_envs.robot import g1

_PULL_SPEED_M_S = 0.25
_SHUT_M = 0.005
_SLIPPED_M = 0.15
#: The robot stops pulling this far before the end stop, and pulls again from the second distance.
_OUT_M = 0.015
_SAGGED_M = 0.06
_SETTLE_S = 0.6
#: The joint angles of a right arm that hangs beside the thigh.
_HANGING_RAD = np.array([0.3, -0.3, 0, 1.2, 0, 0, 0])
#: How far inside a container's near wall a thing is put, if the container is so wide.
_FROM_WALL_M = 0.12
_WITHDRAW_UP_M = 0.05


def hang_arm(me: Robot, side: str) -> Skill:
    """Let a free arm hang beside the body, where it knocks nothing over.

    In the start pose, the free hand reaches over a table at which the other hand works. `approach`
    brings it back to that pose.

    Args:
        me: The robot, at least 0.45 m from any table.
        side: `"left"` or `"right"`.

    Yields:
        Once per step.
    """
    lock_arm(me, side)
    joints = _HANGING_RAD * (g1.ARM_MIRROR if side == "left" else 1)
    yield from ease(me, me.layout.arm[side], joints, 1.0)


def _drawer_stance(me: Robot, drawer: str) -> Pose:
    return stance(me.position(f"{drawer}/handle"), me.pose_of(drawer).yaw)


def _wait_until_shut(me: Robot, drawer: str) -> Skill:
    while me.world.joint(f"{drawer}/slide")[0] > _SHUT_M:
        yield


def _pull_out(me: Robot, drawer: str) -> Skill:
    """Walk backwards until the drawer stays out, or until the handle slips."""
    slide = f"{drawer}/slide"
    travel_m = me.model.joint(slide).range[1]

    def remaining_m() -> float:
        return travel_m - me.world.joint(slide)[0]

    while remaining_m() > _SAGGED_M and _has_handle(me, drawer):
        while remaining_m() > _OUT_M and _has_handle(me, drawer):
            speed = min(_PULL_SPEED_M_S * min(me.style.pace, MAX_PACE), 0.1 + remaining_m())
            correction = me.pose.error_to(_drawer_stance(me, drawer)) * (0, 1, 1.5)
            me.action[me.layout.velocity] = stepping(correction - (speed, 0, 0))
            yield
        yield from pause(me, _SETTLE_S)


def _has_handle(me: Robot, drawer: str) -> bool:
    return bool(me.world.distance(f"{me.name}/right_hand", f"{drawer}/handle")[0] < _SLIPPED_M)


def open_drawer(me: Robot, drawer: str) -> Skill:
    """Take a `Drawer`'s handle with the right hand, and walk backwards until the drawer is out.

    Afterwards the robot stands, and holds the drawer open until `release_drawer`. It needs 1.3 m
    of free floor in front of the cabinet. If the handle slips out of its hand, it waits for the
    drawer to shut and begins again.

    Args:
        me: The robot.
        drawer: The drawer's name.

    Yields:
        Once per step.

    Example:
        ```python
        yield from open_drawer(me, "drawer")
        yield from pause(me, 5)
        yield from release_drawer(me, "drawer")
        ```
    """
    handle = f"{drawer}/handle"
    while True:
        yield from _wait_until_shut(me, drawer)
        yield from take_hold(me, drawer, {"right": handle}, _drawer_stance(me, drawer), seen=handle)
        yield from _pull_out(me, drawer)
        if _has_handle(me, drawer):
            return
        yield from let_go(me, "right")


def release_drawer(me: Robot, drawer: str) -> Skill:
    """Let go of a `Drawer`'s handle, and wait until the spring has shut the drawer.

    Args:
        me: The robot, as after `open_drawer`.
        drawer: The drawer's name.

    Yields:
        Once per step.
    """
    yield from let_go(me, "right")
    yield from _wait_until_shut(me, drawer)


def _near_the_wall(me: Robot, container: str, yaw: float) -> Array:
    """The point of a container's floor that suits a robot which faces `yaw`."""
    floor = f"{container}/floor"
    half_depth, half_width, _ = me.world.relative(f"{container}/rim", floor)[0]
    towards_robot = -np.array([np.cos(yaw), np.sin(yaw), 0])
    along_x, along_y, _ = np.abs(towards_robot @ me.rotation(floor))
    # A round container has no width, and its half depth is its radius.
    is_across = along_y > along_x and not np.isclose(half_width, 0, atol=1e-4)
    to_wall_m = half_width if is_across else half_depth
    return me.position(floor) + max(0, to_wall_m - _FROM_WALL_M) * towards_robot


def put_into(me: Robot, prop: str, container: str, yaw: float, side: str = "right") -> Skill:
    """Step up to a shallow container, stand a held prop in it, let go, and step back.

    The hand stays level, so the container's wall must be 0.04 m lower than where the hand holds
    the prop. Its floor must be 0.65 to 0.9 m high. The other arm hangs, clear of the container.
    The robot aims beside its point by up to its style's `placement`.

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
    offset = np.append(me.rng.uniform(-1, 1, 2) * me.style.placement, 0)

    def point() -> Array:
        return _near_the_wall(me, container, yaw) + offset

    [other_side] = set(g1.SIDES) - {side}
    me.decide_on(container)
    yield from together(crouch(me, max(0.0, EASY_TABLE_M - point()[2])), hang_arm(me, other_side))
    yield from carry_above(me, prop, me.position(f"{container}/rim")[2], side)
    yield from walk_to(me, lambda: stance(point(), yaw, side))
    yield from hesitate(me)
    yield from lower_onto(me, prop, point(), side)
    yield from grip(me, side, 0.0, 0.8)
    yield from reach(me, side, raised(backed_off(me.aim(side), side), _WITHDRAW_UP_M))
    lock_arm(me, side)
    yield from step_back(me)
    yield from together(tuck(me, side), crouch(me, 0))
