"""The skill that takes a small thing from above, between the tips of the thumb and the fingers."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.errors import InputError
from mate_envs.drivers.experts.arguments import check_side
from mate_envs.drivers.experts.bending import need_whole_body
from mate_envs.drivers.experts.grasping import pose_with
from mate_envs.drivers.experts.handling import prop_of, raised
from mate_envs.drivers.experts.low_work import (
    let_go_and_rise,
    reach_in,
    rise_with,
    step_up_to,
    try_lifting,
)
from mate_envs.drivers.experts.robot import HandPose, Opening, Robot
from mate_envs.drivers.experts.skills import Skill, ease, inward, pause, ramp, reach, together
from mate_envs.motion.fingertips import TIP_RADIUS_M, pinch_at
from mate_envs.motion.hand_points import on_side

#: The widest thing that one finger holds against the thumb, and that both fingers do.
_WIDEST_M = {False: 0.05, True: 0.08}
#: A smaller thing slips between the index finger and the middle finger.
_LEAST_FOR_BOTH_M = 0.04
_SPARE_GAP_M = 0.03
#: The fingers aim this far into the thing. Their servos then press with some newtons.
_SQUEEZE_M = {False: 0.02, True: 0.04}
_BELOW_TOP_M = 0.025
_ABOVE_SURFACE_M = TIP_RADIUS_M + 0.006
_LOWEST_TOP_M = 0.1
_HOVER_M = 0.06
_WAY_OUT_M = 0.1
_SAME_WIDTH_M = 0.005
_AT_EASE_RAD = 0.2


class _Target(NamedTuple):
    """Where the tips meet, the heading of the line that they close along, and the thing's width."""

    point: Array
    heading: float
    width_m: float


def _target(me: Robot, site: str, side: str) -> _Target:
    prop = prop_of(site)
    size_m = me.size_of(prop)
    height_m = me.position(prop)[2] + max(_ABOVE_SURFACE_M, size_m[2] - _BELOW_TOP_M)
    point = np.append(me.position(site)[:2], height_m)
    at_ease = me.pose.yaw + inward(side) * _AT_EASE_RAD
    if site not in me.grip_sizes:
        return _Target(point, at_ease, float(size_m[:2].min()))
    width_m, length_m = me.grip_sizes[site]
    quarter_turns = np.arange(0, 4, 1 if length_m - width_m < _SAME_WIDTH_M else 2)
    turns = wrap_angle(me.pose_of(site).yaw + np.pi / 2 * quarter_turns - at_ease)
    return _Target(point, at_ease + turns[np.abs(turns).argmin()], width_m)


def _hand_pose(target: _Target, gap_m: float, both_fingers: bool, side: str) -> HandPose:
    """The palm faces down, and the tips are level, on either side of the target."""
    shape = pinch_at(gap_m, both_fingers)
    angles = (target.heading, -inward(side) * np.pi / 2, -inward(side) * shape.tilt_rad)
    rotation = Rotation.from_euler("ZXZ", angles).as_matrix()
    return pose_with(on_side(tuple(shape.middle), side), target.point, rotation, side)


def _close(me: Robot, target: _Target, both_fingers: bool, side: str) -> Skill:
    """The tips move on arcs, so the hand turns to keep them level. Then they press."""
    hand = me.layout.hand[side]
    for fraction in ramp(me, 0.6):
        gap_m = target.width_m + (1 - fraction) * _SPARE_GAP_M
        me.action[hand] = pinch_at(gap_m, both_fingers).values
        me.hands[side] = _hand_pose(target, gap_m, both_fingers, side)
        yield
    pressing = pinch_at(target.width_m - _SQUEEZE_M[both_fingers], both_fingers)
    yield from ease(me, hand, pressing.values, 0.3)
    yield from pause(me, 0.1)


def _check(me: Robot, site: str, both_fingers: bool, side: str) -> None:
    prop = prop_of(site)
    width_m = _target(me, site, side).width_m
    if width_m > _WIDEST_M[both_fingers]:
        raise InputError(
            f"{prop} is {width_m:.3f} m wide. A pinch holds up to {_WIDEST_M[False]} m with one "
            f"finger, and up to {_WIDEST_M[True]} m with both_fingers=True."
        )
    top_m = me.position(prop)[2] + me.size_of(prop)[2]
    if top_m < _LOWEST_TOP_M:
        raise InputError(
            f"The top of {prop} is {top_m:.2f} m above the floor, and the fingertips cannot take "
            f"anything whose top is below {_LOWEST_TOP_M} m."
        )
    length_m = me.size_of(prop)[:2].max()
    if both_fingers and round(length_m, 3) < _LEAST_FOR_BOTH_M:
        raise InputError(
            f"{prop} is {length_m:.3f} m wide, so it would slip between two fingers, which need "
            f"{_LEAST_FOR_BOTH_M} m. Take it with one finger: pinch(me, {site!r})."
        )


def pinch(
    me: Robot, site: str, yaw: float | None = None, side: str = "right", both_fingers: bool = False
) -> Skill:
    """Walk to a small prop, take it from above between thumb and index finger, and lift it.

    It needs the `whole_body` mode, and an open hand. The robot squats and leans if the prop is low.
    At a table, `approach` comes first. A missed pinch is tried again. Afterwards the robot holds
    the prop and is ready to walk. `put_low`, `deliver` and `let_go` can release it.

    Args:
        me: The robot.
        site: The prop's grip, such as `"cube/grip"`. The prop must be 0.02 m tall at least, and
            its top 0.1 m or more above the floor.
        yaw: The robot's heading meanwhile, in radians in the room's frame. At a table, it is
            `me.pose_of(table).yaw`. By default, it is that of the direct way to the prop.
        side: The hand, `"left"` or `"right"`.
        both_fingers: Whether the middle finger helps. The prop must then be 0.04 to 0.08 m wide.
            One finger holds up to 0.05 m.

    Yields:
        Once per step.

    Example:
        ```python
        yield from approach(me, "table")
        yield from pinch(me, "cube/grip", me.pose_of("table").yaw)
        ```
    """
    need_whole_body(me, "pinch")
    check_side(side)
    _check(me, site, both_fingers, side)
    prop = prop_of(site)
    me.decide_on(prop)
    while True:
        yield from step_up_to(me, lambda: me.position(prop), yaw, side)
        surface_m = me.position(prop)[2]
        target = _target(me, site, side)
        open_m = target.width_m + _SPARE_GAP_M
        open_values = pinch_at(open_m, both_fingers).values
        goal = _hand_pose(target, open_m, both_fingers, side)
        yield from together(
            ease(me, me.layout.hand[side], open_values, 0.7),
            reach_in(me, side, goal, raised(goal, _HOVER_M), surface_m),
        )
        yield from reach(me, side, goal, 0.8)
        yield from pause(me, 0.2)
        yield from _close(me, target, both_fingers, side)
        closed = me.aim(side)
        ajar = pinch_at(target.width_m + _SPARE_GAP_M / 2, both_fingers)
        me.openings[side] = Opening(ajar.values, way_out=_WAY_OUT_M * closed.rotation[2])
        is_lifted = yield from try_lifting(me, prop, side, closed, _HOVER_M)
        if is_lifted:
            break
        yield from let_go_and_rise(me, side, surface_m)
    yield from rise_with(me, prop, side, surface_m)
