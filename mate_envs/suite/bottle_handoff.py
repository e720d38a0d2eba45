"""Bottle Handoff.

One robot brings a bottle and passes it from hand to hand. The other puts it down at the goal.
"""

import math
from dataclasses import replace

from mate_envs import authoring as mate
from mate_envs.suite.roles.bottle_handoff import GIVER, TAKER

LAYOUT = {
    "pickup_table": (-1.5, 1.5, 90),
    "goal_table": (1.3, 1.5, 90),
    "meeting_spot": (0.3, 0, 180),
    "robot_0": (-1.5, 0.1, 90),
    "robot_1": (1.6, 0, 180),
}
#: Where the giver waits, relative to the meeting spot. It hands over from the second place.
WAITING_PLACE = mate.Pose(1.2, -0.24, math.pi)
_TO_THE_TAKER = [("meeting_spot", WAITING_PLACE), ("meeting_spot", mate.Pose(0.74, -0.24, math.pi))]
_STEPPED_BACK = ("meeting_spot", mate.Pose(-0.2, 0, 0))


def _both_hold(world: mate.World) -> mate.Array:
    return (
        world.held_by("bottle", "robot_0")
        & world.held_by("bottle", "robot_1")
        & ~world.supported("bottle")
    )


def _to_the_bottle(world: mate.World) -> mate.Array:
    return world.reach("robot_1", "bottle/high")


def _to_release(world: mate.World) -> mate.Array:
    return world.touching("bottle", "robot_0").astype(float)


def _rested_in_transit(world: mate.World) -> mate.Array:
    return world.after(1, 2) & world.supported("bottle")


def _dropped_in_transit(world: mate.World) -> mate.Array:
    return world.after(1, 2) & ~world.held("bottle")


def _out_of_turn(world: mate.World) -> mate.Array:
    return world.after(3) & world.held_by("bottle", "robot_0")


def bottle_handoff(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: mate.Layout | None = None,
    object: mate.ObjectOption = None,
) -> mate.Task:
    """Declare Bottle Handoff.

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
    tall_bottle = mate.Bottle(height_m=0.28, mass_kg=0.35, two_handed=True)
    bottle = mate.chosen_object(object, tall_bottle, object_scale)
    turn_deg = mate.start_turn_deg(object)
    words = {"thing": mate.noun_of(bottle)}
    handed_over = mate.handed_over("handed_over", "bottle/high", by="robot_0", to="robot_1")
    return mate.Task(
        roles=[GIVER.naming(words), TAKER.naming(words)],
        props=[
            mate.enclosing(mate.Room(), at),
            *(mate.Table(name, at[name], height) for name in ("pickup_table", "goal_table")),
            mate.Spot("meeting_spot", mate.BLUE, 0.5, 0.5),
            mate.Spot("goal_spot", mate.GREEN),
            bottle,
        ],
        starts={
            "robot_0": mate.standing_near(at["robot_0"]),
            "robot_1": mate.standing_near(at["robot_1"]),
            "bottle": mate.on_table(at["pickup_table"], height, turn_deg=turn_deg),
            "meeting_spot": mate.Start(
                (-0.15, 0.15), (-0.15, 0.15), (-10, 10), origin=at["meeting_spot"]
            ),
            "goal_spot": mate.on_table(at["goal_table"], height),
        },
        milestones=[
            mate.lifted("lifted_by_giver", "bottle/low", by="robot_0", off="pickup_table"),
            mate.Rule("both_hold", _both_hold, hold_s=0.1, distance=_to_the_bottle),
            replace(handed_over, distance=_to_release),
            mate.placed("delivered", "bottle", on="goal_table", at="goal_spot", hold_s=0.5),
        ],
        failures=[
            *mate.mishandled("bottle"),
            mate.Rule("bottle_rested", _rested_in_transit, hold_s=0.1),
            mate.Rule("bottle_dropped", _dropped_in_transit, hold_s=0.1),
            mate.Rule("out_of_turn", _out_of_turn, hold_s=0.5),
        ],
        time_limit_s=70,
        routes=[
            mate.Route("robot_0", ["pickup_table", *_TO_THE_TAKER]),
            mate.Route("robot_1", ["meeting_spot", _STEPPED_BACK, "goal_table"]),
        ],
    )
