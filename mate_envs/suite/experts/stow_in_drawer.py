"""The experts of Stow in Drawer."""

from mate_envs.authoring import (
    Robot,
    Skill,
    approach,
    hang_arm,
    head_for,
    hesitate,
    open_drawer,
    pick_up,
    put_into,
    release_drawer,
    stance,
    step_back,
    together,
    wait_for,
    walk_to,
)
from mate_envs.suite.stow_in_drawer import BESIDE_THE_DRAWER, OBJECTS


def _is_filled_and_free(me: Robot, partner: str) -> bool:
    is_filled = me.world.count_inside(OBJECTS, "drawer")[0] > 0
    return bool(is_filled and me.world.reach(partner, "drawer/floor")[0] > 0.42)


def opener(me: Robot) -> Skill:
    """Let `me` hold the drawer open until the partner has put something in and drawn back."""
    [partner] = me.partners
    yield from open_drawer(me, "drawer")
    yield from wait_for(
        me, lambda: _is_filled_and_free(me, partner), watching=f"{partner}/right_hand"
    )
    yield from hesitate(me)
    yield from release_drawer(me, "drawer")


def _fetch_from_among_others(me: Robot) -> Skill:
    """As `fetch`, but the free hand hangs, and the robot comes straight at its object."""
    yaw = me.pose_of("pickup_table").yaw
    yield from hesitate(me)
    yield from approach(me, "pickup_table", 0.9)
    me.decide_on("wanted")
    lined_up = stance(me.position("wanted"), yaw).moved(-0.4)
    yield from together(head_for(me, lined_up, 0.08), hang_arm(me, "left"))
    yield from pick_up(me, "wanted/grip", yaw)
    yield from step_back(me)


def stower(me: Robot) -> Skill:
    """Let `me` bring the named object, wait for the drawer to be out, and put the object in."""
    me.is_careful = True
    beside_the_drawer = me.pose_of("cabinet").moved(*BESIDE_THE_DRAWER)
    yield from _fetch_from_among_others(me)
    yield from walk_to(me, beside_the_drawer, within_m=0.1)
    yield from wait_for(
        me, lambda: me.world.joint("drawer/slide")[0] > 0.45, watching="drawer/floor", for_s=0.3
    )
    yield from hesitate(me)
    yield from put_into(me, "wanted", "drawer", beside_the_drawer.yaw)


SCRIPTS = {"opener": opener, "stower": stower}
