"""The experts of Bottle Relay. They know where the tables stand; all else, they look for."""

import numpy as np

from mate_envs.experts.handling import facing, pick_up, place
from mate_envs.experts.robot import Robot
from mate_envs.experts.skills import Skill, head_for, step_back, wait_for, walk_to
from mate_envs.robot import g1

_IN_VIEW_M = 0.66  # from this far, the head camera sees a whole table top
_WAITING_M = 0.58  # and from this far, a bottle on it and the hand that lets it go


def sender(me: Robot) -> Skill:
    pickup, midway = me.pose_of("pickup_table").yaw, me.pose_of("midway_table").yaw
    yield from head_for(me, facing(me, "pickup_table", pickup, _IN_VIEW_M))
    yield from pick_up(me, "bottle", pickup)
    yield from step_back(me)
    yield from head_for(me, facing(me, "midway_table", midway, _IN_VIEW_M))
    yield from place(me, "bottle", "midway_spot", midway)
    yield from step_back(me)


def _bottle_is_free(me: Robot) -> bool:
    """What the receiver can see: the bottle stands on the spot, with no hand near it."""
    world = me.world
    hands = (f"{partner}/{side}_hand" for partner in me.partners for side in g1.SIDES)
    standing = world.resting_on("bottle", "midway_table") & world.at("bottle", "midway_spot")
    return me.sees("bottle") and standing[0] and all(world.distance(hand, "bottle/grip")[0] > 0.1 for hand in hands)


def receiver(me: Robot) -> Skill:
    midway, goal = me.pose_of("midway_table").yaw + np.pi, me.pose_of("goal_table").yaw
    yield from walk_to(me, facing(me, "midway_table", midway, _WAITING_M))
    yield from wait_for(me, lambda: _bottle_is_free(me), for_s=0.3)
    yield from pick_up(me, "bottle", midway)
    yield from step_back(me)
    yield from head_for(me, facing(me, "goal_table", goal, _IN_VIEW_M), within_m=0.1, within_rad=0.15)
    yield from wait_for(me, lambda: me.sees("goal_spot"), for_s=0)
    yield from place(me, "bottle", "goal_spot", goal)


SCRIPTS = {"sender": sender, "receiver": receiver}
