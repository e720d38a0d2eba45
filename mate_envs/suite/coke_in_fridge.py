"""Coke in Fridge.

One robot holds a self-closing fridge door open while the other puts a can on the shelf.
"""

from mate_envs.authoring import (
    BOTH_HEADS,
    GREEN,
    Array,
    Can,
    Fridge,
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
    door_held,
    door_opened,
    enclosing,
    lifted,
    mishandled,
    noun_of,
    on_table,
    standing_near,
    start_turn_deg,
)

LAYOUT = {
    "fridge": (-0.4, 1.7, 90),
    "pickup_table": (2.0, 0.2, 0),
    "robot_0": (-0.6, 0.2, 90),
    "robot_1": (0.8, -0.1, 0),
}
#: Where the stocker waits, relative to the fridge.
CLEAR_OF_THE_OPENER = Pose(-1.45, -0.75, 0.5)
_OPEN_RAD = 1.2


def _roles(thing: str) -> list[Role]:
    opener = Role(
        "opener",
        "Pull the fridge door open and hold it.",
        BOTH_HEADS,
        wordings=(
            "Open the fridge wide and keep it open.",
            "Hold the fridge open for your partner.",
            "Take the fridge door by its handle, swing it open and do not let go.",
        ),
        unseen_wordings=(
            "Please get the refrigerator door and stop it from closing.",
            "Your teammate has to reach into the refrigerator, so open it and keep hold of it.",
        ),
    )
    stocker = Role(
        "stocker",
        f"Pick up the {thing} and, once the door is open, "
        "stand it on the green spot in the fridge.",
        BOTH_HEADS,
        wordings=(
            f"Put the {thing} upright on the green spot in the fridge while the door is held open.",
            f"Go and get the {thing}, wait for the door, and stand it on the green spot.",
            f"When the fridge is open, bring the {thing} and stand it on the green spot inside.",
        ),
        unseen_wordings=(
            f"Please store the {thing} in the refrigerator, upright on the green mark.",
            f"The {thing} has to stay cold. Leave it standing on the refrigerator's green mark.",
        ),
    )
    return [opener, stocker]


def _can_inside(world: World) -> Array:
    return (
        world.held_by("can", "robot_1")
        & world.at("can", "shelf_spot", 0.15)
        & door_held(world, "robot_0", _OPEN_RAD)
    )


def _shelved(world: World) -> Array:
    return (
        world.resting_on("can", "fridge")
        & world.at("can", "shelf_spot")
        & door_held(world, "robot_0", _OPEN_RAD)
    )


def _to_the_shelf(world: World) -> Array:
    return world.distance("can", "shelf_spot")


def coke_in_fridge(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: Layout | None = None,
    object: ObjectOption = None,
) -> Task:
    """Declare Coke in Fridge.

    Args:
        table_height: The height of the table in metres, from 0.65 to 0.9.
        object_scale: A factor on the object's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: What is carried in place of the can, as `chosen_object` takes it.

    Returns:
        The task.
    """
    height = checked_height(table_height)
    at = arranged(LAYOUT, layout)
    fridge = Fridge("fridge", at["fridge"])
    can = chosen_object(object, Can(), object_scale)
    return Task(
        roles=_roles(noun_of(can)),
        props=[
            enclosing(Room(width_m=4.7, view_from=(0.2, -2.3, 2.0), view_to=(0.4, 0.8, 0.75)), at),
            Table("pickup_table", at["pickup_table"], height),
            fridge,
            fridge.door("door"),
            Spot("shelf_spot", GREEN),
            can,
        ],
        starts={
            "robot_0": standing_near(at["robot_0"]),
            "robot_1": standing_near(at["robot_1"]),
            "can": on_table(at["pickup_table"], height, turn_deg=start_turn_deg(object)),
            "shelf_spot": Start(
                around(0.12, 0.05),
                around(-0.11, 0.07),
                z=fridge.shelf_height_m,
                origin=at["fridge"],
            ),
        },
        milestones=[
            lifted("can_lifted", "can/grip", by="robot_1", off="pickup_table"),
            door_opened(by="robot_0", angle_rad=_OPEN_RAD),
            Rule("can_inside", _can_inside, distance=_to_the_shelf),
            Rule("shelved", _shelved, hold_s=0.5, distance=_to_the_shelf),
        ],
        failures=[
            *mishandled("can"),
            Rule("out_of_turn", lambda world: world.carried_by("can", "robot_0"), hold_s=0.2),
        ],
        time_limit_s=70,
        routes=[
            Route("robot_0", ["door/handle"]),
            Route("robot_1", ["pickup_table", ("fridge", CLEAR_OF_THE_OPENER), "fridge"]),
        ],
    )
