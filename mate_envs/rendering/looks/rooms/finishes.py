"""What covers the shell: skirting, cornices and dados, lamps on the ceiling, rugs and lines."""

import math
from itertools import product

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import GLOW, GREY, WHITE, YELLOW
from mate_envs.rendering.looks.furniture.parts import around, inset, middle, shaded, split
from mate_envs.rendering.looks.rooms.extent import RoomExtent, Wall

#: The height of rugs and lines. The top of a goal mark's tape is at 1 mm.
FLOOR_COVER_M = 0.0003

_LAMP_SPACING_M = 2.8
_MOST_LAMPS = 5  # along each axis
_LAMP_BOWL = ((0, 0), (0.36, 0.3), (0.5, 1))
_LINE_M = 0.07


def trim(kit: Kit, extent: RoomExtent, wall: Wall, is_homely: bool, has_dado: bool) -> None:
    """Add the boards that run along a `wall`, in the room's frame."""
    along = kit.at(*wall.origin, yaw=wall.yaw)
    y = around(*extent.span(wall))
    along.box((0, 0.014), y, (0, 0.1), WHITE if is_homely else GREY)
    if is_homely:
        along.box((0, 0.04), y, (extent.height_m - 0.08, extent.height_m - 0.002), WHITE)
    if has_dado:
        along.panel(0.001, y, (0.1, 0.95), shaded(kit.palette.front, 1.05))
        along.box((0, 0.014), y, (0.95, 1.02), WHITE)


def ceiling_lamps(kit: Kit, extent: RoomExtent, is_homely: bool) -> None:
    """Add a grid of flat lamps."""
    room = extent.room
    top = extent.height_m - 0.002
    rows = [
        split(around(0, size), min(math.ceil(size / _LAMP_SPACING_M), _MOST_LAMPS))
        for size in (room.length_m, room.width_m)
    ]
    for cell_x, cell_y in product(*rows):
        lamp = kit.at(middle(cell_x), middle(cell_y))
        if is_homely:
            lamp.lathe(_LAMP_BOWL, (0.4, 0.09), (0, 0, top - 0.09), GLOW, 10)
        else:
            lamp.box(around(0, 1.2), around(0, 0.28), (top - 0.04, top), GLOW)


def rug(kit: Kit, extent: RoomExtent) -> None:
    """Add a rug near the middle of the room, in warm or grey tones, unlike a goal mark."""
    room = extent.room
    length = min(kit.uniform(3.0, 4.2), 0.7 * room.length_m)
    width = min(kit.uniform(2.2, 2.9), 0.7 * room.width_m)
    colour = kit.colour(hue=(-0.02, 0.12), saturation=(0.05, 0.5), value=(0.45, 0.85))
    x = around(kit.uniform(-0.1, 0.1) * length, length)
    y = around(kit.uniform(0, 0.2) * width, width)
    kit.sheet(x, y, FLOOR_COVER_M, surfaces.rug(kit, colour))


def safety_line(kit: Kit, extent: RoomExtent) -> None:
    """Add a yellow line just inside the walls that collide."""
    x = around(0, extent.room.length_m - _LINE_M)
    y = around(0, extent.room.width_m - _LINE_M)
    for end in x:
        kit.sheet(around(end, _LINE_M), inset(y, _LINE_M / 2), FLOOR_COVER_M, YELLOW)
    for end in y:
        kit.sheet(inset(x, -_LINE_M / 2), around(end, _LINE_M), FLOOR_COVER_M, YELLOW)
