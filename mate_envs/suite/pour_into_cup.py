"""Pour into Cup.

One robot holds out a cup that cannot stand. The other pours beads into it from a bottle.
"""

import numpy as np

from mate_envs import authoring as mate
from mate_envs.suite.roles.pour_into_cup import HOLDER, POURER

LAYOUT = {
    "cup_table": (-1.3, 1.5, 90),
    "bottle_table": (1.5, 1.5, 90),
    "meeting_spot": (-0.4, 0, 0),
    "robot_0": (-1.3, 0.1, 90),
    "robot_1": (1.5, 0.1, 90),
}
#: Where the pourer waits, relative to the meeting spot. It pours from about the second place.
WAITING_PLACE = mate.Pose(1.2, -0.14, np.pi)
_TO_THE_HOLDER = [("meeting_spot", WAITING_PLACE), ("meeting_spot", mate.Pose(0.74, -0.14, np.pi))]
BEADS = [f"bead_{number}" for number in range(10)]
NEEDED = 9
CUP_RESTS = ("holder", "cup_table", "bottle_table")
UPRIGHT_RAD = np.radians(15)
POURING_RAD = np.radians(110)


def _pouring(world: mate.World) -> mate.Array:
    """Beads in a bottle that stands in the cup are inside both."""
    in_cup = world.count_inside(BEADS, "cup")
    return (in_cup > 0) & (world.count_inside(BEADS, "bottle") < len(BEADS))


def _to_pouring(world: mate.World) -> mate.Array:
    remaining_rad = np.maximum(0, POURING_RAD - world.tilt("bottle"))
    return world.distance("bottle/mouth", "cup/mouth") + 0.05 * remaining_rad


def _poured(world: mate.World) -> mate.Array:
    is_filled = world.count_inside(BEADS, "cup") >= NEEDED
    has_left_bottle = world.count_inside(BEADS, "bottle") <= len(BEADS) - NEEDED
    is_held_up = world.held_by("cup", "robot_0") & ~world.touching("cup", *CUP_RESTS)
    is_upright = ~world.leans("cup", UPRIGHT_RAD)
    has_bottle = world.held_by("bottle", "robot_1")
    return is_filled & has_left_bottle & is_held_up & is_upright & has_bottle


def _to_poured(world: mate.World) -> mate.Array:
    return np.maximum(0, 1 - world.count_inside(BEADS, "cup") / NEEDED)


def _spilt(world: mate.World) -> mate.Array:
    return world.count_inside(BEADS, "bottle") + world.count_inside(BEADS, "cup") < NEEDED


def _cup_rested(world: mate.World) -> mate.Array:
    is_resting = world.touching("cup", *CUP_RESTS)
    if not mate.anywhere(is_resting):
        return is_resting
    return is_resting & (world.count_inside(BEADS, "cup") > 0)


def _out_of_turn(world: mate.World) -> mate.Array:
    return world.held_by("cup", "robot_1") | world.held_by("bottle", "robot_0")


def pour_into_cup(
    table_height: float = 0.78, object_scale: float = 1.0, layout: mate.Layout | None = None
) -> mate.Task:
    """Declare Pour into Cup.

    Args:
        table_height: The height of the tables in metres, from 0.65 to 0.9.
        object_scale: A factor on the size of the cup and the bottle, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).

    Returns:
        The task.
    """
    height = mate.checked_height(table_height)
    scale = mate.checked_scale(object_scale)
    at = mate.arranged(LAYOUT, layout)
    beads = [mate.Bead(name) for name in BEADS]
    return mate.Task(
        roles=[HOLDER, POURER],
        props=[
            mate.enclosing(mate.Room(), at),
            *(mate.Table(name, at[name], height) for name in ("cup_table", "bottle_table")),
            mate.Spot("meeting_spot", mate.BLUE, 0.5, 0.5),
            mate.CupHolder(),
            mate.Cup().scaled(scale),
            mate.OpenBottle().scaled(scale),
            *beads,
        ],
        starts={
            "robot_0": mate.standing_near(at["robot_0"]),
            "robot_1": mate.standing_near(at["robot_1"]),
            "holder": mate.on_table(at["cup_table"], height),
            "cup": mate.Start((0, 0), (0, 0), z=mate.CupHolder.seat_m, origin="holder"),
            "bottle": mate.on_table(at["bottle_table"], height),
            **mate.starts_in("bottle", beads, mate.OpenBottle.floor_m),
            "meeting_spot": mate.Start(
                (-0.15, 0.15), (-0.15, 0.15), (-10, 10), origin=at["meeting_spot"]
            ),
        },
        milestones=[
            *mate.any_order(
                "lifted",
                mate.lifted("cup_lifted", "cup/grip", by="robot_0", off="holder"),
                mate.lifted("bottle_lifted", "bottle/grip", by="robot_1", off="bottle_table"),
            ),
            mate.Rule("pouring", _pouring, distance=_to_pouring),
            mate.Rule("poured", _poured, hold_s=1.0, distance=_to_poured),
        ],
        failures=[
            *mate.mishandled("cup"),
            *mate.mishandled("bottle", may_tilt=True),
            mate.Rule("beads_spilt", _spilt, hold_s=2.0),
            mate.Rule("cup_rested", _cup_rested, hold_s=0.1),
            mate.Rule("out_of_turn", _out_of_turn, hold_s=0.5),
        ],
        time_limit_s=70,
        routes=[
            mate.Route("robot_0", ["cup_table", "meeting_spot"]),
            mate.Route("robot_1", ["bottle_table", *_TO_THE_HOLDER]),
        ],
    )
