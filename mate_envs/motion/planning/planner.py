"""Plans a path on a floor map."""

import numpy as np

from mate_envs.base.errors import InputError
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.motion.planning import search
from mate_envs.motion.planning.floor_map import BOTTOM, FloorMap, X, Y
from mate_envs.motion.planning.footprint import Footprint
from mate_envs.motion.planning.path import FloorPath

#: A goal counts as taken if the footprint overlaps something there by more. A robot that works
#: at a table overlaps it by less, because its arms are above the top.
MOST_OVERLAP_M = 0.2

_HEADINGS = 32
_FARTHEST_M = 30.0
_ROOM_FRAME = Pose(0, 0, 0)


def plan_path(
    floor: FloorMap, footprint: Footprint, start: Pose, goal: Pose, margin_m: float = 0.2
) -> FloorPath | None:
    """Find a short way for a robot, or for a load with its team, that touches nothing.

    The same arguments always give the same path. So robots that carry one load agree on it, if
    they plan in the same step. If the footprint overlaps something at the start or the goal, as at
    a table, the path overlaps it no more than there.

    Args:
        floor: What to keep clear of. It must not have the things that move along the path.
        footprint: Their shape. A round one goes in any direction, and its headings mean nothing.
        start: The pose of the footprint's frame now.
        goal: Its pose at the end.
        margin_m: The clearance that the path keeps, where there is room for that.

    Returns:
        The path, or None if there is no way. A gap may be missed if it leaves less than 0.1 m.

    Example:
        ```python
        floor = me.floor_map()
        moving = ("table", "robot_0", "robot_1")
        start = me.pose_of("table")
        path = plan_path(floor.without(*moving), floor.footprint(start, *moving), start, goal)
        target = path.ahead_of(me.pose_of("table"), 0.4)
        ```
    """
    margin_m = number("margin_m", margin_m, 0.01, 2)
    ends = np.array([start, goal], float)
    if not np.all(np.abs(ends[:, :2]) < _FARTHEST_M) or not np.isfinite(ends).all():
        raise InputError(
            f"A path must stay within {_FARTHEST_M:g} m of the room's middle. "
            f"It cannot lead from {start} to {goal}."
        )
    discs = np.array(footprint.discs, float, order="C")
    lever_m = footprint.lever_m
    limit_m = discs[:, 2].max() + margin_m + 2 * search.LATTICE_M

    # The field has room to pass outside everything, for a scene without walls.
    corners = np.vstack([ends[:, :2], *(floor.bounds(_ROOM_FRAME) if len(floor.shapes) else ())])
    corners = corners.clip(-_FARTHEST_M, _FARTHEST_M)
    border_m = lever_m + 2 * limit_m
    origin = np.floor((corners.min(axis=0) - border_m) / search.LATTICE_M) * search.LATTICE_M
    columns, rows = ((corners.max(axis=0) + border_m - origin) / search.CELL_M).astype(int)
    rectangles = floor.shapes[:, :BOTTOM].copy()
    rectangles[:, [X, Y]] -= origin
    field = search.distance_field(rectangles, columns, rows, limit_m)

    first, last = (tuple(end) for end in (ends - (*origin, 0)).tolist())
    start_gap_m = search.gap_at(field, discs, first)
    goal_gap_m = search.gap_at(field, discs, last)
    if goal_gap_m < -MOST_OVERLAP_M:
        return None
    problem = search.Problem(
        field, discs, lever_m, bool(footprint.rolls), margin_m, first, last, start_gap_m, goal_gap_m
    )
    poses = search.search(problem, _HEADINGS if lever_m or footprint.rolls else 1)
    if not len(poses):
        return None
    return FloorPath(search.shortened(problem, poses) + (*origin, 0), lever_m)
