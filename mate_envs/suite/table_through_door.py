"""Table Through Door.

Two robots carry a table through a self-closing door that a third holds, and turn into the narrow
corridor behind it.
"""

import math

from mate_envs.authoring import (
    BLUE,
    BOTH_HEADS,
    GREEN,
    Array,
    Doorway,
    Lane,
    Layout,
    Partition,
    Role,
    Room,
    Route,
    Rule,
    Spot,
    Start,
    Task,
    TeamTable,
    World,
    around,
    arranged,
    checked_scale,
    door_held,
    door_opened,
    enclosing,
    standing_near,
    table_carried,
)

LAYOUT = {"doorway": (1.7, -0.8, 0), "table": (-1.6, -0.8, 0), "robot_2": (0.5, -2.2, 30)}
CARRIERS = ("robot_0", "robot_1")
OPEN_RAD = 1.2
_WALL_M = 0.1
_CORRIDOR_M = 1.9
_MAT_ALONG_CORRIDOR_M = 1.9
_TAPE_M = 3.6
#: With the start ranges, this leaves at most about 1 m over which the table may be dragged.
_SPARE_M = 0.9

_REAR = Role(
    "rear_carrier",
    "When the door is open, lift the table, carry it through and set it on the green mat.",
    BOTH_HEADS,
    wordings=(
        "Wait for the door to open, then carry the table through it to the green mat.",
        "Take the rear of the table and bring it through the open door to the green mat.",
        "Once the door is held open, carry the table into the corridor and onto the green mat.",
    ),
    unseen_wordings=(
        "The table belongs on the green mat in the hallway. Take it there when the door opens.",
        "As soon as the way is clear, help move the table out of the room to the green mat.",
    ),
)
_FRONT = Role(
    "front_carrier",
    "Lift the table, carry it backwards through the door and set it on the green mat.",
    BOTH_HEADS,
    wordings=(
        "Take the front of the table and carry it backwards through the door to the green mat.",
        "Carry the table backwards along the blue tape, then round the corner to the green mat.",
        "When your partner holds the table, lift it and back into the corridor to the green mat.",
    ),
    unseen_wordings=(
        "Go first with the table, in reverse, until it is above the green mat in the hallway.",
        "Help move the table out of the room to the green mat. You lead, facing your partner.",
    ),
)
_OPENER = Role(
    "opener",
    "Pull the door open and hold it, out of the table's way.",
    BOTH_HEADS,
    wordings=(
        "Open the door and keep it open for the table.",
        "Hold the door open while the others carry the table through.",
        "Take the door's handle, pull it wide open and stay there.",
    ),
    unseen_wordings=(
        "Get the door for the two carriers, and do not let it swing shut.",
        "The table has to leave the room, so see that the door stays open.",
    ),
)


def _in_doorway(world: World) -> Array:
    return world.at("table", "doorway", (0.2, 0.65, 1)) & door_held(world, "robot_2", OPEN_RAD)


def _to_doorway(world: World) -> Array:
    return world.distance("table", "doorway")


def table_through_door(object_scale: float = 1.0, layout: Layout | None = None) -> Task:
    """Declare Table Through Door.

    Args:
        object_scale: A factor on the table's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).

    Returns:
        The task.
    """
    at = arranged(LAYOUT, layout)
    table = TeamTable("table", 2, mass_kg=8, length_m=1.2).scaled(checked_scale(object_scale))
    doorway = Doorway("doorway", at["doorway"], wall_m=14)
    far_wall = Partition("corridor_wall", doorway.pose.moved(_WALL_M + _CORRIDOR_M), wall_m=15)
    goal = doorway.pose.moved(_WALL_M + _CORRIDOR_M / 2, _MAT_ALONG_CORRIDOR_M, math.pi / 2)
    mat = Spot("mat", GREEN, table.length_m + 0.3, table.width_m + 0.5)
    # The robot that walks backwards cannot see the door, so tape on the floor leads to it.
    tape = Lane("tape", _TAPE_M, 0, (0.08, 1.1), BLUE)
    stands = {
        agent: at["table"].moved(*handle).moved(-1.0)
        for agent, handle in zip(CARRIERS, table.handles, strict=True)
    }
    places = {**at, **stands, "end": goal.moved(1.6), "behind": far_wall.pose.moved(0.15)}
    # Only a camera above the wall sees both of its sides.
    room = Room(8.9, 6.4, view_from=(2.0, 3.0, 6.9), view_to=(0.5, 0.3, 0))
    milestones, failures = table_carried(
        "table",
        by=CARRIERS,
        to="mat",
        least_m=math.dist(at["table"][:2], goal[:2]) - _SPARE_M,
        on_the_way=[
            door_opened(by="robot_2", angle_rad=OPEN_RAD),
            Rule("in_doorway", _in_doorway, distance=_to_doorway),
        ],
    )
    return Task(
        roles=[_REAR, _FRONT, _OPENER],
        props=[enclosing(room, places), doorway, doorway.door("door"), far_wall, tape, mat, table],
        starts={
            **{agent: standing_near(stand) for agent, stand in stands.items()},
            "robot_2": standing_near(at["robot_2"]),
            "table": Start(around(0, 0.15), around(0, 0.2), around(0, 8), origin=at["table"]),
            "mat": Start(around(0, 0.25), around(0, 0.1), around(0, 5), origin=goal),
            "tape": Start((0, 0), (0, 0), origin=doorway.pose.moved(-_TAPE_M)),
        },
        milestones=milestones,
        failures=[
            *failures,
            Rule("door_rammed", lambda world: world.touching("table", "door")),
            Rule("door_forced", lambda world: world.touching("door", *CARRIERS)),
        ],
        time_limit_s=100,
        routes=[
            *(Route(agent, [f"table/handle_{i}"]) for i, agent in enumerate(CARRIERS)),
            Route("robot_2", ["door/handle"]),
            Route("table", ["mat"]),
        ],
    )
