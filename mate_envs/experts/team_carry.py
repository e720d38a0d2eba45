"""The expert of Team Carry. Nobody leads: each robot works out the same motion of the table, and its own share."""

import numpy as np

from mate_envs.arrays import Array
from mate_envs.experts.handling import let_go, raised
from mate_envs.experts.hauling import HANDLE_AHEAD_M, take_handle
from mate_envs.experts.robot import Robot
from mate_envs.experts.skills import Skill, pause, together, wait_for
from mate_envs.motion.steering import Pose, stepping
from mate_envs.robot import action as layout
from mate_envs.robot import g1

_CARRY_HEIGHT_M = 0.09
_HAND_SPEED_M_S = 0.12
_TOP_SPEED_M_S = 0.25  # any robot may have to keep this up sideways or backwards


def _handle(agent: str) -> str:
    return f"table/handle_{agent.removeprefix('robot_')}"


def _stand(me: Robot, agent: str) -> Pose:
    return me.pose_of(_handle(agent)).moved(-HANDLE_AHEAD_M)


def _move_hands(me: Robot, speed_m_s: float) -> None:
    for side in g1.SIDES:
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


def _share(me: Robot, agent: str, twist: Array) -> Array:
    """The speeds with which that robot follows a twist of the table, given in the table's frame."""
    x, y, yaw = me.pose_of("table").error_to(_stand(me, agent))
    return np.array([*Pose(0, 0, -yaw).moved(twist[0] - twist[2] * y, twist[1] + twist[2] * x)[:2], twist[2]])


def _carry(me: Robot) -> Skill:
    me.decide_on("goal_spot")
    while np.abs(error := me.pose_of("table").error_to(me.pose_of("goal_spot"))).max() > 0.08:
        fastest = max(np.hypot(*_share(me, agent, error)[:2]) for agent in me.task.agents)
        twist = error * min(1.5, _TOP_SPEED_M_S / fastest)
        keep_place = me.pose.error_to(_stand(me, me.name)) * (0, 1, 1.5)
        me.action[layout.VELOCITY] = stepping(_share(me, me.name, twist) + keep_place)
        yield
    yield from pause(me, 0.8)


def _lower(me: Robot) -> Skill:
    """Lower the hands until the table stands and they bear no weight."""
    for _ in pause(me, 5):
        sag_m = min(me.aim(side).position[2] - me.hand(side).position[2] for side in g1.SIDES)
        if me.world.supported("table")[0] and sag_m < 0.01:
            break
        _move_hands(me, -_HAND_SPEED_M_S)
        yield


def carrier(me: Robot) -> Skill:
    yield from take_handle(me, _handle(me.name))
    for partner in me.partners:
        yield from wait_for(
            me, lambda: all(me.world.held_by("table", a)[0] for a in me.partners), watching=_handle(partner), for_s=0
        )
    yield from pause(me, 0.6)
    yield from _lift(me)
    yield from wait_for(me, lambda: not me.world.supported("table")[0], watching=_handle(me.name), for_s=0.5)
    yield from _carry(me)
    yield from _lower(me)
    yield from together(*(let_go(me, side) for side in g1.SIDES))


SCRIPTS = {"carrier": carrier}
