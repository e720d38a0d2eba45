"""The experts of Bottle Handoff. The giver holds the bottle low and the taker takes it high."""

from mate_envs.authoring import (
    Robot,
    Skill,
    carry_above,
    crouch,
    deliver,
    fetch,
    hand_over,
    head_for,
    hesitate,
    opposite,
    step_back,
    take_over,
    together,
    wait_for,
    walk_to,
)
from mate_envs.suite.bottle_handoff import WAITING_PLACE


def giver(me: Robot) -> Skill:
    """Let `me` bring the bottle, hold it out, and let go once the taker holds it."""

    def taker_is_on_the_mat() -> bool:
        return me.world.at("robot_1", "meeting_spot", (0.1, 0.1, 1))[0]

    yield from fetch(me, "bottle/low", "pickup_table")
    waiting_place = me.pose_of("meeting_spot").moved(*WAITING_PLACE)
    yield from together(head_for(me, waiting_place), crouch(me, 0))
    yield from wait_for(me, taker_is_on_the_mat, watching="robot_1", for_s=0)
    yield from walk_to(me, lambda: opposite(me.pose_of("robot_1")), within_m=0.04)
    yield from hand_over(me, "bottle", "robot_1")
    yield from step_back(me)


def taker(me: Robot) -> Skill:
    """Let `me` wait on the mat, take the bottle, and deliver it once the giver has let go."""
    yield from hesitate(me)
    me.decide_on("meeting_spot")
    yield from walk_to(me, me.pose_of("meeting_spot"))
    yield from take_over(me, "bottle/high", "robot_0")
    yield from carry_above(me, "bottle", me.position("goal_table")[2])
    yield from step_back(me, 0.15)
    yield from deliver(me, "bottle/high", "goal_table", "goal_spot")


SCRIPTS = {"giver": giver, "taker": taker}
