"""The experts of Clear the Floor.

Both go along the aisle: the picker on the left of the things, and the bin on their right. The
picker chooses the next thing, and the porter follows that choice.
"""

import math

import numpy as np

from mate_envs.authoring import (
    Pose,
    Robot,
    Skill,
    head_for,
    hesitate,
    lower_into,
    pick_up_low,
    take_handle,
    wait_for,
    wheel,
)
from mate_envs.suite.clear_the_floor import LANE_M, PARKED, THINGS, mark_of

#: The bin is filled from the front to the back, so that the right hand has room beside each thing.
_FIRST_PLACE_M = (0.2, 0.06)
_PLACES_APART_M = 0.115
#: A picker that is this near to a mark has chosen its thing.
_CHOSEN_M = 0.6
_ARRIVED_M = 0.25
_SEEN_WITHIN_M = 1.8


def _things(me: Robot) -> list[str]:
    return [prop.name for prop in THINGS if prop.name in me.task.starts]


def _is_binned(me: Robot, thing: str) -> bool:
    return bool(me.world.count_inside([thing, f"{thing}/grip"], "bin")[0] > 0)


def _to_do(me: Robot) -> list[str]:
    return [thing for thing in _things(me) if not _is_binned(me, thing)]


def _apart_m(first: Pose, second: Pose) -> float:
    return math.dist(first[:2], second[:2])


def _nearest_to_picker(me: Robot) -> str:
    picker = me.pose_of("robot_1")
    return min(_to_do(me), key=lambda thing: _apart_m(picker, me.pose_of(mark_of(thing))))


def _parking_place(me: Robot, thing: str) -> Pose:
    return me.pose_of(mark_of(thing)).moved(*PARKED)


def _picker_has_chosen(me: Robot) -> bool:
    if not _to_do(me):
        return False
    mark = me.pose_of(mark_of(_nearest_to_picker(me)))
    return _apart_m(me.pose_of("robot_1"), mark) < _CHOSEN_M


def _serve_next_thing(me: Robot) -> Skill:
    yield from wait_for(me, lambda: _picker_has_chosen(me), watching="robot_1/torso")
    thing = _nearest_to_picker(me)
    yield from hesitate(me)
    yield from wheel(me, "bin", _parking_place(me, thing))
    yield from wait_for(me, lambda: _is_binned(me, thing), watching="bin/floor")


def porter(me: Robot) -> Skill:
    """Let `me` bring the bin to each thing that the picker goes to."""
    me.is_careful = True
    yield from take_handle(me, "bin/handle")
    while _to_do(me):
        yield from _serve_next_thing(me)


def _bin_has_come(me: Robot, thing: str) -> bool:
    is_near = _apart_m(me.pose_of("bin"), _parking_place(me, thing)) < _ARRIVED_M
    return is_near and bool(np.linalg.norm(me.world.velocity("bin")) < 0.1)


def _search(me: Robot) -> Skill:
    """Walk along the aisle until a thing is near enough to be seen well."""
    aisle = me.task.starts[mark_of(THINGS[0].name)]
    for _ in head_for(me, aisle.frame({}).moved(aisle.x[1], LANE_M)):
        thing = _nearest_to_picker(me)
        if me.sees(thing) and _apart_m(me.pose, me.pose_of(thing)) < _SEEN_WITHIN_M:
            return
        yield


def _put_away(me: Robot, thing: str) -> Skill:
    mark = me.pose_of(mark_of(thing))
    binned = len(_things(me)) - len(_to_do(me))
    first_x, y = _FIRST_PLACE_M
    yield from pick_up_low(me, f"{thing}/grip", mark.yaw)
    yield from head_for(me, mark.moved(-0.1, 0.1, -np.pi / 2), 0.12, 0.3)
    yield from wait_for(me, lambda: _bin_has_come(me, thing), watching="bin/floor", for_s=0.3)
    from_the_left = me.pose_of("bin").yaw - np.pi / 2
    yield from lower_into(me, thing, "bin", from_the_left, (first_x - binned * _PLACES_APART_M, y))
    yield from head_for(me, mark.moved(0.1, 0.15), 0.25, 0.4)  # turns away from the bin


def picker(me: Robot) -> Skill:
    """Let `me` put the things into the bin, always the nearest one next."""
    me.is_careful = True
    yield from hesitate(me)
    while _to_do(me):
        yield from _search(me)
        yield from _put_away(me, _nearest_to_picker(me))


SCRIPTS = {"porter": porter, "picker": picker}
