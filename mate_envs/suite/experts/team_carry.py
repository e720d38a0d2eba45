"""The expert of Team Carry."""

import numpy as np

from mate_envs.authoring import (
    SIDES,
    Lane,
    Pose,
    Robot,
    Skill,
    Team,
    carry_load,
    keep_height,
    leg_clearance,
    let_go,
    lift_load,
    lower_load,
    pause,
    take_handle,
    together,
    wait_for,
    walk_to,
)


def team_of(me: Robot) -> Team:
    """Returns the team of `me`, in which each robot has the handle with its own number."""
    return Team("table", {agent: f"table/handle_{i}" for i, agent in enumerate(me.task.agents)})


def _ahead_on_the_lane(me: Robot) -> Pose:
    """The pose a little further along the tape than the table is."""
    lane = next(prop for prop in me.task.props if isinstance(prop, Lane))
    origin = me.pose_of("lane")
    x, y, _ = origin.error_to(me.pose_of("table"))
    turn_per_m = lane.turn_rad / lane.length_m
    along_m = np.arctan2(turn_per_m * x, 1 - turn_per_m * y) / turn_per_m if turn_per_m else x
    return origin.moved(*lane.pose_at(min(along_m + 0.5, lane.length_m)))


def _has_obstacles(me: Robot) -> bool:
    return len(me.floor_map().without("room", "table", *me.task.agents).shapes) > 0


def _see_holding(me: Robot, team: Team, agent: str) -> Skill:
    yield from wait_for(
        me, lambda: me.world.held_by("table", agent)[0], watching=team.holds[agent], for_s=0
    )


def _is_at_an_end(me: Robot, handle: str) -> bool:
    return abs(me.world.relative(handle, "table")[0, 1]) < 0.1


def carrier(me: Robot) -> Skill:
    """Let `me` take its handle, and lift, carry and lower the table with the others."""
    team = team_of(me)
    handle = team.holds[me.name]
    # From a side handle, the table's ends are out of view. The robots at the sides therefore
    # watch the ends being taken before they step in.
    ends = [agent for agent, hold in team.holds.items() if _is_at_an_end(me, hold)]
    seen_first = [] if me.name in ends else ends
    if seen_first:
        yield from walk_to(me, team.stand(me, me.name).moved(-0.85), within_m=0.1)
    for agent in seen_first:
        yield from _see_holding(me, team, agent)
    yield from take_handle(me, handle)
    for agent in me.partners:
        if agent not in seen_first:
            yield from _see_holding(me, team, agent)
    yield from pause(me, 0.6)
    yield from lift_load(me, team)
    yield from wait_for(
        me, lambda: leg_clearance(me.world, "table")[0] > 0.015, watching=handle, for_s=0.5
    )
    me.decide_on("lane")
    if _has_obstacles(me):
        yield from keep_height(me, team, carry_load(me, team, me.pose_of("lane/goal")))
    else:
        yield from carry_load(me, team, lambda: _ahead_on_the_lane(me))
    me.decide_on("lane/goal")
    yield from lower_load(me, team)
    yield from together(*(let_go(me, side) for side in SIDES))


SCRIPTS = {"carrier": carrier}
