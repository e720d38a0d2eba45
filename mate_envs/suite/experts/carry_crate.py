"""The expert of Carry Crate."""

import numpy as np

from mate_envs.authoring import (
    SIDES,
    Pose,
    Robot,
    Skill,
    Team,
    carry_load,
    let_go,
    lower_load,
    rise_with_load,
    take_low_handle,
    together,
    wait_for,
)
from mate_envs.suite.carry_crate import HANDLES

TEAM = Team("crate", HANDLES)
_ABOVE_TABLE_M = 0.09
_LOOK_AHEAD_M = 0.3
_BEFORE_TABLE_M = 1.0


def _on_the_way_in(me: Robot, goal: Pose, turn: float) -> Pose:
    """A pose a little further along the table's middle line, so that a robot passes each end."""
    along_m = goal.error_to(me.pose_of("crate"))[0]
    return goal.moved(np.clip(along_m + _LOOK_AHEAD_M, -_BEFORE_TABLE_M, 0), turn=turn)


def carrier(me: Robot) -> Skill:
    """Let `me` take its handle, and lift, carry and lower the crate with its partner."""
    [partner] = me.partners

    def partner_holds() -> bool:
        return bool(me.world.held_by("crate", partner)[0])

    yield from take_low_handle(me, HANDLES[me.name])
    yield from wait_for(me, partner_holds, watching=HANDLES[partner], for_s=0.3)
    yield from rise_with_load(me, TEAM, me.position("table")[2] + _ABOVE_TABLE_M)
    goal = me.pose_of("table").moved(me.rng.uniform(-1, 1) * me.style.placement)
    turn = np.copysign(np.pi / 2, goal.error_to(me.pose_of("crate"))[2])
    yield from carry_load(me, TEAM, lambda: _on_the_way_in(me, goal, turn), within=0.04)
    yield from lower_load(me, TEAM)
    yield from together(*(let_go(me, side) for side in SIDES))


SCRIPTS = {"carrier": carrier}
