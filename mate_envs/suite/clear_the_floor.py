"""Clear the Floor.

One robot wheels a bin along an aisle. The other picks things from the floor into it, in any order.
Each thing stands on a mark, and may not go far from that, so the bin must come near each.
"""

import numpy as np

from mate_envs.authoring import (
    BLUE,
    BOTH_HEADS,
    Array,
    Bin,
    Bottle,
    Item,
    Layout,
    ObjectOption,
    Pose,
    Role,
    Room,
    Route,
    Rule,
    Spot,
    Start,
    Task,
    World,
    any_order,
    around,
    arranged,
    chosen_object,
    enclosing,
    mishandled,
    pushed_by,
    put_away,
    standing_near,
    start_turn_deg,
    unless_over,
    whole_number,
)

LAYOUT = {
    "aisle": (-0.7, 0.2, 0),
    "bin": (-2.1, -0.4, 0),
    "robot_0": (-3.8, -0.4, 0),
    "robot_1": (-2.1, 0.8, 0),
}
#: Even at their smallest, they are tall enough for a grasp from the side.
THINGS = (
    Bottle(height_m=0.26),
    Item("tube", "snack_tube", size_m=(0.066, 0.066, 0.26)),
    Item("spray", "spray_can", size_m=(0.058, 0.058, 0.26), colour=(0.1, 0.52, 0.55)),
    Item("flask", "vacuum_flask", size_m=(0.064, 0.064, 0.26), colour=(0.45, 0.2, 0.55)),
)
#: How far a thing may go from its mark, except in the bin or above it.
RANGE_M = 0.7
#: Where the bin is parked, relative to a thing's mark. The picker's right arm has room beside it.
PARKED = Pose(-0.22, -0.63, 0)
#: The picker searches along a line this far to the left of the aisle's middle.
LANE_M = 0.3
_APART_M = 1.15
_AISLE_PER_GAP_M = 1.65
_TIPPED_RAD = np.radians(20)

PORTER = Role(
    "porter",
    "Wheel the bin to each thing that your partner picks up from the floor.",
    BOTH_HEADS,
    wordings=(
        "Bring the bin to your partner for each thing on the floor.",
        "Follow your partner with the bin until the floor is clear.",
        "Take the bin by its handle and keep it beside your partner.",
    ),
    unseen_wordings=(
        "Roll the container along, so that your teammate can fill it with the litter.",
        "Your job is the bin: have it ready wherever litter is being collected.",
    ),
)
PICKER = Role(
    "picker",
    "Pick up each thing from the floor, and put it in the bin when the bin has come.",
    BOTH_HEADS,
    wordings=(
        "Put everything on the floor into the bin that your partner brings.",
        "Clear the floor: lift each thing, wait for the bin, and put it in.",
        "Take the things from the floor one by one, and put them in the bin beside you.",
    ),
    unseen_wordings=(
        "Gather the litter into the container that your teammate rolls up to you.",
        "Nothing may stay on the ground, so collect it all in the bin as it arrives.",
    ),
)


def mark_of(thing: str) -> str:
    """Returns the name of the mark on which `thing` starts."""
    return f"{thing}_mark"


def _cleared(things: list[str], binned: list[Rule]) -> Rule:
    def condition(world: World) -> Array:
        return np.all([rule.condition(world) for rule in binned], axis=0) & world.still("bin")

    def distance(world: World) -> Array:
        return np.max([world.distance(thing, "bin/floor") for thing in things], axis=0)

    return Rule("floor_cleared", condition, 0.5, distance)


def _failures_of(thing: str) -> list[Rule]:
    def is_too_far(world: World) -> Array:
        x, y, _ = (world.position(thing) - world.position(mark_of(thing))).T
        return np.hypot(x, y) > RANGE_M

    too_far = Rule(f"{thing}_taken_too_far", is_too_far)
    return [
        *unless_over("bin", thing, *mishandled(thing, floor_allowed=True), too_far),
        Rule("out_of_turn", lambda world: world.carried_by(thing, "robot_0"), hold_s=0.5),
    ]


def _pushed(world: World) -> Array:
    return pushed_by(world, "bin", "robot_0")


def _rolls_unattended(world: World) -> Array:
    return ~world.touching("bin", "robot_0") & ~world.still("bin")


def clear_the_floor(
    num_things: int = 3,
    object_scale: float = 1.0,
    layout: Layout | None = None,
    object: ObjectOption = None,
) -> Task:
    """Declare Clear the Floor.

    Args:
        num_things: How many things are on the floor, from 1 to 4. The aisle grows with them.
        object_scale: A factor on their size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: What is on the floor in place of each of `THINGS`, as `chosen_object` takes it.

    Returns:
        The task.
    """
    count = whole_number("num_things", num_things, 1, len(THINGS))
    props = [chosen_object(object, prop, object_scale, on_floor=True) for prop in THINGS[:count]]
    things = [prop.name for prop in props]
    marks = [mark_of(thing) for thing in things]
    at = arranged(LAYOUT, layout)
    aisle_m = max(0.6, _AISLE_PER_GAP_M * (count - 1))
    starts = {agent: standing_near(at[agent]) for agent in ("robot_0", "robot_1")}
    starts["bin"] = Start(around(0, 0.15), around(0, 0.15), around(0, 10), origin=at["bin"])
    for number, (thing, mark) in enumerate(zip(things, marks, strict=True)):
        apart_m = dict.fromkeys(marks[:number], _APART_M)
        starts[mark] = Start((0, aisle_m), around(0, 0.3), origin=at["aisle"], apart_m=apart_m)
        starts[thing] = Start((0, 0), (0, 0), around(0, start_turn_deg(object)), origin=mark)
    binned = [put_away(f"{name}_in", f"{name}/grip", into="bin", by="robot_1") for name in things]
    room = Room(9.4, 5.4, view_from=(3.6, -2.5, 2.3), view_to=(0.5, 0.2, 0.4))
    return Task(
        roles=[PORTER, PICKER],
        props=[
            enclosing(room, at | {"end": at["aisle"].moved(aisle_m + 0.5)}),
            *(Spot(mark, BLUE, 0.2, 0.2) for mark in marks),
            Bin(),
            *props,
        ],
        starts=starts,
        milestones=[
            Rule("bin_pushed", _pushed, 0.3, lambda world: world.reach("robot_0", "bin/handle")),
            *any_order("binned", *binned),
            _cleared(things, binned),
        ],
        failures=[
            *(rule for thing in things for rule in _failures_of(thing)),
            Rule("bin_tipped", lambda world: world.leans("bin", _TIPPED_RAD)),
            Rule("bin_let_go", _rolls_unattended, hold_s=1),
            Rule("out_of_turn", lambda world: pushed_by(world, "bin", "robot_1"), hold_s=0.5),
        ],
        time_limit_s=30 + 40 * count,
        routes=[
            Route("robot_0", ["bin/handle"]),
            Route("bin", [(mark, PARKED) for mark in marks]),
            Route("robot_1", [*marks, at["aisle"].moved(aisle_m, LANE_M)]),
        ],
        action_mode="whole_body",
    )
