"""Bottle into Cart.

One robot steers a cart to a marked spot. The other brings a bottle and puts it in.
"""

import numpy as np

from mate_envs.authoring import (
    BOTH_HEADS,
    GREEN,
    Array,
    Bottle,
    Cart,
    Layout,
    ObjectOption,
    Pose,
    Role,
    Room,
    Route,
    Rule,
    Spot,
    Start,
    Table,
    Task,
    World,
    around,
    arranged,
    checked_height,
    chosen_object,
    enclosing,
    lifted,
    mishandled,
    noun_of,
    on_table,
    pushed_by,
    standing_near,
    start_turn_deg,
)

LAYOUT = {
    "cart": (-1.7, -0.4, 0),
    "parking_spot": (0.5, 0.3, 25),
    "pickup_table": (-0.9, 2.3, 90),
    "robot_0": (-3.1, -0.4, 0),
    "robot_1": (-0.9, 1.1, 90),
}
PARKED_WITHIN_M = 0.2
PARKED_WITHIN_RAD = np.radians(20)
_TRAY_M = (Cart.length_m / 2, Cart.width_m / 2, 0.01)  # from its middle


def _roles(thing: str) -> list[Role]:
    driver = Role(
        "driver",
        "Take the cart by its handle and park it on the green mat.",
        BOTH_HEADS,
        wordings=(
            "Push the cart onto the green mat and stop there.",
            "Steer the cart to the green mat and line it up.",
            "The cart goes on the green mat. Hold its handle and drive it there.",
        ),
        unseen_wordings=(
            "Please wheel the trolley over to the green mat and keep it still.",
            "I need the trolley parked squarely on the green mat.",
        ),
    )
    loader = Role(
        "loader",
        f"Pick up the {thing} and, once the cart is parked, stand it in the cart.",
        BOTH_HEADS,
        wordings=(
            f"Go and get the {thing}, wait until the cart is parked, and stand it inside.",
            f"When the cart has stopped on the mat, put the {thing} upright in it.",
            f"Load the {thing} into the cart, upright, but only after your partner has parked.",
        ),
        unseen_wordings=(
            f"Please fetch the {thing} and leave it standing in the trolley after that is parked.",
            f"The trolley will come to rest on the mat. Then I need the {thing} upright in it.",
        ),
    )
    return [driver, loader]


def _pushed(world: World) -> Array:
    return pushed_by(world, "cart", "robot_0")


def _parked(world: World) -> Array:
    return (
        world.at("cart", "parking_spot", PARKED_WITHIN_M)
        & (world.turn("cart", "parking_spot") < PARKED_WITHIN_RAD)
        & world.still("cart")
    )


def _to_parking(world: World) -> Array:
    return world.reach("robot_0", "cart/handle") + world.distance("cart", "parking_spot")


def _loaded(world: World) -> Array:
    return (
        _parked(world)
        & world.resting_on("bottle", "cart")
        & world.at("bottle", "cart/tray", _TRAY_M)
    )


def _to_the_tray(world: World) -> Array:
    return world.distance("bottle", "cart/tray")


def _loaded_too_early(world: World) -> Array:
    return world.after(0, 1, 2) & world.touching("bottle", "cart")


def _out_of_turn(world: World) -> Array:
    return world.carried_by("bottle", "robot_0") | pushed_by(world, "cart", "robot_1")


def bottle_into_cart(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: Layout | None = None,
    object: ObjectOption = None,
) -> Task:
    """Declare Bottle into Cart.

    Args:
        table_height: The height of the table in metres, from 0.65 to 0.9.
        object_scale: A factor on the object's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: What is carried in place of the bottle, as `chosen_object` takes it.

    Returns:
        The task.
    """
    height = checked_height(table_height)
    at = arranged(LAYOUT, layout)
    bottle = chosen_object(object, Bottle(), object_scale)
    side = np.sign(at["parking_spot"].error_to(at["pickup_table"])[1]) or 1.0
    beside_the_cart = [("parking_spot", Pose(0, side * aside_m, 0)) for aside_m in (1.0, 0.6)]
    return Task(
        roles=_roles(noun_of(bottle)),
        props=[
            enclosing(Room(8, 6.2, view_from=(0.3, -3.0, 2.3), view_to=(-1.0, 0.5, 0.6)), at),
            Table("pickup_table", at["pickup_table"], height),
            Spot("parking_spot", GREEN, 1.0, 0.8),
            Cart(),
            bottle,
        ],
        starts={
            "robot_0": standing_near(at["robot_0"]),
            "robot_1": standing_near(at["robot_1"]),
            "bottle": on_table(at["pickup_table"], height, turn_deg=start_turn_deg(object)),
            "cart": Start(around(0, 0.15), around(0, 0.15), around(0, 10), origin=at["cart"]),
            "parking_spot": Start(
                around(0, 0.2), around(0, 0.2), around(0, 10), origin=at["parking_spot"]
            ),
        },
        milestones=[
            Rule("cart_pushed", _pushed, hold_s=0.3, distance=_to_parking),
            lifted("bottle_lifted", "bottle/grip", by="robot_1", off="pickup_table"),
            Rule("cart_parked", _parked, hold_s=0.3, distance=_to_parking),
            Rule("loaded", _loaded, hold_s=0.5, distance=_to_the_tray),
        ],
        failures=[
            *mishandled("bottle"),
            Rule("loaded_too_early", _loaded_too_early, hold_s=0.5),
            Rule("out_of_turn", _out_of_turn, hold_s=0.5),
        ],
        time_limit_s=70,
        routes=[
            Route("robot_0", ["cart/handle"]),
            Route("cart", ["parking_spot"]),
            Route("robot_1", ["pickup_table", *beside_the_cart]),
        ],
    )
