"""The wall of a task's `Doorway`, which divides a room in two."""

import math

from mate_envs.base.pose import Pose
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import WHITE
from mate_envs.rendering.looks.furniture.parts import CEILING_M, around
from mate_envs.rendering.looks.rooms.extent import PLAIN_HEIGHT_M, Wall
from mate_envs.rendering.looks.sampler import Range
from mate_envs.scene.doors import Doorway
from mate_envs.scene.room import Room

_THICKNESS_M = 0.1
_BESIDE_DOOR_M = (0.35, 2.0)
#: Robots can reach this wall, so only what is as flat as a picture hangs on it.
_FLAT_M = 0.045


def crossing(wall: Wall, doorway: Doorway) -> Range | None:
    """Returns the span of y along a `wall` in which a `doorway` leaves no space for furniture."""
    middle = doorway.pose.moved(_THICKNESS_M / 2)
    x, y, _ = wall.pose.error_to(middle)
    turn = middle.yaw - wall.yaw
    reach_m = (doorway.wall_m + doorway.opening_m) / 2
    if x - reach_m * abs(math.sin(turn)) >= wall.depth_m:
        return None
    # The doorway's wall may be oblique, so it passes the furniture's back and front at different y.
    ends = [y + (x - depth_m) / math.tan(turn) for depth_m in (0, wall.depth_m)]
    clearance_m = _THICKNESS_M / abs(math.sin(turn))
    return min(ends) - clearance_m, max(ends) + clearance_m


def faces(doorway: Doorway, room: Room) -> list[Wall]:
    """Returns the stretches beside the door, on its -x side, as far as they are in the `room`."""
    near_m, far_m = _BESIDE_DOOR_M
    far_m = min(far_m, doorway.wall_m / 2)
    facing = Pose(doorway.pose.x, doorway.pose.y, doorway.pose.yaw + math.pi)
    walls = []
    for number, side in enumerate((-1, 1)):
        end = facing.moved(0, side * (doorway.opening_m / 2 + far_m))
        middle = facing.moved(0, side * (doorway.opening_m + near_m + far_m) / 2)
        if abs(end.x) <= room.length_m / 2 and abs(end.y) <= room.width_m / 2:
            origin = (middle.x, middle.y, 0)
            walls.append(Wall(doorway.name, origin, facing.yaw, far_m - near_m, _FLAT_M, number))
    return walls


def beam(kit: Kit, doorway: Doorway) -> None:
    """Add a beam that closes the gap between the wall of a `doorway` and the higher ceiling."""
    x, y, yaw = doorway.pose
    along = around(0, doorway.wall_m + doorway.opening_m)
    across = (-0.02, _THICKNESS_M + 0.02)
    kit.at(x, y, yaw=yaw).box(across, along, (PLAIN_HEIGHT_M, CEILING_M), WHITE)
