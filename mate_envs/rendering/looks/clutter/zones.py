"""Where the task needs a table's top: for its objects, its marks and the robots' hands."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.clutter.placement import Zone
from mate_envs.rendering.looks.modelling.measures import corners_of, rotation
from mate_envs.scene.props import Spot, Table
from mate_envs.scene.room import Room
from mate_envs.sim.start import Extent, extent_of
from mate_envs.sim.task import Task
from mate_envs.tasks.starts import on_table

#: The experts' hands stay this high above a table, unless they hold a short object.
HAND_CLEARANCE_M = 0.028
_BELOW_GRIP_M = 0.044  # a hand's lower edge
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
_WITH_OUTLINE = 1.15
_ON_TOP_M = 0.02
_TALLEST_CLUTTER_M = 0.3


class _Range(NamedTuple):
    """Where a prop's origin may start, and how far the prop reaches from there, as (x, y)."""

    low: Array
    high: Array
    reach: Array
    is_mark: bool

    def meets(self, half_size: Array) -> bool:
        """Whether the origin may start over a table's top of that `half_size`."""
        return bool((self.low < half_size).all() and (self.high > -half_size).all())


def _origins(start: Extent, table: Table) -> tuple[Array, Array]:
    """The lowest and highest (x, y) that a start can give, in the table's frame."""
    poses = [start.origin.moved(x, y) for x, y in product(start.x, start.y)]
    corners = np.array([table.pose.error_to(pose)[:2] for pose in poses])
    return corners.min(axis=0), corners.max(axis=0)


def _reach(body: mujoco.MjsBody, spec: mujoco.MjSpec, start: Extent, table: Table) -> Array:
    """How far a prop extends from its origin along the table's x and y, at any start."""
    corners = corners_of(body, spec)[..., :2].reshape(-1, 2)
    headings = start.origin.yaw - table.pose.yaw + np.radians(np.linspace(*start.yaw_deg, 25))
    cos, sin = np.cos(headings), np.sin(headings)
    along_x = np.abs(corners @ [cos, -sin]).max(initial=0)
    along_y = np.abs(corners @ [sin, cos]).max(initial=0)
    return np.array([along_x, along_y])


def _hand_clearance(spec: mujoco.MjSpec, task: Task) -> float:
    """The height of the tallest thing that the hands pass over in this `task`, in metres."""
    sites = [spec.site(f"{prop}/{name}") for prop in task.starts for name in ("grip", "low")]
    grips = [site.pos[2] for site in sites if site is not None]
    return min([HAND_CLEARANCE_M, *(round(z - _BELOW_GRIP_M, 4) for z in grips)])


def _hand_zones(low: Array, high: Array, headings: set[int], clearance_m: float) -> Iterator[Zone]:
    """Where hands go that reach for any point from `low` to `high`."""
    for heading, swept in product(sorted(headings), _SWEPT_BY_HANDS):
        offsets = heading * swept
        yield Zone.between(low + offsets.min(axis=0), high + offsets.max(axis=0), clearance_m)


def _headings(task: Task, table: Table) -> set[int]:
    """1 for robots that face the table's +x, and -1 if one starts beyond it and may face -x."""
    robots = [_origins(extent_of(task.starts, agent), table) for agent in task.agents]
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


def needed_zones(
    spec: mujoco.MjSpec, task: Task, table: Table, with_hands: bool = True
) -> list[Zone]:
    """Find where clutter would be in a task's way. It is the same for every start of the task.

    Args:
        spec: The episode's scene, which has the props' sizes.
        task: The episode's task.
        table: One of its tables.
        with_hands: Whether the way of the hands counts, besides objects and marks.

    Returns:
        Zones in the table's frame.
    """
    zones: list[Zone] = []
    ranges: list[_Range] = []
    for prop in task.props:
        body = spec.body(prop.name)
        if body is None or isinstance(prop, Room | Table):
            continue
        start = extent_of(task.starts, prop.name) if prop.name in task.starts else None
        if start is None:
            zones += _fixed_zones(body, spec, table)
        elif -_ON_TOP_M < start.z - table.height_m < _TALLEST_CLUTTER_M:
            reach = _reach(body, spec, start, table)
            ranges.append(_Range(*_origins(start, table), reach, isinstance(prop, Spot)))

    radii = [each.reach.max() for each in ranges if not each.is_mark]
    object_radius = max([_OBJECT_RADIUS_M, *radii])
    half_size = np.array([table.depth_m, table.width_m]) / 2
    worked_at = [each for each in ranges if each.meets(half_size)]
    has_large_load = any(spec.site(f"{prop}/corner") is not None for prop in task.starts)
    if not worked_at and has_large_load:  # such as a `Crate`, which takes the whole top
        return [Zone.between(-half_size, half_size)]
    if not worked_at:  # the task may still put something there
        usual = {"thing": on_table(table.pose, table.height_m)}
        middle = _origins(extent_of(usual, "thing"), table)
        worked_at = [_Range(*middle, np.full(2, object_radius), is_mark=False)]
        ranges += worked_at
    for low, high, reach, is_mark in ranges:
        around_mark = np.maximum(_WITH_OUTLINE * reach, _AROUND_MARK_M + object_radius)
        margin = around_mark if is_mark else reach
        zones.append(Zone.between(low - margin, high + margin))
    if not with_hands:
        return zones
    headings = _headings(task, table)
    clearance_m = _hand_clearance(spec, task)
    for low, high, _, _ in worked_at:
        zones += _hand_zones(low, high, headings, clearance_m)
    return zones
