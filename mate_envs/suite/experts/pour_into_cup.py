"""The experts of Pour into Cup. They stand face to face, and each uses its right hand."""

import numpy as np

from mate_envs.authoring import (
    Robot,
    Skill,
    crouch,
    fetch,
    head_for,
    hesitate,
    pour,
    reach,
    standing_at,
    together,
    wait_for,
    walk_to,
)
from mate_envs.suite.pour_into_cup import WAITING_PLACE

#: Where each robot stands as seen from the other: metres ahead, metres to the left, and a turn.
_OPPOSITE = (0.69, -0.14, np.pi)
#: Where the pourer wants the cup's opening: metres ahead of it, and to its left.
_POURING_PLACE = (0.35, -0.02)
_RIM_HEIGHT_M = 0.91
#: A hand that shakes never holds the cup still. The pourer waits this long for that, at most.
_PATIENCE_S = 4.0


def _is_near_and_slow(me: Robot, frame: str, within_m: float) -> bool:
    distance_m = np.hypot(*me.pose.error_to(me.pose_of(frame))[:2])
    speed_m_s = np.linalg.norm(me.world.velocity(frame))
    return bool(distance_m < within_m and speed_m_s < 0.08)


def holder(me: Robot) -> Skill:
    """Let `me` bring the cup to the mat, and hold it out once the pourer stands opposite."""

    def pourer_stands_opposite() -> bool:
        return _is_near_and_slow(me, "robot_1", 0.9)

    me.is_careful = True
    yield from fetch(me, "cup/grip", "cup_table")
    forward_m, left_m, _ = me.pose.error_to(me.pose_of("meeting_spot"))
    facing_the_mat = me.pose.moved(turn=np.arctan2(left_m, forward_m))
    yield from head_for(me, facing_the_mat, within_m=0.3, within_rad=0.5)
    me.decide_on("meeting_spot")
    yield from together(walk_to(me, me.pose_of("meeting_spot"), within_m=0.04), crouch(me, 0))
    yield from wait_for(me, pourer_stands_opposite, watching="bottle", for_s=0.6)
    yield from hesitate(me)
    x, y, _ = me.pose_of("robot_1").moved(*_POURING_PLACE)
    base_height_m = _RIM_HEIGHT_M - me.size_of("cup")[2]
    offer = np.add((x, y, base_height_m), me.rng.uniform(-1, 1, 3) * me.style.placement)
    for _ in range(2):  # the second reach corrects what the first has missed
        yield from reach(me, "right", standing_at(me, "cup", offer, "right"))


def _wait_for_cup(me: Robot) -> Skill:
    in_place_s = 0.0

    def is_held_out() -> bool:
        nonlocal in_place_s
        x, y, _ = me.pose.moved(*_POURING_PLACE)
        if np.linalg.norm(me.position("cup/mouth") - (x, y, _RIM_HEIGHT_M)) >= 0.09:
            return False
        in_place_s += me.step_s
        return _is_near_and_slow(me, "cup", 0.5) or in_place_s > _PATIENCE_S

    yield from wait_for(me, is_held_out, watching="cup/mouth", for_s=0.4)


def pourer(me: Robot) -> Skill:
    """Let `me` bring the bottle to the holder, and pour once the cup is held out."""

    def holder_is_on_the_mat() -> bool:
        has_turned = me.world.turn("robot_0", "meeting_spot")[0] < 0.2
        return has_turned and me.world.at("robot_0", "meeting_spot", (0.1, 0.1, 1))[0]

    me.is_careful = True
    yield from fetch(me, "bottle/grip", "bottle_table")
    waiting_place = me.pose_of("meeting_spot").moved(*WAITING_PLACE)
    yield from together(head_for(me, waiting_place), crouch(me, 0))
    yield from wait_for(me, holder_is_on_the_mat, watching="robot_0", for_s=0)
    yield from walk_to(me, lambda: me.pose_of("robot_0").moved(*_OPPOSITE), within_m=0.03)
    while True:
        yield from _wait_for_cup(me)
        yield from hesitate(me)
        yield from pour(me, "bottle", into="cup")


SCRIPTS = {"holder": holder, "pourer": pourer}
