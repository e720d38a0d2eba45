"""Bottle Handoff.

One robot brings a bottle and passes it from hand to hand. The other puts it down at the goal.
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
    placed,
    standing_near,
    start_turn_deg,
)

LAYOUT = {
    "pickup_table": (-1.5, 1.5, 90),
    "goal_table": (1.3, 1.5, 90),
    "meeting_spot": (0.3, 0, 180),
    "robot_0": (-1.5, 0.1, 90),
    "robot_1": (1.6, 0, 180),
}
#: The giver waits at the first of these places, and hands over at the second.
_TO_THE_TAKER = [("meeting_spot", Pose(ahead_m, -0.24, math.pi)) for ahead_m in (1.2, 0.74)]


def _roles(thing: str) -> list[Role]:
    giver = Role(
        "giver",
        f"Pick up the {thing}, bring it to your partner and hand it over.",
        BOTH_HEADS,
        wordings=(
            f"Carry the {thing} to the other robot and pass it from hand to hand.",
            f"Go and get the {thing}, and give it to your partner.",
            f"Your partner needs the {thing}. Bring it over, and let go once they hold it.",
        ),
        unseen_wordings=(
            f"Please fetch the {thing} and offer it to your teammate until they have it.",
            f"Get the {thing} into your teammate's hand without putting it down on the way.",
        ),
    )
    taker = Role(
        "taker",
        f"Wait on the blue mat, take the {thing} from your partner and stand it on the green spot.",
        BOTH_HEADS,
        wordings=(
            f"Receive the {thing} at the blue mat, then put it upright on the green spot.",
            f"Go to the blue mat. When you are handed the {thing}, stand it on the green spot.",
            f"Meet your partner at the blue mat, take the {thing} and stand it on the green spot.",
        ),
        unseen_wordings=(
            f"Please accept the {thing} at the blue mat and leave it upright on the green mark.",
            f"I need the {thing} standing on the green mark. You will be given it at the blue mat.",
        ),
    )
    return [giver, taker]


def _both_hold(world: World) -> Array:
    return (
        world.held_by("bottle", "robot_0")
        & world.held_by("bottle", "robot_1")
        & ~world.supported("bottle")
    )


def _handed_over(world: World) -> Array:
    return (
        world.held_by("bottle", "robot_1")
        & ~world.touching("bottle", "robot_0")
        & ~world.supported("bottle")
    )


def _to_the_bottle(world: World) -> Array:
    return world.reach("robot_1", "bottle/high")


def _to_release(world: World) -> Array:
    return world.touching("bottle", "robot_0").astype(float)


def _rested_in_transit(world: World) -> Array:
    return world.after(1, 2) & world.supported("bottle")


def _dropped_in_transit(world: World) -> Array:
    return world.after(1, 2) & ~world.held("bottle")


def _out_of_turn(world: World) -> Array:
    return world.after(3) & world.held_by("bottle", "robot_0")


def bottle_handoff(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: Layout | None = None,
    object: ObjectOption = None,
) -> Task:
    """Declare Bottle Handoff.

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
    tall_bottle = Bottle(height_m=0.28, mass_kg=0.35, two_handed=True)
    bottle = chosen_object(object, tall_bottle, object_scale)
    return Task(
        roles=_roles(noun_of(bottle)),
        props=[
            enclosing(Room(), at),
            *(Table(name, at[name], height) for name in ("pickup_table", "goal_table")),
            Spot("meeting_spot", BLUE, 0.5, 0.5),
            Spot("goal_spot", GREEN),
            bottle,
        ],
        starts={
            "robot_0": standing_near(at["robot_0"]),
            "robot_1": standing_near(at["robot_1"]),
            "bottle": on_table(at["pickup_table"], height, turn_deg=start_turn_deg(object)),
            "meeting_spot": Start(
                around(0, 0.15), around(0, 0.15), around(0, 10), origin=at["meeting_spot"]
            ),
            "goal_spot": on_table(at["goal_table"], height),
        },
        milestones=[
            lifted("lifted_by_giver", "bottle/low", by="robot_0", off="pickup_table"),
            Rule("both_hold", _both_hold, hold_s=0.1, distance=_to_the_bottle),
            Rule("handed_over", _handed_over, hold_s=0.2, distance=_to_release),
            placed("delivered", "bottle", on="goal_table", at="goal_spot", hold_s=0.5),
        ],
        failures=[
            *mishandled("bottle"),
            Rule("bottle_rested", _rested_in_transit, hold_s=0.1),
            Rule("bottle_dropped", _dropped_in_transit, hold_s=0.1),
            Rule("out_of_turn", _out_of_turn, hold_s=0.5),
        ],
        time_limit_s=70,
        routes=[
            Route("robot_0", ["pickup_table", *_TO_THE_TAKER]),
            Route("robot_1", ["meeting_spot", ("meeting_spot", Pose(-0.2, 0, 0)), "goal_table"]),
        ],
    )
