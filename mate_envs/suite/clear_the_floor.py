"""Clear the Floor.

One robot wheels a bin along an aisle. The other picks things from the floor into it, in any order.
Each thing stands on a mark, and may not go far from that, so the bin must come near each.
"""

import numpy as np

from mate_envs import authoring as mate
from mate_envs.suite.roles.clear_the_floor import PICKER, PORTER

LAYOUT = {
    "aisle": (-0.7, 0.2, 0),
    "bin": (-2.1, -0.4, 0),
    "robot_0": (-3.8, -0.4, 0),
    "robot_1": (-2.1, 0.8, 0),
}
#: Even at their smallest, they are tall enough for a grasp from the side.
THINGS = (
    mate.Bottle(height_m=0.26),
    mate.Item("tube", "snack_tube", size_m=(0.066, 0.066, 0.26)),
    mate.Item("spray", "spray_can", size_m=(0.058, 0.058, 0.26), colour=(0.1, 0.52, 0.55)),
    mate.Item("flask", "vacuum_flask", size_m=(0.064, 0.064, 0.26), colour=(0.45, 0.2, 0.55)),
)
#: How far a thing may go from its mark, except in the bin or above it.
RANGE_M = 0.7
#: Where the bin is parked, relative to a thing's mark. The picker's right arm has room beside it.
PARKED = mate.Pose(-0.22, -0.63, 0)
#: The picker searches along a line this far to the left of the aisle's middle.
LANE_M = 0.3
_APART_M = 1.15
_AISLE_PER_GAP_M = 1.65
_TIPPED_RAD = np.radians(20)


def mark_of(thing: str) -> str:
    """Returns the name of the mark on which `thing` starts."""
    return f"{thing}_mark"


def _cleared(things: list[str], binned: list[mate.Rule]) -> mate.Rule:
    def condition(world: mate.World) -> mate.Array:
        are_binned = np.stack([rule.condition(world) for rule in binned])
        return are_binned.all(axis=0) & world.still("bin")

    def distance(world: mate.World) -> mate.Array:
        return np.stack([world.distance(thing, "bin/floor") for thing in things]).max(axis=0)

    return mate.Rule("floor_cleared", condition, hold_s=0.5, distance=distance)


def _failures_of(thing: str) -> list[mate.Rule]:
    def is_too_far(world: mate.World) -> mate.Array:
        x, y, _ = (world.position(thing) - world.position(mark_of(thing))).T
        return np.hypot(x, y) > RANGE_M

    too_far = mate.Rule(f"{thing}_taken_too_far", is_too_far)
    return [
        *mate.unless_over("bin", thing, *mate.mishandled(thing, floor_allowed=True), too_far),
        mate.Rule("out_of_turn", lambda world: world.carried_by(thing, "robot_0"), hold_s=0.5),
    ]


def _pushed(world: mate.World) -> mate.Array:
    return mate.pushed_by(world, "bin", "robot_0")


def _to_handle(world: mate.World) -> mate.Array:
    return world.reach("robot_0", "bin/handle")


def _pushed_by_picker(world: mate.World) -> mate.Array:
    return mate.pushed_by(world, "bin", "robot_1")


def _rolls_unattended(world: mate.World) -> mate.Array:
    return ~world.touching("bin", "robot_0") & ~world.still("bin")


def clear_the_floor(
    num_objects: int = 3,
    object_scale: float = 1.0,
    layout: mate.Layout | None = None,
    object: mate.ObjectOption = None,
) -> mate.Task:
    """Declare Clear the Floor.

    Args:
        num_objects: How many things are on the floor, from 1 to 4. The aisle grows with them.
        object_scale: A factor on their size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: What is on the floor in place of each of `THINGS`, as `chosen_object` takes it.

    Returns:
        The task.
    """
    count = mate.whole_number("num_objects", num_objects, 1, len(THINGS))
    props = [
        mate.chosen_object(object, prop, object_scale, on_floor=True) for prop in THINGS[:count]
    ]
    things = [prop.name for prop in props]
    marks = [mark_of(thing) for thing in things]
    at = mate.arranged(LAYOUT, layout)
    aisle_m = max(0.6, _AISLE_PER_GAP_M * (count - 1))
    starts = {agent: mate.standing_near(at[agent]) for agent in ("robot_0", "robot_1")}
    starts["bin"] = mate.Start((-0.15, 0.15), (-0.15, 0.15), (-10, 10), origin=at["bin"])
    turns_deg = mate.around(0, mate.start_turn_deg(object))
    for number, (thing, mark) in enumerate(zip(things, marks, strict=True)):
        apart_m = dict.fromkeys(marks[:number], _APART_M)
        starts[mark] = mate.Start((0, aisle_m), (-0.3, 0.3), origin=at["aisle"], apart_m=apart_m)
        starts[thing] = mate.Start((0, 0), (0, 0), turns_deg, origin=mark)
    binned = [
        mate.put_away(f"{name}_in", f"{name}/grip", into="bin", by="robot_1") for name in things
    ]
    room = mate.Room(9.4, 5.4, view_from=(3.6, -2.5, 2.3), view_to=(0.5, 0.2, 0.4))
    return mate.Task(
        roles=[PORTER, PICKER],
        props=[
            mate.enclosing(room, at | {"end": at["aisle"].moved(aisle_m + 0.5)}),
            *(mate.Spot(mark, mate.BLUE, 0.2, 0.2) for mark in marks),
            mate.Bin(),
            *props,
        ],
        starts=starts,
        milestones=[
            mate.Rule("bin_pushed", _pushed, hold_s=0.3, distance=_to_handle),
            *mate.any_order("binned", *binned),
            _cleared(things, binned),
        ],
        failures=[
            *(rule for thing in things for rule in _failures_of(thing)),
            mate.Rule("bin_tipped", lambda world: world.leans("bin", _TIPPED_RAD)),
            mate.Rule("bin_let_go", _rolls_unattended, hold_s=1),
            mate.Rule("out_of_turn", _pushed_by_picker, hold_s=0.5),
        ],
        time_limit_s=30 + 40 * count,
        routes=[
            mate.Route("robot_0", ["bin/handle"]),
            mate.Route("bin", [(mark, PARKED) for mark in marks]),
            mate.Route("robot_1", [*marks, at["aisle"].moved(aisle_m, LANE_M)]),
        ],
        action_mode="whole_body",
    )
