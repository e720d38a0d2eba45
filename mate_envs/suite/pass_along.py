"""Pass Along.

Three to eight robots hand bottles from table to table along a chain. Each stays in its own zone.
"""

from itertools import cycle, pairwise

import numpy as np

from mate_envs import authoring as mate
from mate_envs.suite.roles.pass_along import PASSER, PICKER, PLACER

ZONE_LENGTH_M = 1.1
#: From the middle of a zone to that of the next. No arms span the 1.8 m to the zone after that.
ZONE_PITCH_M = 1.45
#: From the middle of the first or the last zone to that of its table.
_TO_TABLE_M = 0.75
#: Each bottle and each green spot has this much of its table's width.
_SLOT_M = 0.5
_TABLES = ("pickup_table", "goal_table")


def _two_under_way(bottles: list[str]) -> mate.Rule:
    def condition(world: mate.World) -> mate.Array:
        in_the_air = [world.held(bottle) & ~world.supported(bottle) for bottle in bottles]
        return np.stack(in_the_air).sum(axis=0) >= 2

    return mate.Rule("two_under_way", condition)


def _filled(spot: str, bottles: list[str]) -> mate.Rule:
    """Any of the bottles will do. The spots are too far apart for one bottle to fill two."""
    choices = [mate.placed(bottle, bottle, on="goal_table", at=spot) for bottle in bottles]
    return mate.Rule(
        f"{spot}_filled",
        lambda world: np.stack([choice.condition(world) for choice in choices]).any(axis=0),
        distance=lambda world: np.stack([world.distance(each, spot) for each in bottles]).min(0),
    )


def _milestones(robots: list[str], bottles: list[str], spots: list[str]) -> list[mate.Rule]:
    steps = []
    for bottle in bottles:
        name = f"{bottle}_lifted"
        steps.append(mate.lifted(name, f"{bottle}/low", by=robots[0], off="pickup_table"))
        for (giver, taker), grip in zip(pairwise(robots), cycle(("high", "low"))):
            name = f"{bottle}_handed_to_{taker}"
            steps.append(mate.handed_over(name, f"{bottle}/{grip}", by=giver, to=taker))
    filled = [_filled(spot, bottles) for spot in spots]

    def all_filled(world: mate.World) -> mate.Array:
        return np.stack([rule.condition(world) for rule in filled]).all(axis=0)

    progress = mate.any_order("step", *steps, _two_under_way(bottles), *filled)
    return [*progress, mate.Rule("all_delivered", all_filled, hold_s=0.5)]


def _out_of_hand(bottle: str) -> mate.Rule:
    """Between the tables, a bottle may not be thrown, and not be left on anything."""
    return mate.Rule(
        f"{bottle}_dropped",
        lambda world: ~(world.held(bottle) | world.touching(bottle, *_TABLES)),
        hold_s=0.1,
    )


def _room(end_x: float) -> mate.Room:
    """Its camera shows both tables: a short chain from the side, and a long one from a corner."""
    x = min(end_x + 1.1, 2.4 * (end_x - 1.8))
    bearing = np.mean(np.arctan2((-end_x - x, end_x - x), 4))
    view_to = (x + 4 * float(np.tan(bearing)), 0, 0.5)
    return mate.Room(2 * end_x + 2.4, 8.2, view_from=(x, -4, 2.2), view_to=view_to)


def pass_along(
    num_robots: int = 3,
    num_objects: int = 2,
    table_height: float = 0.78,
    object_scale: float = 1.0,
    object: mate.ObjectOption = None,
) -> mate.Task:
    """Declare Pass Along.

    Args:
        num_robots: The length of the chain, from 3 to 8.
        num_objects: How many bottles are passed, from 2 to 4.
        table_height: The height of the tables in metres, from 0.65 to 0.9.
        object_scale: A factor on the objects' size, from 0.8 to 1.2.
        object: What is passed in place of the bottles, as `chosen_object` takes it.

    Returns:
        The task.
    """
    robots = [f"robot_{i}" for i in range(mate.whole_number("num_robots", num_robots, 3, 8))]
    bottles = [f"bottle_{i}" for i in range(mate.whole_number("num_objects", num_objects, 2, 4))]
    spots = [f"goal_spot_{i}" for i in range(len(bottles))]
    height = mate.checked_height(table_height)
    table_width = _SLOT_M * len(bottles)
    zone_m = (ZONE_LENGTH_M, table_width + 0.5)
    zones = [mate.Spot(f"zone_{i}", mate.BLUE, *zone_m) for i in range(len(robots))]

    # The bottles travel along x. The zones face the other way, as the robots do at the start.
    end_x = ZONE_PITCH_M * (len(robots) - 1) / 2 + _TO_TABLE_M
    pickup = mate.Pose(-end_x, 0, np.pi)
    goal = mate.Pose(end_x, 0, 0)
    starts = {}
    for i, (robot, zone) in enumerate(zip(robots, zones, strict=True)):
        middle = pickup.moved(-_TO_TABLE_M - i * ZONE_PITCH_M)
        starts[zone.name] = mate.Start((0, 0), (0, 0), origin=middle)
        starts[robot] = mate.Start((-0.2, 0.2), (-0.3, 0.3), (-20, 20), origin=middle)
    for i, (bottle, spot) in enumerate(zip(bottles, spots, strict=True)):
        aside_m = _SLOT_M * (i + 0.5) - table_width / 2
        turn_deg = mate.start_turn_deg(object)
        starts[bottle] = mate.on_table(pickup.moved(left=aside_m), height, turn_deg=turn_deg)
        starts[spot] = mate.on_table(goal.moved(left=-aside_m), height)

    tall_bottles = [
        mate.Bottle(name, height_m=0.28, mass_kg=0.35, two_handed=True) for name in bottles
    ]
    roles = [PICKER, *[PASSER] * (len(robots) - 2), PLACER]
    words = {"thing": "bottle" if object is None else "thing"}
    return mate.Task(
        roles=[role.naming(words) for role in roles],
        props=[
            _room(end_x),
            mate.Table("pickup_table", pickup, height, width_m=table_width),
            mate.Table("goal_table", goal, height, width_m=table_width),
            *zones,
            *(mate.Spot(spot, mate.GREEN) for spot in spots),
            *(mate.chosen_object(object, bottle, object_scale) for bottle in tall_bottles),
        ],
        starts=starts,
        milestones=_milestones(robots, bottles, spots),
        failures=[
            *map(mate.left_zone, robots, zones),
            *map(_out_of_hand, bottles),
            *(rule for bottle in bottles for rule in mate.mishandled(bottle)),
        ],
        time_limit_s=20 * len(robots) + 40 * len(bottles),
        routes=[mate.Route(robots[0], [pickup, goal], lane_m=table_width + 1.1)],
    )
