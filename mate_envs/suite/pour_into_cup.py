"""Pour into Cup.

One robot holds out a cup that cannot stand. The other pours beads into it from a bottle.
"""

import numpy as np

from mate_envs.authoring import (
    BLUE,
    BOTH_HEADS,
    Array,
    Bead,
    Cup,
    CupHolder,
    Layout,
    OpenBottle,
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
    any_order,
    anywhere,
    around,
    arranged,
    checked_height,
    checked_scale,
    enclosing,
    lifted,
    mishandled,
    on_table,
    standing_near,
    starts_in,
)

LAYOUT = {
    "cup_table": (-1.3, 1.5, 90),
    "bottle_table": (1.5, 1.5, 90),
    "meeting_spot": (-0.4, 0, 0),
    "robot_0": (-1.3, 0.1, 90),
    "robot_1": (1.5, 0.1, 90),
}
#: The pourer waits at the first of these places, and pours at the second.
_TO_THE_HOLDER = [("meeting_spot", Pose(ahead_m, -0.14, np.pi)) for ahead_m in (1.2, 0.74)]
BEADS = [f"bead_{number}" for number in range(10)]
NEEDED = 9
CUP_RESTS = ("holder", "cup_table", "bottle_table")
UPRIGHT_RAD = np.radians(15)
POURING_RAD = np.radians(110)


def _pouring(world: World) -> Array:
    """Beads in a bottle that stands in the cup are inside both."""
    in_cup = world.count_inside(BEADS, "cup")
    return (in_cup > 0) & (world.count_inside(BEADS, "bottle") < len(BEADS))


def _to_pouring(world: World) -> Array:
    remaining_rad = np.maximum(0, POURING_RAD - world.tilt("bottle"))
    return world.distance("bottle/mouth", "cup/mouth") + 0.05 * remaining_rad


def _poured(world: World) -> Array:
    is_filled = world.count_inside(BEADS, "cup") >= NEEDED
    has_left_bottle = world.count_inside(BEADS, "bottle") <= len(BEADS) - NEEDED
    is_held_up = world.held_by("cup", "robot_0") & ~world.touching("cup", *CUP_RESTS)
    is_upright = ~world.leans("cup", UPRIGHT_RAD)
    has_bottle = world.held_by("bottle", "robot_1")
    return is_filled & has_left_bottle & is_held_up & is_upright & has_bottle


def _to_poured(world: World) -> Array:
    return np.maximum(0, 1 - world.count_inside(BEADS, "cup") / NEEDED)


def _spilt(world: World) -> Array:
    return world.count_inside(BEADS, "bottle") + world.count_inside(BEADS, "cup") < NEEDED


def _cup_rested(world: World) -> Array:
    is_resting = world.touching("cup", *CUP_RESTS)
    if not anywhere(is_resting):
        return is_resting
    return is_resting & (world.count_inside(BEADS, "cup") > 0)


def _out_of_turn(world: World) -> Array:
    return world.held_by("cup", "robot_1") | world.held_by("bottle", "robot_0")


def pour_into_cup(
    table_height: float = 0.78, object_scale: float = 1.0, layout: Layout | None = None
) -> Task:
    """Declare Pour into Cup.

    Args:
        table_height: The height of the tables in metres, from 0.65 to 0.9.
        object_scale: A factor on the size of the cup and the bottle, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).

    Returns:
        The task.
    """
    height = checked_height(table_height)
    scale = checked_scale(object_scale)
    at = arranged(LAYOUT, layout)
    beads = [Bead(name) for name in BEADS]
    return Task(
        roles=[
            Role(
                "holder",
                "Take the cup to the blue mat, and hold it out while your partner fills it.",
                BOTH_HEADS,
                wordings=(
                    "Pick up the cup, stand on the blue mat and hold the cup out to be filled.",
                    "Fetch the cup, and hold it upright for your partner on the blue mat.",
                    "Go to the blue mat with the cup, and catch the beads that your partner pours.",
                ),
                unseen_wordings=(
                    "Your partner wants to pour, so offer the cup from the blue mat.",
                    "Lift the cup off its stand and keep it steady over the blue mat for filling.",
                ),
            ),
            Role(
                "pourer",
                "Pick up the bottle, and pour its beads into the cup that your partner holds.",
                BOTH_HEADS,
                wordings=(
                    "Take the bottle to your partner and pour the beads into the cup.",
                    "Fetch the bottle, and fill your partner's cup with the beads.",
                    "Bring the bottle, and empty it into the cup without spilling.",
                ),
                unseen_wordings=(
                    "The beads in the bottle belong in your partner's cup, so tip them in.",
                    "Grab the bottle and transfer its contents to the cup that is offered to you.",
                ),
            ),
        ],
        props=[
            enclosing(Room(), at),
            *(Table(name, at[name], height) for name in ("cup_table", "bottle_table")),
            Spot("meeting_spot", BLUE, 0.5, 0.5),
            CupHolder(),
            Cup().scaled(scale),
            OpenBottle().scaled(scale),
            *beads,
        ],
        starts={
            "robot_0": standing_near(at["robot_0"]),
            "robot_1": standing_near(at["robot_1"]),
            "holder": on_table(at["cup_table"], height),
            "cup": Start((0, 0), (0, 0), z=CupHolder.seat_m, origin="holder"),
            "bottle": on_table(at["bottle_table"], height),
            **starts_in("bottle", beads, OpenBottle.floor_m),
            "meeting_spot": Start(
                around(0, 0.15), around(0, 0.15), around(0, 10), origin=at["meeting_spot"]
            ),
        },
        milestones=[
            *any_order(
                "lifted",
                lifted("cup_lifted", "cup/grip", by="robot_0", off="holder"),
                lifted("bottle_lifted", "bottle/grip", by="robot_1", off="bottle_table"),
            ),
            Rule("pouring", _pouring, distance=_to_pouring),
            Rule("poured", _poured, hold_s=1.0, distance=_to_poured),
        ],
        failures=[
            *mishandled("cup"),
            *mishandled("bottle", may_tilt=True),
            Rule("beads_spilt", _spilt, hold_s=2.0),
            Rule("cup_rested", _cup_rested, hold_s=0.1),
            Rule("out_of_turn", _out_of_turn, hold_s=0.5),
        ],
        time_limit_s=70,
        routes=[
            Route("robot_0", ["cup_table", "meeting_spot"]),
            Route("robot_1", ["bottle_table", *_TO_THE_HOLDER]),
        ],
    )
