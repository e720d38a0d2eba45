"""The size of the room that is rendered.

It is larger than the room that collides, and the furniture stands in the margin between the two.
"""

from typing import NamedTuple

import numpy as np

from mate_envs.base.errors import InputError
from mate_envs.base.pose import Pose
from mate_envs.rendering.looks.furniture.parts import CEILING_M
from mate_envs.rendering.looks.look import Look
from mate_envs.scene.room import Room
from mate_envs.sim.task import Task

PLAIN_HEIGHT_M = 2.7
_FURNITURE_CLEARANCE_M = 0.02


class Margins(NamedTuple):
    """How far the rendered walls stand behind those that collide, in metres.

    Attributes:
        back: At +y. The `scene` camera faces this wall.
        sides: At -x and +x.
        front: At -y.
    """

    back: float
    sides: float
    front: float


_MARGINS = {
    "kitchen": Margins(0.72, 0.72, 0.72),
    "living_room": Margins(1.6, 0.9, 0.9),
    "office": Margins(1.3, 0.7, 0.7),
    "ward": Margins(2.2, 0.65, 0.65),
    "workshop": Margins(0.85, 0.85, 0.7),
    "lab": Margins(0.95, 0.8, 0.7),
    "bedroom": Margins(2.2, 0.7, 0.7),
    "cafe": Margins(1.7, 0.9, 0.9),
    "storeroom": Margins(1.05, 1.05, 0.7),
}


class Wall(NamedTuple):
    """One of the four rendered walls. In its frame, x points into the room and y runs along it.

    Attributes:
        side: `"back"` (at +y), `"front"`, `"left"` (at -x) or `"right"`.
        origin: Where the middle of its furnished stretch meets the floor.
        yaw: The direction of its x axis, in radians.
        length_m: The length that furniture may take. The corners belong to the back and the front.
        depth_m: How deep that furniture may be.
        stretch: Which part of the wall this is, if a task's `Doorway` or `Partition` divides it.
    """

    side: str
    origin: tuple[float, float, float]
    yaw: float
    length_m: float
    depth_m: float
    stretch: int = 0

    @property
    def pose(self) -> Pose:
        """Its frame, as a pose on the floor."""
        return Pose(*self.origin[:2], self.yaw)


class RoomExtent(NamedTuple):
    """The room that is rendered.

    Attributes:
        room: The task's room, which collides.
        margins: How much larger the rendered room is.
        height_m: The height of its ceiling.
    """

    room: Room
    margins: Margins
    height_m: float

    @property
    def centre(self) -> tuple[float, float]:
        """The x and y of the middle of its floor."""
        return 0.0, (self.margins.back - self.margins.front) / 2

    @property
    def half_size_m(self) -> tuple[float, float]:
        """The distances from `centre` to the walls, along x and y."""
        half_length = self.room.length_m / 2 + self.margins.sides
        half_width = (self.room.width_m + self.margins.back + self.margins.front) / 2
        return half_length, half_width

    @property
    def walls(self) -> list[Wall]:
        """Its four walls."""
        x, y = self.half_size_m
        middle = self.centre[1]
        return [
            Wall("back", (0, middle + y, 0), -np.pi / 2, 2 * x, self.margins.back),
            Wall("left", (-x, 0, 0), 0, self.room.width_m, self.margins.sides),
            Wall("right", (x, 0, 0), np.pi, self.room.width_m, self.margins.sides),
            Wall("front", (0, middle - y, 0), np.pi / 2, 2 * x, self.margins.front),
        ]

    def span(self, wall: Wall) -> tuple[float, float]:
        """Returns the y of the middle of a `wall` in its frame, and its length between corners."""
        if wall.side in ("back", "front"):
            return 0.0, wall.length_m
        middle = self.centre[1] if wall.side == "left" else -self.centre[1]
        return middle, 2 * self.half_size_m[1]


def standard_room(task: Task) -> Room | None:
    """Returns the `Room` of the `task`, or None if the task builds its room in its own way."""
    rooms = [prop for prop in task.props if isinstance(prop, Room)]
    return rooms[0] if rooms and type(rooms[0]).build is Room.build else None


def room_extent(look: Look) -> RoomExtent:
    """Returns the size of the room that the `look` shows.

    Raises:
        InputError: If the task has no `standard_room`.
    """
    room = standard_room(look.task)
    if room is None:
        raise InputError(
            f"The look {look.config.base!r} replaces a task's Room(), but this task builds its "
            "room in its own way, so the look cannot know where the walls are. Give the task a "
            'Room() and make its other fixtures props of their own, or use look="plain".'
        )
    furniture = look.config.furniture
    if furniture and look.config.has_large_furniture:
        margin_m = furniture.depth_m + _FURNITURE_CLEARANCE_M
        height_m = PLAIN_HEIGHT_M if look.has_plain_room else CEILING_M
        return RoomExtent(room, Margins(margin_m, margin_m, margin_m), height_m)
    if look.has_plain_room:
        return RoomExtent(room, Margins(0, 0, 0), PLAIN_HEIGHT_M)
    return RoomExtent(room, _MARGINS[look.room], CEILING_M)
