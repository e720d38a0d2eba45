"""The experts of Bottle Relay. They know where the tables stand, and look for all else."""

import numpy as np

from mate_envs.authoring import (
    EASY_TABLE_M,
    Robot,
    Skill,
    approach,
    deliver,
    fetch,
    hesitate,
    pick_up,
    step_back,
    wait_for,
    walk_to,
)

#: From this far, the head camera sees a bottle on the table and the hand that lets it go.
_WAITING_M = 0.58
#: Over a higher table than `EASY_TABLE_M`, the hand is in view only from nearer by.
_NEARER_PER_HEIGHT = 2.0
_NEAREST_WAITING_M = 0.44


def sender(me: Robot) -> Skill:
    """Let `me` carry the bottle to the midway table, and make room."""
    yield from fetch(me, "bottle/grip", "pickup_table")
    yield from deliver(me, "bottle/grip", "midway_table", "midway_spot")
    yield from step_back(me)


def _bottle_is_free(me: Robot) -> bool:
    """What the receiver can see: the bottle stands on the spot, with no hand near it."""
    standing = me.world.resting_on("bottle", "midway_table") & me.world.at("bottle", "midway_spot")
    return standing[0] and me.world.reach("robot_0", "bottle/grip")[0] > 0.1


def _waiting_distance_m(table_height_m: float) -> float:
    extra_height_m = max(0.0, table_height_m - EASY_TABLE_M)
    return max(_NEAREST_WAITING_M, _WAITING_M - _NEARER_PER_HEIGHT * extra_height_m)


def receiver(me: Robot) -> Skill:
    """Let `me` wait at the far side of the midway table, and take the bottle on to the goal."""
    table = me.pose_of("midway_table").moved(turn=np.pi)
    yield from hesitate(me)
    yield from approach(me, "midway_table", turn=np.pi)
    yield from walk_to(me, table.moved(-_waiting_distance_m(me.position("midway_table")[2])))
    yield from wait_for(me, lambda: _bottle_is_free(me), watching="bottle", for_s=0.3)
    yield from pick_up(me, "bottle/grip", table.yaw)
    yield from step_back(me)
    yield from deliver(me, "bottle/grip", "goal_table", "goal_spot")


SCRIPTS = {"sender": sender, "receiver": receiver}
