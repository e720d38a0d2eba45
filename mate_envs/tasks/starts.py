"""The start ranges that tasks share."""

from collections.abc import Sequence
from dataclasses import replace

from mate_envs.base.errors import InputError
from mate_envs.base.pose import Pose
from mate_envs.sim.start import Start, around

ROBOT_SPREAD_M = 0.3
ROBOT_SPREAD_DEG = 20
ALONG_TABLE_M = 0.15
ACROSS_TABLE_M = 0.05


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
