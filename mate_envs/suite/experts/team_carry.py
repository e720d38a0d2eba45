"""The expert of Team Carry.

No robot leads. Each one computes the same motion of the table, and follows its own part of it.
"""

import numpy as np

from mate_envs.authoring import (
    HANDLE_AHEAD_M,
    SIDES,
    Array,
    Lane,
    Pose,
    Robot,
    Skill,
    let_go,
    pause,
    raised,
    stepping,
    take_handle,
    together,
    wait_for,
    walk_to,
)
from mate_envs.suite.team_carry import clearance

_CARRY_HEIGHT_M = 0.09
_HAND_SPEED_M_S = 0.12
_TOP_SPEED_M_S = 0.25  # any robot may have to keep this up sideways or backwards


def _handle(agent: str) -> str:
    return f"table/handle_{agent.removeprefix('robot_')}"


def _stand(me: Robot, agent: str) -> Pose:
    return me.pose_of(_handle(agent)).moved(-HANDLE_AHEAD_M)


def _move_hands(me: Robot, speed_m_s: float) -> None:
    for side in SIDES:
        me.hands[side] = raised(me.aim(side), speed_m_s * me.step_s)


def _lift(me: Robot) -> Skill:
    """Raise both hands until this end is at its height. The arms sag, so they aim well above it."""
    target_m = me.position(_handle(me.name))[2] + _CARRY_HEIGHT_M
    for _ in pause(me, 4):
        if me.position(_handle(me.name))[2] > target_m:
            break
        _move_hands(me, _HAND_SPEED_M_S)
        yield
    me.hands.clear()


def _velocity_of(me: Robot, agent: str, twist: Array) -> Array:
    """The velocity command with which a robot follows a twist, given in the table's frame."""
    forward, leftward, yaw_rate = twist
    x, y, yaw = me.pose_of("table").error_to(_stand(me, agent))
    in_table_frame = (forward - yaw_rate * y, leftward + yaw_rate * x)
    in_robot_frame = Pose(0, 0, -yaw).moved(*in_table_frame)
    return np.array([in_robot_frame.x, in_robot_frame.y, yaw_rate])


def _ahead_on_the_lane(me: Robot) -> Pose:
    """The pose a little further along the tape than the table is."""
    lane = next(prop for prop in me.task.props if isinstance(prop, Lane))
    origin = me.pose_of("lane")
    x, y, _ = origin.error_to(me.pose_of("table"))
    turn_per_m = lane.turn_rad / lane.length_m
    along_m = np.arctan2(turn_per_m * x, 1 - turn_per_m * y) / turn_per_m if turn_per_m else x
    return origin.moved(*lane.pose_at(min(along_m + 0.5, lane.length_m)))


def _carry(me: Robot) -> Skill:
    me.decide_on("lane")
    while True:
        error = me.pose_of("table").error_to(_ahead_on_the_lane(me))
        largest_error = np.abs(error).max()
        # A partner that finds it near enough sets its end down.
        partner_has_stopped = me.world.supported("table")[0] and largest_error < 0.2
        if largest_error <= 0.08 or partner_has_stopped:
            break
        speeds = [np.hypot(*_velocity_of(me, agent, error)[:2]) for agent in me.task.agents]
        twist = error * min(1.5, _TOP_SPEED_M_S / max(speeds))
        correction = me.pose.error_to(_stand(me, me.name)) * (0, 1, 1.5)
        me.action[me.layout.velocity] = stepping(_velocity_of(me, me.name, twist) + correction)
        yield
    me.decide_on("lane/goal")
    yield from pause(me, 0.8)


def _lower(me: Robot) -> Skill:
    """Lower the hands until the table stands and they bear no weight."""
    for _ in pause(me, 5):
        sag_m = min(me.aim(side).position[2] - me.hand(side).position[2] for side in SIDES)
        if me.world.supported("table")[0] and sag_m < 0.01:
            break
        _move_hands(me, -_HAND_SPEED_M_S)
        yield


def _see_holding(me: Robot, agent: str) -> Skill:
    yield from wait_for(
        me, lambda: me.world.held_by("table", agent)[0], watching=_handle(agent), for_s=0
    )


def _is_at_an_end(me: Robot, agent: str) -> bool:
    return abs(me.world.relative(_handle(agent), "table")[0, 1]) < 0.1


def carrier(me: Robot) -> Skill:
    """Let `me` take its handle, and lift, carry and lower the table with the others."""
    # From a side handle, the table's ends are out of view. The robots at the sides therefore
    # watch the ends being taken before they step in.
    ends = [agent for agent in me.task.agents if _is_at_an_end(me, agent)]
    seen_first = [] if me.name in ends else ends
    if seen_first:
        yield from walk_to(me, _stand(me, me.name).moved(-0.85), within_m=0.1)
    for agent in seen_first:
        yield from _see_holding(me, agent)
    yield from take_handle(me, _handle(me.name))
    for agent in me.partners:
        if agent not in seen_first:
            yield from _see_holding(me, agent)
    yield from pause(me, 0.6)
    yield from _lift(me)
    yield from wait_for(
        me, lambda: clearance(me.world)[0] > 0.015, watching=_handle(me.name), for_s=0.5
    )
    yield from _carry(me)
    yield from _lower(me)
    yield from together(*(let_go(me, side) for side in SIDES))


SCRIPTS = {"carrier": carrier}
