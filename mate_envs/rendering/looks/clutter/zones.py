"""Where the task needs a table's top: for its objects, its marks and the robots' hands."""

from collections.abc import Iterator
from itertools import product

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.clutter.placement import Zone
from mate_envs.rendering.looks.modelling.measures import corners_of, rotation
from mate_envs.scene.props import Table
from mate_envs.scene.room import Room
from mate_envs.sim.task import Start, Task
from mate_envs.tasks.starts import on_table

#: The experts' hands and forearms stay this high above a table.
HAND_CLEARANCE_M = 0.028
#: What the hands sweep, from the point that they reach for: the lowest and the highest (x, y),
#: for a robot that faces +x. These were measured in expert episodes.
_SWEPT_BY_HANDS = np.array(
    [
        [(-1, -0.19), (0.03, 0.0)],  # the right forearm
        [(-1, -0.11), (0.085, 0.07)],  # the right hand
        [(-1, 0.0), (-0.045, 0.42)],  # the idle left hand
    ]
)
#: `placed` accepts an object within 0.06 m of a mark's centre, and the object has a radius.
_AROUND_MARK_M = 0.06
_OBJECT_RADIUS_M = 0.04
_ON_TOP_M = 0.02
_TALLEST_CLUTTER_M = 0.3


def _origins(start: Start, table: Table) -> tuple[Array, Array]:
    """The lowest and highest (x, y) that a start can give, in the table's frame."""
    poses = [start.origin.moved(x, y) for x, y in product(start.x, start.y)]
    corners = np.array([table.pose.error_to(pose)[:2] for pose in poses])
    return corners.min(axis=0), corners.max(axis=0)


def _reach(body: mujoco.MjsBody, spec: mujoco.MjSpec, start: Start, table: Table) -> Array:
    """How far a prop extends from its origin along the table's x and y, at any start."""
    corners = corners_of(body, spec)[..., :2].reshape(-1, 2)
    headings = start.origin.yaw - table.pose.yaw + np.radians(np.linspace(*start.yaw_deg, 25))
    cos, sin = np.cos(headings), np.sin(headings)
    along_x = np.abs(corners @ [cos, -sin]).max(initial=0)
    along_y = np.abs(corners @ [sin, cos]).max(initial=0)
    return np.array([along_x, along_y])


def _hand_zones(low: Array, high: Array, sides: set[int]) -> Iterator[Zone]:
    """Where hands go that reach for any point from `low` to `high`."""
    for side, swept in product(sorted(sides), _SWEPT_BY_HANDS):
        offsets = side * swept
        yield Zone.between(low + offsets.min(axis=0), high + offsets.max(axis=0), HAND_CLEARANCE_M)


def _headings(task: Task, table: Table) -> set[int]:
    """1 for robots that face the table's +x, and -1 if one starts beyond it and may face -x."""
    robots = [_origins(task.starts[agent], table) for agent in task.agents]
    is_beyond = any(low[0] + high[0] > table.depth_m for low, high in robots)
    return {1, -1} if is_beyond else {1}


def _fixed_zones(body: mujoco.MjsBody, spec: mujoco.MjSpec, table: Table) -> Iterator[Zone]:
    """Where a prop that has no start stands on the table, or hangs over it."""
    in_room = corners_of(body, spec) @ rotation(body.quat).T + body.pos
    table_body = spec.body(table.name)
    for corners in (in_room - table_body.pos) @ rotation(table_body.quat):
        low, high = corners.min(axis=0), corners.max(axis=0)
        if high[2] > 0 and low[2] < _TALLEST_CLUTTER_M:
            yield Zone.between(low[:2], high[:2])


def needed_zones(spec: mujoco.MjSpec, task: Task, table: Table) -> list[Zone]:
    """Find where clutter would be in a task's way. It is the same for every start of the task.

    Args:
        spec: The episode's scene, which has the props' sizes.
        task: The episode's task.
        table: One of its tables.

    Returns:
        Zones in the table's frame.
    """
    half_size = np.array([table.depth_m, table.width_m]) / 2
    zones: list[Zone] = []
    worked_at: list[tuple[Array, Array]] = []
    for prop in task.props:
        body = spec.body(prop.name)
        if body is None or isinstance(prop, Room | Table):
            continue
        start = task.starts.get(prop.name)
        if start is None:
            zones += _fixed_zones(body, spec, table)
        elif -_ON_TOP_M < start.z - table.height_m < _TALLEST_CLUTTER_M:
            low, high = _origins(start, table)
            reach = _reach(body, spec, start, table)
            if body.mocap:
                reach = np.maximum(reach + 0.01, _AROUND_MARK_M + _OBJECT_RADIUS_M)
            zones.append(Zone.between(low - reach, high + reach))
            if (low < half_size).all() and (high > -half_size).all():
                worked_at.append((low, high))
    if not worked_at:  # the task may still put something there
        low, high = _origins(on_table(table.pose, table.height_m), table)
        zones.append(Zone.between(low - _OBJECT_RADIUS_M, high + _OBJECT_RADIUS_M))
        worked_at.append((low, high))
    headings = _headings(task, table)
    for low, high in worked_at:
        zones += _hand_zones(low, high, headings)
    return zones
