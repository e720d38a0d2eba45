"""Stow in Drawer.

One robot holds a self-closing drawer open. The other puts in the object that its instruction names.
"""

import math

from mate_envs import authoring as mate
from mate_envs.suite.roles.stow_in_drawer import OPENER, STOWER

LAYOUT = {
    "cabinet": (-0.4, 1.7, 90),
    "pickup_table": (2.0, 0.2, 0),
    "robot_0": (-0.6, 0.2, 90),
    "robot_1": (0.8, -0.1, 0),
}
#: Where the stower waits, relative to the cabinet.
BESIDE_THE_DRAWER = mate.Pose(-0.4, -0.95, math.pi / 2)
KINDS = ("soda_can", "shampoo_bottle", "juice_carton")
OTHERS = ("other_1", "other_2")
OBJECTS = ("wanted", *OTHERS)
_OPEN_M = 0.35
_SHUT_M = 0.01


def _pulled_out_m(world: mate.World) -> mate.Array:
    return world.joint("drawer/slide")


def _held_open(world: mate.World) -> mate.Array:
    return (_pulled_out_m(world) >= _OPEN_M) & world.touching("drawer", "robot_0")


def _to_open(world: mate.World) -> mate.Array:
    remaining_m = (_OPEN_M - _pulled_out_m(world)).clip(0)
    return world.reach("robot_0", "drawer/handle") + remaining_m


def _stands_inside(world: mate.World) -> mate.Array:
    return world.resting_on("wanted", "drawer") & world.inside("wanted", "drawer")


def _stowed(world: mate.World) -> mate.Array:
    return _stands_inside(world) & _held_open(world)


def _to_stow(world: mate.World) -> mate.Array:
    return world.distance("wanted", "drawer/floor")


def _shut(world: mate.World) -> mate.Array:
    done = _stands_inside(world) & (_pulled_out_m(world) < _SHUT_M)
    for other in OTHERS:
        done &= world.touching(other, "pickup_table")
    return done


def _out_of_turn(world: mate.World) -> mate.Array:
    return world.carried_by("wanted", "robot_0")


def stow_in_drawer(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: mate.Layout | None = None,
    object: mate.ObjectOption = None,
) -> mate.Task:
    """Declare Stow in Drawer.

    Args:
        table_height: The height of the table in metres, from 0.65 to 0.9.
        object_scale: A factor on the objects' size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: The kinds of object in place of `KINDS`, as `chosen_object` takes them, but no file.

    Returns:
        The task.
    """
    height = mate.checked_height(table_height)
    at = mate.arranged(LAYOUT, layout)
    wanted = mate.chosen_object(object, mate.RandomItem("wanted", KINDS), object_scale)
    objects = mate.told_apart(wanted, *OTHERS)
    headroom_m = max(0.25, objects[0].tallest_m + 0.01)
    cabinet = mate.Cabinet("cabinet", at["cabinet"], headroom_m=headroom_m)
    anywhere_on_the_table = mate.Start(
        mate.around(-0.02, 0.05), (-0.4, 0.4), (-8, 8), z=height, origin=at["pickup_table"]
    )
    room = mate.Room(width_m=4.7, view_from=(0.9, -2.2, 2.1), view_to=(0.8, 0.8, 0.75))
    return mate.Task(
        roles=[OPENER, STOWER],
        props=[
            mate.enclosing(room, at),
            mate.Table("pickup_table", at["pickup_table"], height, width_m=1.4),
            cabinet,
            cabinet.drawer("drawer"),
            *objects,
        ],
        starts={
            "robot_0": mate.standing_near(at["robot_0"]),
            "robot_1": mate.standing_near(at["robot_1"]),
            **mate.shuffled(OBJECTS, anywhere_on_the_table, apart_m=0.24),
        },
        milestones=[
            mate.lifted("object_lifted", "wanted/grip", by="robot_1", off="pickup_table"),
            mate.Rule("drawer_opened", _held_open, hold_s=0.5, distance=_to_open),
            mate.Rule("stowed", _stowed, hold_s=0.2, distance=_to_stow),
            mate.Rule("drawer_shut", _shut, hold_s=0.5, distance=_pulled_out_m),
        ],
        failures=[
            mate.Rule("wrong_object", lambda world: world.count_inside(OTHERS, "drawer") > 0),
            *(rule for name in OBJECTS for rule in mate.mishandled(name)),
            mate.Rule("out_of_turn", _out_of_turn, hold_s=0.2),
        ],
        time_limit_s=70,
        routes=[
            mate.Route("robot_0", ["drawer/handle"]),
            mate.Route("robot_1", ["pickup_table", ("cabinet", BESIDE_THE_DRAWER)]),
        ],
    )
