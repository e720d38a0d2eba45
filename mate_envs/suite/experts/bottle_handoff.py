"""The experts of Bottle Handoff. The giver holds the bottle low and the taker takes it high."""

import numpy as np

from mate_envs.authoring import (
    Pose,
    Robot,
    Skill,
    carry_above,
    crouch,
    deliver,
    fetch,
    grasp,
    grasp_pose_at,
    head_for,
    hesitate,
    in_front,
    let_go,
    reach,
    stance,
    standing_at,
    step_back,
    together,
    wait_for,
    walk_to,
)

_OFFER_HEIGHT_M = 0.82  # of the bottle's base


def _opposite(me: Robot, partner: str) -> Pose:
    """The place from which this robot's right hand meets the partner's."""
    return me.pose_of(partner).moved(0.74, -0.24, np.pi)


def giver(me: Robot) -> Skill:
    """Let `me` bring the bottle, hold it out, and let go once the taker holds it."""

    def taker_is_on_the_mat() -> bool:
        return me.world.at("robot_1", "meeting_spot", (0.1, 0.1, 1))[0]

    def taker_holds_the_bottle() -> bool:
        return me.world.held_by("bottle", "robot_1")[0]

    yield from fetch(me, "bottle/low", "pickup_table")
    waiting_place = me.pose_of("meeting_spot").moved(1.2, -0.24, np.pi)
    yield from together(head_for(me, waiting_place), crouch(me, 0))
    yield from wait_for(me, taker_is_on_the_mat, watching="robot_1", for_s=0)
    yield from walk_to(me, lambda: _opposite(me, "robot_1"), within_m=0.04)
    yield from hesitate(me)
    offset = me.rng.uniform(-1, 1, 3) * me.style.placement
    offer = in_front(me, "right", 0.36, _OFFER_HEIGHT_M).position + offset
    yield from reach(me, "right", standing_at(me, "bottle", offer, "right"))
    yield from wait_for(me, taker_holds_the_bottle, watching="robot_1/right_hand", for_s=0.6)
    yield from let_go(me, "right")
    yield from step_back(me)


def taker(me: Robot) -> Skill:
    """Let `me` wait on the mat, take the bottle, and deliver it once the giver has let go."""

    def bottle_is_held_out() -> bool:
        distance_m = np.hypot(*me.pose.error_to(me.pose_of("bottle"))[:2])
        speed_m_s = np.linalg.norm(me.world.velocity("bottle"))
        return bool(distance_m < 0.5 and speed_m_s < 0.12)

    def giver_has_withdrawn() -> bool:
        return me.world.reach("robot_0", "bottle/low")[0] > 0.09

    yield from hesitate(me)
    me.decide_on("meeting_spot")
    yield from walk_to(me, me.pose_of("meeting_spot"))
    while True:
        yield from wait_for(me, bottle_is_held_out, watching="bottle/high", for_s=0.8)
        yield from hesitate(me)
        yield from walk_to(me, lambda: stance(me.position("bottle"), me.pose.yaw), within_m=0.035)
        yield from grasp(me, "right", lambda: grasp_pose_at(me, "bottle/high"))
        if me.holds("bottle", "right"):
            break
        yield from let_go(me, "right")
    yield from wait_for(me, giver_has_withdrawn, watching="bottle/high")
    yield from carry_above(me, "bottle", me.position("goal_table")[2])
    yield from step_back(me, 0.15)
    yield from deliver(me, "bottle/high", "goal_table", "goal_spot")


SCRIPTS = {"giver": giver, "taker": taker}
