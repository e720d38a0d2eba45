"""Bottle Relay.

One robot carries a bottle to a midway table. The other takes it on to the goal.
"""

import math

from mate_envs import authoring as mate
from mate_envs.suite.roles.bottle_relay import RECEIVER, SENDER

LAYOUT = {
    "pickup_table": (-1.5, 1.5, 90),
    "midway_table": (0, 0, 0),
    "goal_table": (1.3, 1.5, 90),
    "robot_0": (-1.5, 0.1, 90),
    "robot_1": (1.3, 0, 180),
}
_FAR_SIDE = mate.Pose(0, 0, math.pi)


def _out_of_turn(world: mate.World) -> mate.Array:
    """The first leg is robot_0's alone and the second is robot_1's."""
    early = world.carried_by("bottle", "robot_1") & world.after(0, 1)
    late = world.carried_by("bottle", "robot_0") & world.after(2, 3)
    return early | late


def bottle_relay(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: mate.Layout | None = None,
    object: mate.ObjectOption = None,
) -> mate.Task:
    """Declare Bottle Relay.

    Args:
        table_height: The height of the tables in metres, from 0.65 to 0.9.
        object_scale: A factor on the object's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: What is carried in place of the bottle, as `chosen_object` takes it.

    Returns:
        The task.
    """
    height = mate.checked_height(table_height)
    at = mate.arranged(LAYOUT, layout)
    bottle = mate.chosen_object(object, mate.Bottle(), object_scale)
    turn_deg = mate.start_turn_deg(object)
    words = {"thing": mate.noun_of(bottle)}
    return mate.Task(
        roles=[SENDER.naming(words), RECEIVER.naming(words)],
        props=[
            mate.enclosing(mate.Room(), at),
            mate.Table("pickup_table", at["pickup_table"], height),
            mate.Table("midway_table", at["midway_table"], height),
            mate.Table("goal_table", at["goal_table"], height),
            mate.Spot("midway_spot", mate.BLUE),
            mate.Spot("goal_spot", mate.GREEN),
            bottle,
        ],
        starts={
            "robot_0": mate.standing_near(at["robot_0"]),
            "robot_1": mate.standing_near(at["robot_1"]),
            "bottle": mate.on_table(at["pickup_table"], height, turn_deg=turn_deg),
            "midway_spot": mate.on_table(at["midway_table"], height, nearer_m=0),
            "goal_spot": mate.on_table(at["goal_table"], height),
        },
        milestones=[
            mate.lifted("lifted_by_sender", "bottle/grip", by="robot_0", off="pickup_table"),
            mate.placed("placed_midway", "bottle", on="midway_table", at="midway_spot"),
            mate.lifted("lifted_by_receiver", "bottle/grip", by="robot_1", off="midway_table"),
            mate.placed("delivered", "bottle", on="goal_table", at="goal_spot", hold_s=0.5),
        ],
        failures=[*mate.mishandled("bottle"), mate.Rule("out_of_turn", _out_of_turn, hold_s=0.2)],
        time_limit_s=70,
        routes=[
            mate.Route("robot_0", ["pickup_table", "midway_table"]),
            mate.Route("robot_1", [("midway_table", _FAR_SIDE), "goal_table"]),
        ],
    )
