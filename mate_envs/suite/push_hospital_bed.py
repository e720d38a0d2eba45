"""Push Hospital Bed.

One robot holds a self-closing door open while the other pushes a bed through.
"""

import numpy as np

from mate_envs import authoring as mate
from mate_envs.suite.roles.push_hospital_bed import OPENER, PORTER

LAYOUT = {
    "doorway": (1.4, 0, 0),
    "bed": (-1.75, 0, 0),
    "robot_0": (0.1, -1.0, 20),
    "robot_1": (-3.85, 0, 0),
}
_WALL_M = 0.1
_OPEN_RAD = 1.2
_OUTLINE = ("handle_left", "handle_right", "rear_left", "rear_right", "front_left", "front_right")


def _past_the_wall(world: mate.World, *sites: str) -> mate.Array:
    """How far the hindmost of the bed's sites is beyond the wall's far face."""
    beyond_near_face = [world.relative(f"bed/{site}", "doorway")[:, 0] for site in sites]
    return np.stack(beyond_near_face).min(axis=0) - _WALL_M


def _in_doorway(world: mate.World) -> mate.Array:
    return (
        (_past_the_wall(world, "front") > 0)
        & world.touching("bed", "robot_1")
        & mate.door_held(world, "robot_0", _OPEN_RAD)
    )


def _through(world: mate.World) -> mate.Array:
    return (_past_the_wall(world, *_OUTLINE) > 0.05) & world.still("bed")


def _to_doorway(world: mate.World) -> mate.Array:
    return world.reach("robot_1", "bed/handle") - _past_the_wall(world, "front")


def _to_get_through(world: mate.World) -> mate.Array:
    return -_past_the_wall(world, *_OUTLINE)


def _out_of_turn(world: mate.World) -> mate.Array:
    return mate.pushed_by(world, "bed", "robot_0")


def push_hospital_bed(object_scale: float = 1.0, layout: mate.Layout | None = None) -> mate.Task:
    """Declare Push Hospital Bed.

    Args:
        object_scale: A factor on the bed's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).

    Returns:
        The task.
    """
    at = mate.arranged(LAYOUT, layout)
    doorway = mate.Doorway("doorway", at["doorway"])
    bed = mate.Bed().scaled(mate.checked_scale(object_scale))
    room = mate.Room(10, 5.4, view_from=(-4.9, -2.6, 2.5), view_to=(-1.5, 0.1, 0.5))
    return mate.Task(
        roles=[OPENER, PORTER],
        props=[
            mate.enclosing(room, at),
            doorway,
            doorway.door("door"),
            bed,
        ],
        starts={
            "robot_0": mate.standing_near(at["robot_0"]),
            "robot_1": mate.standing_near(at["robot_1"]),
            "bed": mate.Start((-0.15, 0.15), (-0.2, 0.2), (-6, 6), origin=at["bed"]),
        },
        milestones=[
            mate.door_opened(by="robot_0", angle_rad=_OPEN_RAD),
            mate.Rule("bed_in_doorway", _in_doorway, distance=_to_doorway),
            mate.Rule("bed_through", _through, hold_s=0.5, distance=_to_get_through),
        ],
        failures=[
            mate.Rule("door_rammed", lambda world: world.touching("bed", "door")),
            mate.Rule("out_of_turn", _out_of_turn, hold_s=0.5),
        ],
        time_limit_s=70,
        routes=[
            mate.Route("robot_0", ["door/handle"]),
            mate.Route("robot_1", ["bed/handle"]),
            mate.Route("bed", [("doorway", mate.Pose(bed.length_m / 2 + 0.5, 0, 0))]),
        ],
    )
