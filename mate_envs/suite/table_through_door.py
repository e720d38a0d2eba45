"""Table Through Door.

Two robots carry a table through a self-closing door that a third holds, and turn into the narrow
corridor behind it.
"""

import math

from mate_envs import authoring as mate
from mate_envs.suite.roles.table_through_door import FRONT_CARRIER, OPENER, REAR_CARRIER

LAYOUT = {"doorway": (1.7, -0.8, 0), "table": (-1.6, -0.8, 0), "robot_2": (0.5, -2.2, 30)}
CARRIERS = ("robot_0", "robot_1")
OPEN_RAD = 1.2
_WALL_M = 0.1
_CORRIDOR_M = 1.9
_MAT_ALONG_CORRIDOR_M = 1.9
_TAPE_M = 3.6
#: With the start ranges, this leaves at most about 1 m over which the table may be dragged.
_SPARE_M = 0.9


def _in_doorway(world: mate.World) -> mate.Array:
    return world.at("table", "doorway", (0.2, 0.65, 1)) & mate.door_held(world, "robot_2", OPEN_RAD)


def _to_doorway(world: mate.World) -> mate.Array:
    return world.distance("table", "doorway")


def table_through_door(object_scale: float = 1.0, layout: mate.Layout | None = None) -> mate.Task:
    """Declare Table Through Door.

    Args:
        object_scale: A factor on the table's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).

    Returns:
        The task.
    """
    at = mate.arranged(LAYOUT, layout)
    scale = mate.checked_scale(object_scale)
    table = mate.TeamTable("table", 2, mass_kg=8, length_m=1.2).scaled(scale)
    doorway = mate.Doorway("doorway", at["doorway"], wall_m=14)
    far_wall = mate.Partition("corridor_wall", doorway.pose.moved(_WALL_M + _CORRIDOR_M), wall_m=15)
    goal = doorway.pose.moved(_WALL_M + _CORRIDOR_M / 2, _MAT_ALONG_CORRIDOR_M, math.pi / 2)
    mat = mate.Spot("mat", mate.GREEN, table.length_m + 0.3, table.width_m + 0.5)
    # The robot that walks backwards cannot see the door, so tape on the floor leads to it.
    tape = mate.Lane("tape", _TAPE_M, 0, (0.08, 1.1), mate.BLUE)
    stands = {
        agent: at["table"].moved(*handle).moved(-1.0)
        for agent, handle in zip(CARRIERS, table.handles, strict=True)
    }
    places = {**at, **stands, "end": goal.moved(1.6), "behind": far_wall.pose.moved(0.15)}
    # Only a camera above the wall sees both of its sides.
    room = mate.Room(8.9, 6.4, view_from=(2.0, 3.0, 6.9), view_to=(0.5, 0.3, 0))
    milestones, failures = mate.table_carried(
        "table",
        by=CARRIERS,
        to="mat",
        least_m=math.dist(at["table"][:2], goal[:2]) - _SPARE_M,
        on_the_way=[
            mate.door_opened(by="robot_2", angle_rad=OPEN_RAD),
            mate.Rule("in_doorway", _in_doorway, distance=_to_doorway),
        ],
    )
    return mate.Task(
        roles=[REAR_CARRIER, FRONT_CARRIER, OPENER],
        props=[
            mate.enclosing(room, places),
            doorway,
            doorway.door("door"),
            far_wall,
            tape,
            mat,
            table,
        ],
        starts={
            **{agent: mate.standing_near(stand) for agent, stand in stands.items()},
            "robot_2": mate.standing_near(at["robot_2"]),
            "table": mate.Start((-0.15, 0.15), (-0.2, 0.2), (-8, 8), origin=at["table"]),
            "mat": mate.Start((-0.25, 0.25), (-0.1, 0.1), (-5, 5), origin=goal),
            "tape": mate.Start((0, 0), (0, 0), origin=doorway.pose.moved(-_TAPE_M)),
        },
        milestones=milestones,
        failures=[
            *failures,
            mate.Rule("door_rammed", lambda world: world.touching("table", "door")),
            mate.Rule("door_forced", lambda world: world.touching("door", *CARRIERS)),
        ],
        time_limit_s=100,
        routes=[
            *(mate.Route(agent, [f"table/handle_{i}"]) for i, agent in enumerate(CARRIERS)),
            mate.Route("robot_2", ["door/handle"]),
            mate.Route("table", ["mat"]),
        ],
    )
