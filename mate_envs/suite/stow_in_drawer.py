"""Stow in Drawer.

One robot holds a self-closing drawer open. The other puts in the object that its instruction names.
"""

import math

from mate_envs.authoring import (
    BOTH_HEADS,
    Array,
    Cabinet,
    Layout,
    ObjectOption,
    Pose,
    RandomItem,
    Role,
    Room,
    Route,
    Rule,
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
    shuffled,
    standing_near,
    told_apart,
)

LAYOUT = {
    "cabinet": (-0.4, 1.7, 90),
    "pickup_table": (2.0, 0.2, 0),
    "robot_0": (-0.6, 0.2, 90),
    "robot_1": (0.8, -0.1, 0),
}
#: Where the stower waits, relative to the cabinet.
BESIDE_THE_DRAWER = Pose(-0.4, -0.95, math.pi / 2)
KINDS = ("soda_can", "shampoo_bottle", "juice_carton")
OTHERS = ("other_1", "other_2")
OBJECTS = ("wanted", *OTHERS)
_OPEN_M = 0.35
_SHUT_M = 0.01

OPENER = Role(
    "opener",
    "Pull the drawer open, hold it until your partner has put something in, and let it shut.",
    BOTH_HEADS,
    wordings=(
        "Open the drawer for your partner, and let go when an object is inside.",
        "Hold the drawer open while the other robot fills it, then release it.",
        "Pull out the drawer and keep it open. Let it close once your partner is done.",
    ),
    unseen_wordings=(
        "Stop the drawer from sliding shut until something has been stored in it.",
        "Your teammate needs the drawer open for a moment: see to that, then leave it.",
    ),
)
STOWER = Role(
    "stower",
    "Pick up the {wanted} and, once the drawer is open, stand it in the drawer.",
    BOTH_HEADS,
    wordings=(
        "Put the {wanted} into the drawer that your partner holds open.",
        "Take the {wanted} from the table and place it in the open drawer.",
        "Bring the {wanted} to the drawer and set it down inside.",
    ),
    unseen_wordings=(
        "The {wanted} belongs in the drawer, so store it there.",
        "Of the things on the table, tidy away only the {wanted}, into the drawer.",
    ),
)


def _held_open(world: World) -> Array:
    return (world.joint("drawer/slide") >= _OPEN_M) & world.touching("drawer", "robot_0")


def _to_open(world: World) -> Array:
    remaining_m = (_OPEN_M - world.joint("drawer/slide")).clip(0)
    return world.reach("robot_0", "drawer/handle") + remaining_m


def _stands_inside(world: World) -> Array:
    return world.resting_on("wanted", "drawer") & world.inside("wanted", "drawer")


def _stowed(world: World) -> Array:
    return _stands_inside(world) & _held_open(world)


def _shut(world: World) -> Array:
    done = _stands_inside(world) & (world.joint("drawer/slide") < _SHUT_M)
    for other in OTHERS:
        done &= world.touching(other, "pickup_table")
    return done


def stow_in_drawer(
    table_height: float = 0.78,
    object_scale: float = 1.0,
    layout: Layout | None = None,
    object: ObjectOption = None,
) -> Task:
    """Declare Stow in Drawer.

    Args:
        table_height: The height of the table in metres, from 0.65 to 0.9.
        object_scale: A factor on the objects' size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).
        object: The kinds of object in place of `KINDS`, as `chosen_object` takes them, but no file.

    Returns:
        The task.
    """
    height = checked_height(table_height)
    at = arranged(LAYOUT, layout)
    objects = told_apart(chosen_object(object, RandomItem("wanted", KINDS), object_scale), *OTHERS)
    cabinet = Cabinet("cabinet", at["cabinet"], headroom_m=max(0.25, objects[0].tallest_m + 0.01))
    anywhere_on_the_table = Start(
        around(-0.02, 0.05), around(0, 0.4), around(0, 8), z=height, origin=at["pickup_table"]
    )
    return Task(
        roles=[OPENER, STOWER],
        props=[
            enclosing(Room(width_m=4.7, view_from=(0.9, -2.2, 2.1), view_to=(0.8, 0.8, 0.75)), at),
            Table("pickup_table", at["pickup_table"], height, width_m=1.4),
            cabinet,
            cabinet.drawer("drawer"),
            *objects,
        ],
        starts={
            "robot_0": standing_near(at["robot_0"]),
            "robot_1": standing_near(at["robot_1"]),
            **shuffled(OBJECTS, anywhere_on_the_table, apart_m=0.24),
        },
        milestones=[
            lifted("object_lifted", "wanted/grip", by="robot_1", off="pickup_table"),
            Rule("drawer_opened", _held_open, 0.5, _to_open),
            Rule("stowed", _stowed, 0.2, lambda world: world.distance("wanted", "drawer/floor")),
            Rule("drawer_shut", _shut, 0.5, lambda world: world.joint("drawer/slide")),
        ],
        failures=[
            Rule("wrong_object", lambda world: world.count_inside(OTHERS, "drawer") > 0),
            *(rule for name in OBJECTS for rule in mishandled(name)),
            Rule("out_of_turn", lambda world: world.carried_by("wanted", "robot_0"), hold_s=0.2),
        ],
        time_limit_s=70,
        routes=[
            Route("robot_0", ["drawer/handle"]),
            Route("robot_1", ["pickup_table", ("cabinet", BESIDE_THE_DRAWER)]),
        ],
    )
