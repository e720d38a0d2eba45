"""Coke in Fridge.

One robot holds a self-closing fridge door open while the other puts a can on the shelf.
"""

from mate_envs import authoring as mate
from mate_envs.suite.roles.coke_in_fridge import OPENER, STOCKER

LAYOUT = {
    "fridge": (-0.4, 1.7, 90),
    "pickup_table": (2.0, 0.2, 0),
    "robot_0": (-0.6, 0.2, 90),
    "robot_1": (0.8, -0.1, 0),
}
#: Where the stocker waits, relative to the fridge.
CLEAR_OF_THE_OPENER = mate.Pose(-1.45, -0.75, 0.5)
_OPEN_RAD = 1.2


def _can_inside(world: mate.World) -> mate.Array:
    return (
        world.held_by("can", "robot_1")
        & world.at("can", "shelf_spot", 0.15)
        & mate.door_held(world, "robot_0", _OPEN_RAD)
    )


def _shelved(world: mate.World) -> mate.Array:
    return (
        world.resting_on("can", "fridge")
        & world.at("can", "shelf_spot")
        & mate.door_held(world, "robot_0", _OPEN_RAD)
    )


def _to_the_shelf(world: mate.World) -> mate.Array:
    return world.distance("can", "shelf_spot")


def coke_in_fridge(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: mate.Layout | None = None,
    object: mate.ObjectOption = None,
) -> mate.Task:
    """Declare Coke in Fridge.

    Args:
        table_height: The height of the table in metres, from 0.65 to 0.9.
        object_scale: A factor on the object's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: What is carried in place of the can, as `chosen_object` takes it.

    Returns:
        The task.
    """
    height = mate.checked_height(table_height)
    at = mate.arranged(LAYOUT, layout)
    fridge = mate.Fridge("fridge", at["fridge"])
    can = mate.chosen_object(object, mate.Can(), object_scale)
    words = {"thing": mate.noun_of(can)}
    room = mate.Room(width_m=4.7, view_from=(0.2, -2.3, 2.0), view_to=(0.4, 0.8, 0.75))
    return mate.Task(
        roles=[OPENER, STOCKER.naming(words)],
        props=[
            mate.enclosing(room, at),
            mate.Table("pickup_table", at["pickup_table"], height),
            fridge,
            fridge.door("door"),
            mate.Spot("shelf_spot", mate.GREEN),
            can,
        ],
        starts={
            "robot_0": mate.standing_near(at["robot_0"]),
            "robot_1": mate.standing_near(at["robot_1"]),
            "can": mate.on_table(at["pickup_table"], height, turn_deg=mate.start_turn_deg(object)),
            "shelf_spot": mate.Start(
                mate.around(0.12, 0.05),
                mate.around(-0.11, 0.07),
                z=fridge.shelf_height_m,
                origin=at["fridge"],
            ),
        },
        milestones=[
            mate.lifted("can_lifted", "can/grip", by="robot_1", off="pickup_table"),
            mate.door_opened(by="robot_0", angle_rad=_OPEN_RAD),
            mate.Rule("can_inside", _can_inside, distance=_to_the_shelf),
            mate.Rule("shelved", _shelved, hold_s=0.5, distance=_to_the_shelf),
        ],
        failures=[
            *mate.mishandled("can"),
            mate.Rule("out_of_turn", lambda world: world.carried_by("can", "robot_0"), hold_s=0.2),
        ],
        time_limit_s=70,
        routes=[
            mate.Route("robot_0", ["door/handle"]),
            mate.Route("robot_1", ["pickup_table", ("fridge", CLEAR_OF_THE_OPENER), "fridge"]),
        ],
    )
