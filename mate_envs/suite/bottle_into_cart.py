"""Bottle into Cart.

One robot steers a cart to a marked spot. The other brings a bottle and puts it in.
"""

import numpy as np

from mate_envs import authoring as mate
from mate_envs.suite.roles.bottle_into_cart import DRIVER, LOADER

LAYOUT = {
    "cart": (-1.7, -0.4, 0),
    "parking_spot": (0.5, 0.3, 25),
    "pickup_table": (-0.9, 2.3, 90),
    "robot_0": (-3.1, -0.4, 0),
    "robot_1": (-0.9, 1.1, 90),
}
PARKED_WITHIN_M = 0.2
PARKED_WITHIN_RAD = np.radians(20)
_TRAY_M = (mate.Cart.length_m / 2, mate.Cart.width_m / 2, 0.01)  # from its middle


def _pushed(world: mate.World) -> mate.Array:
    return mate.pushed_by(world, "cart", "robot_0")


def _parked(world: mate.World) -> mate.Array:
    return (
        world.at("cart", "parking_spot", PARKED_WITHIN_M)
        & (world.turn("cart", "parking_spot") < PARKED_WITHIN_RAD)
        & world.still("cart")
    )


def _to_parking(world: mate.World) -> mate.Array:
    return world.reach("robot_0", "cart/handle") + world.distance("cart", "parking_spot")


def _loaded(world: mate.World) -> mate.Array:
    return (
        _parked(world)
        & world.resting_on("bottle", "cart")
        & world.at("bottle", "cart/tray", _TRAY_M)
    )


def _to_the_tray(world: mate.World) -> mate.Array:
    return world.distance("bottle", "cart/tray")


def _loaded_too_early(world: mate.World) -> mate.Array:
    return world.after(0, 1, 2) & world.touching("bottle", "cart")


def _out_of_turn(world: mate.World) -> mate.Array:
    return world.carried_by("bottle", "robot_0") | mate.pushed_by(world, "cart", "robot_1")


def bottle_into_cart(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: mate.Layout | None = None,
    object: mate.ObjectOption = None,
) -> mate.Task:
    """Declare Bottle into Cart.

    Args:
        table_height: The height of the table in metres, from 0.65 to 0.9.
        object_scale: A factor on the object's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: What is carried in place of the bottle, as `chosen_object` takes it.

    Returns:
        The task.
    """
    height = mate.checked_height(table_height)
    at = mate.arranged(LAYOUT, layout)
    bottle = mate.chosen_object(object, mate.Bottle(), object_scale)
    side = np.sign(at["parking_spot"].error_to(at["pickup_table"])[1]) or 1.0
    beside_the_cart = [("parking_spot", mate.Pose(0, side * aside_m, 0)) for aside_m in (1.0, 0.6)]
    turn_deg = mate.start_turn_deg(object)
    words = {"thing": mate.noun_of(bottle)}
    room = mate.Room(8, 6.2, view_from=(0.3, -3.0, 2.3), view_to=(-1.0, 0.5, 0.6))
    return mate.Task(
        roles=[DRIVER, LOADER.naming(words)],
        props=[
            mate.enclosing(room, at),
            mate.Table("pickup_table", at["pickup_table"], height),
            mate.Spot("parking_spot", mate.GREEN, 1.0, 0.8),
            mate.Cart(),
            bottle,
        ],
        starts={
            "robot_0": mate.standing_near(at["robot_0"]),
            "robot_1": mate.standing_near(at["robot_1"]),
            "bottle": mate.on_table(at["pickup_table"], height, turn_deg=turn_deg),
            "cart": mate.Start((-0.15, 0.15), (-0.15, 0.15), (-10, 10), origin=at["cart"]),
            "parking_spot": mate.Start(
                (-0.2, 0.2), (-0.2, 0.2), (-10, 10), origin=at["parking_spot"]
            ),
        },
        milestones=[
            mate.Rule("cart_pushed", _pushed, hold_s=0.3, distance=_to_parking),
            mate.lifted("bottle_lifted", "bottle/grip", by="robot_1", off="pickup_table"),
            mate.Rule("cart_parked", _parked, hold_s=0.3, distance=_to_parking),
            mate.Rule("loaded", _loaded, hold_s=0.5, distance=_to_the_tray),
        ],
        failures=[
            *mate.mishandled("bottle"),
            mate.Rule("loaded_too_early", _loaded_too_early, hold_s=0.5),
            mate.Rule("out_of_turn", _out_of_turn, hold_s=0.5),
        ],
        time_limit_s=70,
        routes=[
            mate.Route("robot_0", ["cart/handle"]),
            mate.Route("cart", ["parking_spot"]),
            mate.Route("robot_1", ["pickup_table", *beside_the_cart]),
        ],
    )
