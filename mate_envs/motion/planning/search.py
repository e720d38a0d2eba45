"""The compiled loops of the planner: a distance field, A* over (x, y, yaw), and shortcuts.

They are in one file, because Numba compiles a function again only when its own file changes.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled

#: The spacing of the distance field, and that of the poses which are searched.
CELL_M = 0.05
LATTICE_M = 0.1

#: (x, y, yaw)
_Pose = tuple[float, float, float]

#: A move's steps in x, y and heading.
_MOVES = np.array(
    [(x, y, 0) for x in range(-2, 3) for y in range(-2, 3) if math.gcd(x, y) == 1]
    + [(0, 0, 1), (0, 0, -1)]
)
_SAMPLE_M = 0.03
#: A metre without any room to spare costs this many metres more.
_CROWDING_COST = 8.0
#: An overlap at the start or the goal must shrink by this much per metre from there.
_RECOVERY = 0.15
_END_SLACK_M = 0.01
#: How far the heading of something that rolls may differ from its direction of travel.
_SLIP_RAD = 0.1
_GREED = 1.2  # the weight of A*'s heuristic


class Problem(NamedTuple):
    """What to plan. Positions are relative to the first cell of the field.

    Attributes:
        field: The distance to the nearest thing, at each cell.
        discs: The footprint.
        lever_m: How far the outermost disc moves in a turn of 1 rad.
        rolls: Whether it moves only along its heading.
        margin_m: The clearance beyond which more is no better.
        start: The first pose.
        goal: The last pose.
        start_gap_m: The clearance at the start.
        goal_gap_m: The clearance at the goal.
    """

    field: Array
    discs: Array
    lever_m: float
    rolls: bool
    margin_m: float
    start: _Pose
    goal: _Pose
    start_gap_m: float
    goal_gap_m: float


@compiled
def distance_field(rectangles: Array, columns: int, rows: int, limit_m: float) -> Array:
    """Measure from each cell to the nearest rectangle, as `FloorMap.distances` does.

    Args:
        rectangles: The first six columns of `FloorMap.shapes`, relative to the first cell.
        columns: The number of cells along x.
        rows: The number along y.
        limit_m: Longer distances are given as this.

    Returns:
        Metres, of shape (columns, rows).
    """
    field = np.full((columns, rows), limit_m)
    for x, y, yaw, half_length, half_width, rounding in rectangles:
        cos = math.cos(yaw)
        sin = math.sin(yaw)
        reach_x = abs(cos) * half_length + abs(sin) * half_width + rounding + limit_m
        reach_y = abs(sin) * half_length + abs(cos) * half_width + rounding + limit_m
        for column in _cells(x, reach_x, columns):
            for row in _cells(y, reach_y, rows):
                dx = column * CELL_M - x
                dy = row * CELL_M - y
                along = abs(cos * dx + sin * dy) - half_length
                across = abs(cos * dy - sin * dx) - half_width
                outside = math.sqrt(max(along, 0.0) ** 2 + max(across, 0.0) ** 2)
                inside = min(max(along, across), 0.0)
                field[column, row] = min(field[column, row], outside + inside - rounding)
    return field


@compiled
def _cells(centre: float, reach: float, count: int) -> range:
    first = int((centre - reach) / CELL_M)
    last = int((centre + reach) / CELL_M)
    return range(max(0, first), min(count, last + 1))


@compiled
def gap_at(field: Array, discs: Array, pose: _Pose) -> float:
    """Returns the clearance of the `discs` at `pose` in the `field`, or -inf outside it."""
    cos = math.cos(pose[2])
    sin = math.sin(pose[2])
    gap = math.inf
    for disc in range(len(discs)):
        x = (pose[0] + cos * discs[disc, 0] - sin * discs[disc, 1]) / CELL_M
        y = (pose[1] + sin * discs[disc, 0] + cos * discs[disc, 1]) / CELL_M
        if not (0 <= x < field.shape[0] - 1 and 0 <= y < field.shape[1] - 1):
            return -math.inf
        i = int(x)
        j = int(y)
        near = field[i, j] + (x - i) * (field[i + 1, j] - field[i, j])
        far = field[i, j + 1] + (x - i) * (field[i + 1, j + 1] - field[i, j + 1])
        gap = min(gap, near + (y - j) * (far - near) - discs[disc, 2])
    return gap


@compiled
def _turn(start: float, end: float) -> float:
    return end - start - math.tau * math.floor((end - start) / math.tau + 0.5)


@compiled
def _travel_m(lever_m: float, start: _Pose, end: _Pose) -> float:
    """No disc moves further than this."""
    shift_m = math.sqrt((end[0] - start[0]) ** 2 + (end[1] - start[1]) ** 2)
    return shift_m + lever_m * abs(_turn(start[2], end[2]))


@compiled
def _cost_per_m(problem: Problem, pose: _Pose, gap_m: float) -> float:
    """It is infinite where the footprint may not be."""
    if gap_m < 0:
        from_start_m = _travel_m(problem.lever_m, problem.start, pose)
        from_goal_m = _travel_m(problem.lever_m, problem.goal, pose)
        least_m = min(
            problem.start_gap_m + _RECOVERY * from_start_m,
            problem.goal_gap_m + _RECOVERY * from_goal_m,
        )
        if gap_m < least_m - _END_SLACK_M:
            return math.inf
    return 1 + _CROWDING_COST * max(0.0, 1 - gap_m / problem.margin_m) ** 2


@compiled
def _slips(start: _Pose, end: _Pose) -> bool:
    """Whether wheels would have to slide or reverse."""
    if start[0] == end[0] and start[1] == end[1]:
        return False
    bearing = math.atan2(end[1] - start[1], end[0] - start[0])
    return max(abs(_turn(start[2], bearing)), abs(_turn(end[2], bearing))) > _SLIP_RAD


@compiled
def _line_cost(problem: Problem, start: _Pose, end: _Pose) -> float:
    """The cost of moving and turning evenly from one pose to another."""
    turn = _turn(start[2], end[2])
    dx = end[0] - start[0]
    dy = end[1] - start[1]
    samples = 1 + int(_travel_m(problem.lever_m, start, end) / _SAMPLE_M)
    total = 0.0
    for sample in range(samples):
        share = (sample + 0.5) / samples
        pose = (start[0] + share * dx, start[1] + share * dy, start[2] + share * turn)
        total += _cost_per_m(problem, pose, gap_at(problem.field, problem.discs, pose))
        if total == math.inf:
            return total
    return total / samples * math.sqrt(dx**2 + dy**2 + (problem.lever_m * turn) ** 2)


@compiled
def _pose_of(node: int, rows: int, headings: int) -> _Pose:
    place, heading = divmod(node, headings)
    return (place // rows * LATTICE_M, place % rows * LATTICE_M, heading * math.tau / headings)


@compiled
def _nodes_near(pose: _Pose, columns: int, rows: int, headings: int) -> list[int]:
    first_column = int(pose[0] / LATTICE_M) - 1
    first_row = int(pose[1] / LATTICE_M) - 1
    first_heading = math.floor(pose[2] / math.tau * headings)
    nodes = []
    for column in range(max(0, first_column), min(columns, first_column + 4)):
        for row in range(max(0, first_row), min(rows, first_row + 4)):
            for turn in range(min(2, headings)):
                nodes.append((column * rows + row) * headings + (first_heading + turn) % headings)
    return nodes


@compiled
def _link_cost(problem: Problem, start: _Pose, end: _Pose) -> float:
    """Between the lattice and an end of the path. Wheels may slip there, by half a step."""
    if problem.rolls:
        cos = math.cos(start[2])
        sin = math.sin(start[2])
        forward_m = cos * (end[0] - start[0]) + sin * (end[1] - start[1])
        left_m = cos * (end[1] - start[1]) - sin * (end[0] - start[0])
        if max(-forward_m, abs(left_m)) > 0.55 * LATTICE_M:
            return math.inf
    return _line_cost(problem, start, end)


@compiled
def search(problem: Problem, headings: int) -> Array:
    """Find a cheap path by A*.

    Args:
        problem: What to plan.
        headings: Into how many steps a full turn is divided.

    Returns:
        Poses from the start to the goal, or none if there is no way.
    """
    columns = int(problem.field.shape[0] * CELL_M / LATTICE_M)
    rows = int(problem.field.shape[1] * CELL_M / LATTICE_M)
    goal_node = columns * rows * headings
    costs = np.full(goal_node + 1, np.inf, np.float32)
    gaps = np.full(goal_node, np.nan, np.float32)
    parents = np.full(goal_node + 1, -1, np.int32)
    is_done = np.zeros(goal_node + 1, np.bool_)
    is_last = np.zeros(goal_node, np.bool_)
    for node in _nodes_near(problem.goal, columns, rows, headings):
        is_last[node] = True

    queue = [(math.inf, goal_node)]
    for node in _nodes_near(problem.start, columns, rows, headings):
        pose = _pose_of(node, rows, headings)
        cost = _link_cost(problem, problem.start, pose)
        if cost < math.inf:
            costs[node] = cost
            gaps[node] = gap_at(problem.field, problem.discs, pose)
            estimate = cost + _GREED * _travel_m(problem.lever_m, pose, problem.goal)
            heapq.heappush(queue, (estimate, node))

    while True:
        _, node = heapq.heappop(queue)
        if node == goal_node:
            return _traced(problem, parents, rows, headings)
        if is_done[node]:
            continue
        is_done[node] = True
        pose = _pose_of(node, rows, headings)
        if is_last[node]:
            cost = costs[node] + _link_cost(problem, pose, problem.goal)
            if cost < costs[goal_node]:
                costs[goal_node] = cost
                parents[goal_node] = node
                heapq.heappush(queue, (cost, goal_node))
        place, heading = divmod(node, headings)
        for move in range(len(_MOVES)):
            column = place // rows + _MOVES[move, 0]
            row = place % rows + _MOVES[move, 1]
            new_heading = (heading + _MOVES[move, 2]) % headings
            other = (column * rows + row) * headings + new_heading
            if not (0 <= column < columns and 0 <= row < rows) or is_done[other]:
                continue
            end = (column * LATTICE_M, row * LATTICE_M, new_heading * math.tau / headings)
            travel_m = _travel_m(problem.lever_m, pose, end)
            if costs[node] + travel_m >= costs[other] or (problem.rolls and _slips(pose, end)):
                continue
            if math.isnan(gaps[other]):
                gaps[other] = gap_at(problem.field, problem.discs, end)
            cost = costs[node] + travel_m * _cost_per_m(problem, end, float(gaps[other]))
            if cost >= costs[other]:
                continue
            may_touch = gaps[node] + gaps[other] < travel_m
            if may_touch and _line_cost(problem, pose, end) == math.inf:
                continue
            costs[other] = cost
            parents[other] = node
            estimate = cost + _GREED * _travel_m(problem.lever_m, end, problem.goal)
            heapq.heappush(queue, (estimate, other))


@compiled
def _traced(problem: Problem, parents: Array, rows: int, headings: int) -> Array:
    """The poses that lead to the goal, which is the last node."""
    node = parents[-1]
    if node < 0:
        return np.empty((0, 3))
    poses = [problem.goal]
    while node >= 0:
        poses.append(_pose_of(node, rows, headings))
        node = parents[node]
    poses.append(problem.start)
    return np.array(poses[::-1])


@compiled
def shortened(problem: Problem, poses: Array) -> Array:
    """Returns those of the `poses` that remain when lines replace all stretches that cost more."""
    points = [(pose[0], pose[1], pose[2]) for pose in poses]
    along = np.zeros(len(points))
    for i in range(1, len(points)):
        along[i] = along[i - 1] + _line_cost(problem, points[i - 1], points[i])
    kept = [points[0]]
    first = 0
    while first < len(points) - 1:
        last = len(points) - 1
        while last > first + 1:
            can_roll = not (problem.rolls and _slips(points[first], points[last]))
            limit = along[last] - along[first] + _SAMPLE_M
            if can_roll and _line_cost(problem, points[first], points[last]) < limit:
                break
            last -= 1 + (last - first) // 8
        kept.append(points[last])
        first = last
    return np.array(kept)
