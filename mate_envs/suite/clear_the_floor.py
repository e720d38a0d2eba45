"""Clear the Floor.

One robot wheels a bin along an aisle. The other picks things from the floor into it, in any order.
Each thing stands on a mark, and may not go far from that, so the bin must come to each.
"""

from dataclasses import replace

import numpy as np

from mate_envs import authoring as mate
from mate_envs.authoring import Array, Rule, Start, World, around

LAYOUT = {
    "aisle": (-1.2, 0.2, 0),
    "bin": (-2.6, -0.4, 0),
    "robot_0": (-3.95, -0.4, 0),
    "robot_1": (-2.6, 0.8, 0),
}
THINGS = (
    mate.Bottle(),
    mate.Item("tube", "snack_tube", size_m=(0.066, 0.066, 0.235)),
    mate.Item("spray", "spray_can", size_m=(0.058, 0.058, 0.23), colour=(0.1, 0.52, 0.55)),
    mate.Item("flask", "vacuum_flask", size_m=(0.064, 0.064, 0.24), colour=(0.45, 0.2, 0.55)),
)
#: How far a thing may go from its mark, except in the bin or above it.
RANGE_M = 0.8
_APART_M = 1.15
_AISLE_PER_GAP_M = 1.65
_AT_THE_BIN_M = (mate.Bin.length_m / 2, mate.Bin.width_m / 2, 0.55)  # from the middle of its floor
_TIPPED_RAD = np.radians(20)


def mark_of(thing: str) -> str:
    """Returns the name of the mark on which `thing` starts."""
    return f"{thing}_mark"


def is_binned(world: World, thing: str) -> Array:
    """Whether, in `world`, `thing` has been let go and is in the bin, any way up."""
    is_put_away = world.supported(thing) & world.released(thing) & ~world.touching(thing, "room")
    if not mate.anywhere(is_put_away):
        return is_put_away
    return is_put_away & (world.count_inside([thing, f"{thing}/grip"], "bin") > 0)


def _binned(thing: str) -> Rule:
    def distance(world: World) -> Array:
        return world.reach("robot_1", f"{thing}/grip") + world.distance(thing, "bin/floor")

    return Rule(f"{thing}_binned", lambda world: is_binned(world, thing), 0.3, distance)


def _cleared(things: list[str]) -> Rule:
    def condition(world: World) -> Array:
        at_rest = [is_binned(world, thing) & world.still(thing) for thing in things]
        return np.all(at_rest, axis=0) & world.still("bin")

    def distance(world: World) -> Array:
        return np.max([world.distance(thing, "bin/floor") for thing in things], axis=0)

    return Rule("floor_cleared", condition, 0.5, distance)


def _except_at_the_bin(failure: Rule, thing: str) -> Rule:
    def condition(world: World) -> Array:
        fails = failure.condition(world)
        if not mate.anywhere(fails):
            return fails
        return fails & ~world.at(thing, "bin/floor", _AT_THE_BIN_M)

    return replace(failure, condition=condition)


def _failures_of(thing: str) -> list[Rule]:
    def too_far(world: World) -> Array:
        x, y, _ = (world.position(thing) - world.position(mark_of(thing))).T
        return np.hypot(x, y) > RANGE_M

    rules = [*mate.mishandled(thing, floor_allowed=True), Rule(f"{thing}_taken_too_far", too_far)]
    out_of_turn = Rule("out_of_turn", lambda world: world.carried_by(thing, "robot_0"), 0.5)
    return [*(_except_at_the_bin(rule, thing) for rule in rules), out_of_turn]


def _rolls_unattended(world: World) -> Array:
    return ~world.touching("bin", "robot_0") & ~world.still("bin")


def clear_the_floor(
    num_things: int = 3,
    object_scale: float = 1.0,
    layout: mate.Layout | None = None,
    object: mate.ObjectOption = None,
) -> mate.Task:
    """Declare Clear the Floor.

    Args:
        num_things: How many things are on the floor, from 1 to 4. The aisle grows with them.
        object_scale: A factor on their size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: What is on the floor in place of each of `THINGS`, as `chosen_object` takes it.

    Returns:
        The task.
    """
    count = mate.whole_number("num_things", num_things, 1, len(THINGS))
    props = [mate.chosen_object(object, prop, object_scale) for prop in THINGS[:count]]
    things = [prop.name for prop in props]
    marks = [mark_of(thing) for thing in things]
    at = mate.arranged(LAYOUT, layout)
    aisle_m = max(0.6, _AISLE_PER_GAP_M * (count - 1))
    starts = {agent: mate.standing_near(at[agent]) for agent in ("robot_0", "robot_1")}
    starts["bin"] = Start(around(0, 0.15), around(0, 0.15), around(0, 10), origin=at["bin"])
    for number, (thing, mark) in enumerate(zip(things, marks, strict=True)):
        apart_m = dict.fromkeys(marks[:number], _APART_M)
        starts[mark] = Start((0, aisle_m), around(0, 0.3), origin=at["aisle"], apart_m=apart_m)
        starts[thing] = Start((0, 0), (0, 0), around(0, mate.start_turn_deg(object)), origin=mark)
    room = mate.Room(9.6, 5.4, view_from=(2.6, -2.5, 2.3), view_to=(-0.3, 0.2, 0.4))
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
            Rule(
                "bin_pushed",
                lambda world: mate.pushed_by(world, "bin", "robot_0"),
                hold_s=0.3,
                distance=lambda world: world.reach("robot_0", "bin/handle"),
            ),
            *mate.any_order("binned", *map(_binned, things)),
            _cleared(things),
        ],
        failures=[
            *(rule for thing in things for rule in _failures_of(thing)),
            Rule("bin_tipped", lambda world: world.leans("bin", _TIPPED_RAD)),
            Rule("bin_let_go", _rolls_unattended, hold_s=1),
            Rule("out_of_turn", lambda world: mate.pushed_by(world, "bin", "robot_1"), hold_s=0.5),
        ],
        time_limit_s=30 + 40 * count,
        action_mode="whole_body",
    )


PORTER = mate.Role(
    "porter",
    "Wheel the bin to each thing that your partner picks up from the floor.",
    mate.BOTH_HEADS,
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
PICKER = mate.Role(
    "picker",
    "Pick up each thing from the floor, and put it in the bin when the bin has come.",
    mate.BOTH_HEADS,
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
