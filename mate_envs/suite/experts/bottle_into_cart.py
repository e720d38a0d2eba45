"""The experts of Bottle into Cart."""

import numpy as np

from mate_envs.authoring import (
    Array,
    Robot,
    Skill,
    carry_above,
    crouch,
    fetch,
    hesitate,
    push,
    put,
    take_handle,
    together,
    wait_for,
    walk_to,
)


def driver(me: Robot) -> Skill:
    """Let `me` push the cart to the parking spot."""
    yield from take_handle(me, "cart/handle")
    yield from hesitate(me)
    me.decide_on("parking_spot")
    yield from push(me, "cart", me.pose_of("parking_spot"))


def _is_parked(me: Robot) -> bool:
    speed_m_s = np.linalg.norm(me.world.velocity("cart"))
    return bool(me.world.at("cart", "parking_spot", 0.2)[0] and speed_m_s < 0.1)


def loader(me: Robot) -> Skill:
    """Let `me` bring the bottle, and load it from the side of the spot that its table is on."""
    spot = me.pose_of("parking_spot")
    side = np.sign(spot.error_to(me.pose_of("pickup_table"))[1]) or 1.0
    facing_in = -side * np.pi / 2

    def in_the_tray() -> Array:
        return me.position("cart/tray") + me.rotation("cart") @ (0, side * 0.1, 0)

    yield from fetch(me, "bottle/grip", "pickup_table")
    waiting_place = spot.moved(0, side * 1.0, facing_in)
    yield from together(walk_to(me, waiting_place, within_m=0.1), crouch(me, 0))
    yield from carry_above(me, "bottle", me.position("cart/tray")[2] + 0.03)
    yield from wait_for(me, lambda: _is_parked(me), watching="cart/tray", for_s=0.6)
    yield from hesitate(me)
    yield from put(me, "bottle", in_the_tray, me.pose_of("cart").yaw + facing_in)


SCRIPTS = {"driver": driver, "loader": loader}
