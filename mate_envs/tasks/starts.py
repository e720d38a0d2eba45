"""The start ranges that tasks share."""

from mate_envs.base.pose import Pose
from mate_envs.sim.task import Start, around

ROBOT_SPREAD_M, ROBOT_SPREAD_DEG = 0.3, 20
ALONG_TABLE_M, ACROSS_TABLE_M = 0.15, 0.05


def standing_near(place: Pose) -> Start:
    """A robot's start."""
    return Start(
        around(0, ROBOT_SPREAD_M),
        around(0, ROBOT_SPREAD_M),
        around(0, ROBOT_SPREAD_DEG),
        origin=place,
    )


def on_table(table: Pose, height_m: float, nearer_m: float = 0.02) -> Start:
    """The start of a thing or a spot on a table, a little towards the side that it is reached from."""
    return Start(
        around(-nearer_m, ACROSS_TABLE_M), around(0, ALONG_TABLE_M), z=height_m, origin=table
    )
