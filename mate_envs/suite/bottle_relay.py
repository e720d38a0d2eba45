"""Bottle Relay.

One robot carries a bottle to a midway table. The other takes it on to the goal.
"""

import math

from mate_envs.authoring import (
    BLUE,
    BOTH_HEADS,
    GREEN,
    Array,
    Bottle,
    Layout,
    ObjectOption,
    Pose,
    Role,
    Room,
    Route,
    Rule,
    Spot,
    Table,
    Task,
    World,
    arranged,
    checked_height,
    chosen_object,
    enclosing,
    lifted,
    mishandled,
    noun_of,
    on_table,
    placed,
    standing_near,
    start_turn_deg,
)

LAYOUT = {
    "pickup_table": (-1.5, 1.5, 90),
    "midway_table": (0, 0, 0),
    "goal_table": (1.3, 1.5, 90),
    "robot_0": (-1.5, 0.1, 90),
    "robot_1": (1.3, 0, 180),
}
_FAR_SIDE = Pose(0, 0, math.pi)


def _roles(thing: str) -> list[Role]:
    sender = Role(
        "sender",
        f"Pick up the {thing} and stand it on the blue spot on the midway table.",
        BOTH_HEADS,
        wordings=(
            f"Carry the {thing} to the midway table and put it upright on the blue spot.",
            f"Bring the {thing} to the blue spot and leave it standing there.",
            f"The {thing} goes on the blue spot. Take it there, and keep it upright.",
        ),
        unseen_wordings=(
            f"Please fetch the {thing} and leave it upright on the blue mark for your partner.",
            f"I need the {thing} standing on the blue mark, halfway to the goal.",
        ),
    )
    receiver = Role(
        "receiver",
        f"Wait for the {thing} on the blue spot, "
        "then carry it to the green spot and stand it there.",
        wordings=(
            f"Once the {thing} stands on the blue spot, move it to the green spot, upright.",
            f"Take the {thing} from the blue spot when it arrives, and stand it on the green spot.",
            f"Your partner brings the {thing} to the blue spot. Put it upright on the green spot.",
        ),
        unseen_wordings=(
            f"Please collect the {thing} at the blue mark and leave it upright on the green mark.",
            f"As soon as the {thing} is on the blue mark, I need it standing on the green mark.",
        ),
    )
    return [sender, receiver]


def _out_of_turn(world: World) -> Array:
    """The first leg is robot_0's alone and the second is robot_1's."""
    early = world.carried_by("bottle", "robot_1") & world.after(0, 1)
    late = world.carried_by("bottle", "robot_0") & world.after(2, 3)
    return early | late


def bottle_relay(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: Layout | None = None,
    object: ObjectOption = None,
) -> Task:
    """Declare Bottle Relay.

    Args:
        table_height: The height of the tables in metres, from 0.65 to 0.9.
        object_scale: A factor on the object's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: What is carried in place of the bottle, as `chosen_object` takes it.

    Returns:
        The task.
    """
    height = checked_height(table_height)
    at = arranged(LAYOUT, layout)
    bottle = chosen_object(object, Bottle(), object_scale)
    return Task(
        roles=_roles(noun_of(bottle)),
        props=[
            enclosing(Room(), at),
            Table("pickup_table", at["pickup_table"], height),
            Table("midway_table", at["midway_table"], height),
            Table("goal_table", at["goal_table"], height),
            Spot("midway_spot", BLUE),
            Spot("goal_spot", GREEN),
            bottle,
        ],
        starts={
            "robot_0": standing_near(at["robot_0"]),
            "robot_1": standing_near(at["robot_1"]),
            "bottle": on_table(at["pickup_table"], height, turn_deg=start_turn_deg(object)),
            "midway_spot": on_table(at["midway_table"], height, nearer_m=0),
            "goal_spot": on_table(at["goal_table"], height),
        },
        milestones=[
            lifted("lifted_by_sender", "bottle/grip", by="robot_0", off="pickup_table"),
            placed("placed_midway", "bottle", on="midway_table", at="midway_spot"),
            lifted("lifted_by_receiver", "bottle/grip", by="robot_1", off="midway_table"),
            placed("delivered", "bottle", on="goal_table", at="goal_spot", hold_s=0.5),
        ],
        failures=[*mishandled("bottle"), Rule("out_of_turn", _out_of_turn, hold_s=0.2)],
        time_limit_s=70,
        routes=[
            Route("robot_0", ["pickup_table", "midway_table"]),
            Route("robot_1", [("midway_table", _FAR_SIDE), "goal_table"]),
        ],
    )
