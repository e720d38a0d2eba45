"""The start ranges that tasks share."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mate_envs.base.errors import InputError
from mate_envs.base.pose import Pose
from mate_envs.scene.beads import Bead
from mate_envs.sim.start import Start, around

ROBOT_SPREAD_M = 0.3
ROBOT_SPREAD_DEG = 20
ALONG_TABLE_M = 0.15
ACROSS_TABLE_M = 0.05
_BEADS_PER_LAYER = 4
#: How far a bead's start varies along each axis. Beads in exact columns would not fall over.
_BEAD_SPREAD_M = 0.0003


def standing_near(place: Pose) -> Start:
    """Make a robot's start: up to 0.3 m from a pose along each axis, and 20 degrees either way.

    Args:
        place: The middle of the range, in the room's frame. Keep it clear of furniture and other
            robots. `table_pose.moved(-1.2)` is a good place in front of a table.

    Returns:
        A start for a task's `starts`.
    """
    return Start(
        x=around(0, ROBOT_SPREAD_M),
        y=around(0, ROBOT_SPREAD_M),
        yaw_deg=around(0, ROBOT_SPREAD_DEG),
        origin=place,
    )


def on_table(table: Pose, height_m: float, nearer_m: float = 0.02, turn_deg: float = 0.0) -> Start:
    """Make the start of a prop or a `Spot` near the middle of a table's top.

    It varies by 0.15 m either way along the table's width, and by 0.05 m along its depth. For two
    things on one table, move the pose of each: `on_table(table.moved(left=0.2), height_m)`.

    Args:
        table: The table's pose, as given to `Table`.
        height_m: The table's height.
        nearer_m: How far the range is moved towards the -x side, from which robots reach it.
        turn_deg: By how much its heading may differ from the table's, either way.

    Returns:
        A start for a task's `starts`.
    """
    return Start(
        x=around(-nearer_m, ACROSS_TABLE_M),
        y=around(0, ALONG_TABLE_M),
        yaw_deg=around(0.0, turn_deg),
        z=height_m,
        origin=table,
    )


def shuffled(names: Sequence[str], start: Start, apart_m: float) -> dict[str, Start]:
    """Make starts for several props that share one range. Each order of them is equally likely.

    Args:
        names: The props' names.
        start: The range.
        apart_m: The least distance between two of them. A hand needs 0.24 m to grasp one object
            beside another.

    Returns:
        A start for each. Unpack them among others: `starts={"robot_0": ..., **shuffled(...)}`.
    """
    if isinstance(names, str):
        raise InputError(f"shuffled takes a list of names, such as [{names!r}, 'other'].")
    return {
        name: replace(start, apart_m={**start.apart_m, **dict.fromkeys(names[:count], apart_m)})
        for count, name in enumerate(names)
    }


def starts_in(container: str, beads: Sequence[Bead], floor_m: float) -> dict[str, Start]:
    """Make the starts of beads that are stacked in the middle of a container.

    The stack has four beads in each layer, and is 2.6 beads wide. It settles in the first second.

    Args:
        container: The name of a prop that comes before the beads in the task's `starts`.
        beads: The beads.
        floor_m: The height of the container's inner floor, above the container's frame.

    Returns:
        A start for each bead. Unpack them among others: `{"bottle": ..., **starts_in(...)}`.
    """
    diameter_m = max((bead.diameter_m for bead in beads), default=0.0)
    radius_m = (diameter_m + 2 * _BEAD_SPREAD_M) / math.sqrt(2)
    starts = {}
    for number, bead in enumerate(beads):
        layer, place = divmod(number, _BEADS_PER_LAYER)
        bearing = 2 * math.pi * (place + layer / 2) / _BEADS_PER_LAYER
        starts[bead.name] = Start(
            x=around(radius_m * math.cos(bearing), _BEAD_SPREAD_M),
            y=around(radius_m * math.sin(bearing), _BEAD_SPREAD_M),
            z=floor_m + (layer + 0.5) * diameter_m,
            origin=container,
        )
    return starts
