"""The experts of Coke in Fridge."""

from mate_envs.authoring import (
    Robot,
    Skill,
    approach,
    carry_above,
    crouch,
    fetch,
    hesitate,
    hold_open,
    place,
    together,
    wait_for,
    walk_to,
)
from mate_envs.suite.coke_in_fridge import CLEAR_OF_THE_OPENER


def opener(me: Robot) -> Skill:
    """Let `me` hold the fridge door open."""
    yield from hold_open(me, "door", 1.85)


def stocker(me: Robot) -> Skill:
    """Let `me` bring the can, wait for the door to be open, and stand the can on the shelf."""
    fridge = me.pose_of("fridge")
    yield from fetch(me, "can/grip", "pickup_table")
    waiting_place = fridge.moved(*CLEAR_OF_THE_OPENER)
    yield from together(walk_to(me, waiting_place, within_m=0.1), crouch(me, 0))
    yield from carry_above(me, "can", me.position("fridge")[2])
    yield from wait_for(
        me, lambda: me.world.joint("door/hinge")[0] > 1.6, watching="door", for_s=0.3
    )
    yield from hesitate(me)
    yield from approach(me, "fridge", 0.6)
    yield from place(me, "can/grip", "shelf_spot", fridge.yaw)


SCRIPTS = {"opener": opener, "stocker": stocker}
