"""The expert of Carry Crate."""

import numpy as np

from mate_envs.authoring import (
    SIDES,
    Pose,
    Robot,
    Skill,
    Team,
    carry_load,
    keep_height,
    let_go,
    lower_load,
    rise_with_load,
    step_back,
    take_low_handle,
    together,
    wait_for,
)
from mate_envs.suite.carry_crate import HANDLES, RUN_UP_M

TEAM = Team("crate", HANDLES)
#: A partner whose grasp is poor has let go again by then.
_KEPT_S = 0.8
#: At this tilt, the partner has begun to lift.
_BEGUN_RAD = 0.04
_ABOVE_TABLE_M = 0.09
_LOOK_AHEAD_M = 0.3


def _carry_over_table(me: Robot) -> Skill:
    """The team comes sideways along the table's middle line, so that a robot passes each end."""
    table = me.pose_of("table")
    turn = np.copysign(np.pi / 2, table.error_to(me.pose_of("crate"))[2])
    before_m = -me.size_of("table")[0] / 2 - RUN_UP_M
    goal_m = me.rng.uniform(-1, 1) * me.style.placement

    def further_in() -> Pose:
        along_m = table.error_to(me.pose_of("crate"))[0]
        return table.moved(min(along_m + _LOOK_AHEAD_M, goal_m), turn=turn)

    yield from carry_load(me, TEAM, table.moved(before_m, turn=turn), within=0.12)
    yield from carry_load(me, TEAM, further_in, within=0.04)


def carrier(me: Robot) -> Skill:
    """Let `me` take its handle, and lift, carry and lower the crate with its partner."""
    [partner] = me.partners

    def partner_is_ready() -> bool:
        by_prop_and_side = me.world.holds[0, :, me.task.agents.index(partner)]
        holds_with_both_hands = by_prop_and_side.any(axis=0).all()
        return bool(holds_with_both_hands or me.world.leans("crate", _BEGUN_RAD)[0])

    yield from take_low_handle(me, HANDLES[me.name])
    yield from wait_for(me, partner_is_ready, watching=HANDLES[partner], for_s=_KEPT_S)
    yield from rise_with_load(me, TEAM, me.position("table")[2] + _ABOVE_TABLE_M)
    yield from keep_height(me, TEAM, _carry_over_table(me))
    yield from lower_load(me, TEAM)
    yield from together(*(let_go(me, side) for side in SIDES))
    if me.style.noise:  # hands that shake may keep touching the load
        yield from step_back(me, 0.15)


SCRIPTS = {"carrier": carrier}
