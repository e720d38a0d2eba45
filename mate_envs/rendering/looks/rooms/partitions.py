"""The walls that divide a room: those of a task's `Doorway` and `Partition`."""

import math

import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix
from mate_envs.base.pose import Pose
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import WHITE
from mate_envs.rendering.looks.furniture.parts import CEILING_M, around
from mate_envs.rendering.looks.rooms.extent import PLAIN_HEIGHT_M, Wall
from mate_envs.rendering.looks.sampler import Range
from mate_envs.scene.doors import Doorway, Partition
from mate_envs.scene.room import Room
from mate_envs.sim.task import Task

Divider = Doorway | Partition

_THICKNESS_M = 0.1
_BESIDE_DOOR_M = (0.35, 2.0)
#: Robots can reach this wall, so only what is as flat as a picture hangs on it.
_FLAT_M = 0.045


def dividers(task: Task) -> list[Divider]:
    """Returns the walls that stand inside the room of the `task`."""
    return [prop for prop in task.props if isinstance(prop, Divider)]


def _opening_m(divider: Divider) -> float:
    return divider.opening_m if isinstance(divider, Doorway) else 0.0


def crossing(wall: Wall, divider: Divider) -> Range | None:
    """Returns the span of y along a `wall` in which a `divider` leaves no space for furniture."""
    middle = divider.pose.moved(_THICKNESS_M / 2)
    x, y, _ = wall.pose.error_to(middle)
    turn = middle.yaw - wall.yaw
    reach_m = (divider.wall_m + _opening_m(divider)) / 2
    if x - reach_m * abs(math.sin(turn)) >= wall.depth_m:
        return None
    # The divider may be oblique, so it passes the furniture's back and front at different y.
    ends = [y + (x - depth_m) / math.tan(turn) for depth_m in (0, wall.depth_m)]
    clearance_m = _THICKNESS_M / abs(math.sin(turn))
    return min(ends) - clearance_m, max(ends) + clearance_m


def faces(divider: Divider, room: Room) -> list[Wall]:
    """Returns the stretches beside the middle of a `divider`, on its -x side and in the `room`."""
    near_m, far_m = _BESIDE_DOOR_M
    far_m = min(far_m, divider.wall_m / 2)
    facing = Pose(divider.pose.x, divider.pose.y, divider.pose.yaw + math.pi)
    walls = []
    for number, side in enumerate((-1, 1)):
        end = facing.moved(0, side * (_opening_m(divider) / 2 + far_m))
        middle = facing.moved(0, side * (_opening_m(divider) + near_m + far_m) / 2)
        if abs(end.x) <= room.length_m / 2 and abs(end.y) <= room.width_m / 2:
            origin = (middle.x, middle.y, 0)
            walls.append(Wall(divider.name, origin, facing.yaw, far_m - near_m, _FLAT_M, number))
    return walls


def beam(kit: Kit, divider: Divider) -> None:
    """Add a beam that closes the gap between a `divider` and the higher ceiling."""
    x, y, yaw = divider.pose
    along = around(0, divider.wall_m + _opening_m(divider))
    across = (-0.02, _THICKNESS_M + 0.02)
    kit.at(x, y, yaw=yaw).box(across, along, (PLAIN_HEIGHT_M, CEILING_M), WHITE)


def on_dividers(task: Task, triangles: Array) -> Array:
    """Returns which `triangles`, of shape (n, 3, 3), are part of a `task`'s wall or hang on it."""
    found = np.zeros(len(triangles), bool)
    for divider in dividers(task):
        x, y, yaw = divider.pose.moved(_THICKNESS_M / 2)
        local = (triangles - (x, y, 0)) @ yaw_matrix(yaw)
        half_size = (_THICKNESS_M / 2 + _FLAT_M, (divider.wall_m + _opening_m(divider)) / 2)
        found |= (np.abs(local[..., :2]) < np.add(half_size, 0.01)).all(axis=(1, 2))
    return found
