"""The experts of Pass Along. Each takes a bottle at one end of its zone and turns to the other.

A robot takes the grip that its neighbour leaves free, so low and high grips alternate. It aims at
the bottle's own site, so the error of one grasp does not add to the next. The zones keep the
robots apart, so they do not give way to each other as they walk.
"""

import numpy as np

from mate_envs.authoring import (
    HandPose,
    Pose,
    Robot,
    Skill,
    approach,
    carry_above,
    crouch,
    hand_over,
    head_for,
    hesitate,
    opposite,
    pick_up,
    place,
    reach,
    stance,
    step_back,
    take_over,
    together,
    wait_for,
    walk_to,
)

#: Where a robot takes a bottle, in its zone's frame. Its neighbour is then as far into its own.
_TAKING_PLACE = (0.355, 0.12)
#: Carried above a surface of this height, a bottle is at the height at which it is offered.
_CARRY_OVER_M = 0.74
#: A giver keeps this far back while its neighbour still turns, so that their hands do not meet.
_WAIT_BACK_M = 0.15
_DRAWN_BACK_M = 0.14


def _bottles(me: Robot) -> list[str]:
    """From right to left on the table, so that the right hand has room for each."""
    return [prop.name for prop in me.task.props if prop.name.startswith("bottle_")]


def _neighbour(me: Robot, step: int) -> str:
    return me.task.agents[me.task.agents.index(me.name) + step]


def _taking_place(me: Robot, robot: str) -> Pose:
    return me.pose_of(robot.replace("robot", "zone")).moved(*_TAKING_PLACE)


def _draw_back_left_hand(me: Robot) -> Skill:
    """In its start pose, that hand would sweep the other bottles off a table."""
    ahead_m, left_m, _ = me.world.relative(f"{me.name}/left_hand", me.name)[0]
    height_m = me.position(f"{me.name}/left_hand")[2]

    def drawn_back() -> HandPose:
        return me.ahead(ahead_m - _DRAWN_BACK_M, left_m + 0.04, height_m)

    yield from reach(me, "left", drawn_back, 0.6)
    del me.hands["left"]


def _line_up(me: Robot, table: str, frame: str) -> Skill:
    """Go to a table, and sidestep to a bottle or a spot while the hands are still clear of all."""
    yield from approach(me, table)
    me.decide_on(frame)
    before_it = stance(me.position(frame), me.pose_of(table).yaw).moved(-0.22)
    yield from together(head_for(me, before_it, 0.08), _draw_back_left_hand(me))


def _await_bottle(me: Robot) -> Skill:
    giver = _neighbour(me, -1)

    def brings_a_bottle() -> bool:
        is_near = me.world.distance(f"{giver}/right_hand", me.name)[0] < 0.6
        return is_near and any(me.world.held_by(bottle, giver)[0] for bottle in _bottles(me))

    yield from hesitate(me)
    walking = walk_to(me, _taking_place(me, me.name), within_m=0.03, ignore=me.partners)
    yield from together(walking, crouch(me, 0))
    yield from wait_for(me, brings_a_bottle, watching=f"{giver}/right_hand", for_s=0)


def _free_grip(me: Robot) -> str:
    """The site that the neighbour's hand leaves free on the nearest bottle."""
    bottle = min(_bottles(me), key=lambda each: me.world.reach(me.name, each)[0])
    sites = (f"{bottle}/low", f"{bottle}/high")
    return max(sites, key=lambda site: me.world.reach(_neighbour(me, -1), site)[0])


def _pass_on(me: Robot, bottle: str) -> Skill:
    taker = _neighbour(me, 1)
    taking_place = _taking_place(me, taker)

    def taker_is_ready() -> bool:
        error = me.pose_of(taker).error_to(taking_place)
        return bool(np.all(np.abs(error) < (0.15, 0.15, 0.3)))

    giving_place = opposite(taking_place)
    turning = head_for(me, giving_place.moved(-_WAIT_BACK_M), within_m=0.1, ignore=me.partners)
    yield from together(turning, crouch(me, 0))
    yield from wait_for(me, taker_is_ready, watching=taker, for_s=0)
    yield from walk_to(me, giving_place, within_m=0.03, ignore=me.partners)
    yield from hand_over(me, bottle, taker)


def picker(me: Robot) -> Skill:
    """Let `me` pick up one bottle after the other, and hand each to the next robot."""
    me.is_careful = True
    for bottle in _bottles(me):
        yield from hesitate(me)
        yield from _line_up(me, "pickup_table", bottle)
        yield from pick_up(me, f"{bottle}/low", me.pose_of("pickup_table").yaw)
        yield from step_back(me, 0.2)
        yield from _pass_on(me, bottle)


def passer(me: Robot) -> Skill:
    """Let `me` take each bottle from the robot before it, and hand it to the next."""
    me.is_careful = True
    for _ in _bottles(me):
        yield from _await_bottle(me)
        site = _free_grip(me)
        bottle = site.partition("/")[0]
        yield from take_over(me, site, _neighbour(me, -1))
        yield from carry_above(me, bottle, _CARRY_OVER_M)
        yield from _pass_on(me, bottle)


def placer(me: Robot) -> Skill:
    """Let `me` take each bottle, and fill the green spots from left to right."""
    me.is_careful = True
    for number in range(len(_bottles(me))):
        yield from _await_bottle(me)
        site = _free_grip(me)
        yield from take_over(me, site, _neighbour(me, -1))
        yield from carry_above(me, site.partition("/")[0], me.position("goal_table")[2])
        spot = f"goal_spot_{number}"
        yield from _line_up(me, "goal_table", spot)
        yield from place(me, site, spot, me.pose_of("goal_table").yaw)
        yield from step_back(me, 0.2)


SCRIPTS = {"picker": picker, "passer": passer, "placer": placer}
