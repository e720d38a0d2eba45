"""Push Hospital Bed.

One robot holds a self-closing door open while the other pushes a bed through.
"""

import numpy as np

from mate_envs.authoring import (
    BOTH_HEADS,
    Array,
    Bed,
    Doorway,
    Layout,
    Pose,
    Role,
    Room,
    Route,
    Rule,
    Start,
    Task,
    World,
    around,
    arranged,
    checked_scale,
    door_held,
    door_opened,
    enclosing,
    pushed_by,
    standing_near,
)

LAYOUT = {
    "doorway": (1.4, 0, 0),
    "bed": (-1.75, 0, 0),
    "robot_0": (0.1, -1.0, 20),
    "robot_1": (-3.85, 0, 0),
}
_WALL_M = 0.1
_OPEN_RAD = 1.2
_OUTLINE = ("handle_left", "handle_right", "rear_left", "rear_right", "front_left", "front_right")
_OPENER = Role(
    "opener",
    "Pull the door open and hold it, out of the bed's way.",
    BOTH_HEADS,
    wordings=(
        "Open the door wide and keep it open for the bed.",
        "Hold the door for your partner, and stay clear of the bed.",
        "Take the door by its handle, swing it open and do not let go until the bed is through.",
    ),
    unseen_wordings=(
        "Please get the door, and stop it from closing while the bed passes.",
        "A bed is coming, so open up and step aside with the door in your hand.",
    ),
)
_PORTER = Role(
    "porter",
    "Take the bed by its handle and, once the door is open, push it all the way through.",
    BOTH_HEADS,
    wordings=(
        "Wait until your partner holds the door, then push the whole bed through the doorway.",
        "Steer the bed through the open door without hitting it, and stop on the other side.",
        "When the door is held open, move the bed into the next room.",
    ),
    unseen_wordings=(
        "Please wheel the bed out as soon as the way is clear, and halt beyond the doorway.",
        "I need the bed on the far side of that wall. Let your teammate get the door first.",
    ),
)


def _past_the_wall(world: World, *sites: str) -> Array:
    """How far the hindmost of the bed's sites is beyond the wall's far face."""
    beyond_near_face = [world.relative(f"bed/{site}", "doorway")[:, 0] for site in sites]
    return np.min(beyond_near_face, axis=0) - _WALL_M


def _in_doorway(world: World) -> Array:
    return (
        (_past_the_wall(world, "front") > 0)
        & world.touching("bed", "robot_1")
        & door_held(world, "robot_0", _OPEN_RAD)
    )


def _through(world: World) -> Array:
    return (_past_the_wall(world, *_OUTLINE) > 0.05) & world.still("bed")


def _to_doorway(world: World) -> Array:
    return world.reach("robot_1", "bed/handle") - _past_the_wall(world, "front")


def _to_get_through(world: World) -> Array:
    return -_past_the_wall(world, *_OUTLINE)


def push_hospital_bed(object_scale: float = 1.0, layout: Layout | None = None) -> Task:
    """Declare Push Hospital Bed.

    Args:
        object_scale: A factor on the bed's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).

    Returns:
        The task.
    """
    at = arranged(LAYOUT, layout)
    doorway = Doorway("doorway", at["doorway"])
    bed = Bed().scaled(checked_scale(object_scale))
    return Task(
        roles=[_OPENER, _PORTER],
        props=[
            enclosing(Room(10, 5.4, view_from=(-4.9, -2.6, 2.5), view_to=(-1.5, 0.1, 0.5)), at),
            doorway,
            doorway.door("door"),
            bed,
        ],
        starts={
            "robot_0": standing_near(at["robot_0"]),
            "robot_1": standing_near(at["robot_1"]),
            "bed": Start(around(0, 0.15), around(0, 0.2), around(0, 6), origin=at["bed"]),
        },
        milestones=[
            door_opened(by="robot_0", angle_rad=_OPEN_RAD),
            Rule("bed_in_doorway", _in_doorway, distance=_to_doorway),
            Rule("bed_through", _through, hold_s=0.5, distance=_to_get_through),
        ],
        failures=[
            Rule("door_rammed", lambda world: world.touching("bed", "door")),
            Rule("out_of_turn", lambda world: pushed_by(world, "bed", "robot_0"), hold_s=0.5),
        ],
        time_limit_s=70,
        routes=[
            Route("robot_0", ["door/handle"]),
            Route("robot_1", ["bed/handle"]),
            Route("bed", [("doorway", Pose(bed.length_m / 2 + 0.5, 0, 0))]),
        ],
    )
