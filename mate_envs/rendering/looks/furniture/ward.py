"""A hospital ward's furniture."""

import math
from itertools import product

from mate_envs.rendering.looks.furniture import ornaments, prints
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import (
    BLACK,
    GLASS,
    GLOW,
    GREY,
    RED,
    STEEL,
    WHITE,
    YELLOW,
)
from mate_envs.rendering.looks.furniture.parts import (
    BOTTLE,
    CEILING_M,
    CONE,
    around,
    cupboard,
    drawers,
    framed,
    inset,
    legs,
    middle,
    pleats,
    split,
    star_base,
)


def _bed(kit: Kit) -> None:
    """With its head at the origin, and 2 m long."""
    y = around(0, 0.88)
    kit.box((0.25, 1.8), inset(y, 0.1), (0.14, 0.21), WHITE)
    for x, side in product((0.3, 1.75), inset(y, 0.08)):
        kit.at(x, side - 0.02, 0.07, math.pi / 2).wheel((0.14, 0.04), (0, 0, 0), GREY, 8)
    for x in (0.55, 1.5):
        kit.box(around(x, 0.14), around(0, 0.3), (0.21, 0.46), GREY)
    kit.box((0.05, 1.98), y, (0.46, 0.52), STEEL)
    kit.box((0.72, 1.95), y, (0.52, 0.66), WHITE, 0.04)
    kit.box((kit.uniform(0.85, 1.2), 1.93), inset(y, -0.02), (0.5, 0.69), kit.palette.cloth, 0.05)
    backrest = kit.at(0.8, 0, 0.52, pitch=kit.uniform(0.2, 0.7))
    backrest.box((-0.76, 0), y, (0, 0.14), WHITE, 0.04)
    backrest.box((-0.72, -0.36), around(0, 0.6), (0.13, 0.25), WHITE, 0.058)
    for x, top in ((0.0, 1.02), (1.97, 0.86)):
        kit.box((x, x + 0.05), y, (0.42, top), WHITE, 0.024)
        kit.panel(x + 0.052, inset(y, 0.1), (0.52, top - 0.09), kit.palette.front)
    for side in inset(y, -0.04):
        rail = [(0.55, 0.5), (0.55, 0.86), (1.4, 0.86), (1.4, 0.5)]
        kit.rod(0.028, [(x, side, z) for x, z in rail], STEEL)
        kit.rod(0.022, [(0.55, side, 0.74), (1.4, side, 0.74)], STEEL)


def _locker(kit: Kit) -> None:
    y = around(0, 0.44)
    legs(kit, (0.02, 0.42), inset(y, 0.02), 0.07, 0.04, GREY)
    cupboard(kit, 0.42, y, (0.07, 0.62), kit.palette.front)
    drawers(kit, 0.42, y, (0.62, 0.8), kit.palette.front, 1)
    kit.box((0, 0.46), inset(y, -0.01), (0.8, 0.825), WHITE)
    kit.lathe(CONE, (0.11, 0.19), (0.3, -0.1, 0.825), GLASS, 7)
    if kit.chance(0.5):
        ornaments.small_plant(kit.at(0.18, 0.08, 0.825))


def _drip_stand(kit: Kit) -> None:
    star_base(kit, 0.44, 1.9, STEEL)
    kit.box(around(0, 0.014), around(0, 0.3), (1.88, 1.895), STEEL)
    kit.box(around(0, 0.04), around(0.12, 0.11), (1.65, 1.86), GLASS)
    kit.rod(0.01, [(0, 0.12, 1.65), (0.02, 0.14, 1.3), (0.05, 0.04, 1.15)], GLASS)
    framed(kit.at(0.02), around(0, 0.16), (1.0, 1.18), GREY, WHITE, 0.03)


def bed_bay(kit: Kit) -> None:
    """A bed below its supply panel, with a locker, a monitor, a drip and a curtain."""
    side = kit.choice([-1, 1])
    _bed(kit.at(0.1))
    _locker(kit.at(0.03, 0.76 * side))
    if kit.chance(0.8):
        _drip_stand(kit.at(0.42, -0.74 * side))
    kit.box((0, 0.07), around(0, 1.9), (1.3, 1.5), WHITE)
    kit.panel(0.071, around(0, 1.9), (1.33, 1.47), kit.palette.front)
    for outlet, colour in zip(
        split((-0.45, 0.45), 5), (WHITE, YELLOW, WHITE, BLACK, RED), strict=True
    ):
        kit.panel(0.073, around(middle(outlet), 0.07), around(1.4, 0.07), colour)
    kit.box((0, 0.11), around(0, 0.7), (1.76, 1.82), WHITE)
    kit.box((0, 0.09), around(0, 0.66), (1.73, 1.76), GLOW)
    kit.box((0, 0.2), around(0.72 * side, 0.05), (1.62, 1.67), GREY)
    monitor = kit.at(0.2, 0.72 * side, 1.53, -0.25 * side)
    framed(monitor, around(0, 0.4), (0, 0.32), kit.palette.printed(prints.vital_signs), WHITE)
    # The curtain's track runs out from the wall, and turns along the foot of the bed.
    track = [(0.01, -1.06, 2.3), (1.9, -1.06, 2.3), (2.14, -0.82, 2.3), (2.14, 1.0, 2.3)]
    kit.rod(0.03, track, STEEL)
    for x, y, z in track[1::2]:
        kit.rod(0.016, [(x, y, z), (x, y, CEILING_M)], STEEL)
    gathered = (0.04, kit.uniform(0.6, 1.1))
    pleats(kit.at(y=-1.06, yaw=-math.pi / 2), 0, gathered, (0.3, 2.28), kit.palette.curtain)


def waiting_chairs(kit: Kit) -> None:
    """Two or three seats on one beam."""
    count = kit.integer(2, 3)
    y = (0, 0.52 * count)
    colour = kit.palette.accents[0]
    kit.box((0.24, 0.3), inset(y, 0.05), (0.35, 0.41), GREY)
    for leg in inset(y, 0.2):
        kit.box((0.24, 0.3), around(leg, 0.04), (0.03, 0.35), STEEL)
        kit.box((0.04, 0.5), around(leg, 0.04), (0, 0.03), STEEL)
    for seat in split(y, count, 0.05):
        kit.box((0.09, 0.53), seat, (0.41, 0.46), colour, 0.024)
        kit.at(0.08, 0, 0.45, pitch=-0.15).box((0, 0.045), seat, (0.03, 0.42), colour, 0.022)


def _supplies(kit: Kit, y: float, z: float) -> None:
    kit.box((0.1, 0.23), (y - 0.25, y), (z, z + 0.09), kit.accent())
    kit.lathe(BOTTLE, (0.07, 0.18), (0.2, y + 0.08, z), WHITE, 6)
    kit.post((0.12, 0.15), (0.2, y + 0.2, z), YELLOW, 7)


def crash_cart(kit: Kit) -> None:
    """A trolley of drawers."""
    y = (0, 0.66)
    legs(kit, (0.03, 0.46), inset(y, 0.02), 0.11, 0.06, BLACK)
    kit.box((0, 0.53), inset(y, -0.02), (0.11, 0.16), GREY)
    drawers(kit, 0.48, y, (0.16, 0.92), kit.choice([RED, kit.accent()]), 5)
    kit.box((0, 0.53), inset(y, -0.02), (0.92, 0.96), WHITE)
    bar = [(0.08, 0.66), (0.08, 0.75), (0.42, 0.75), (0.42, 0.66)]
    kit.rod(0.025, [(x, side, 0.9) for x, side in bar], STEEL)
    _supplies(kit, 0.33, 0.96)


def medicine_cabinet(kit: Kit) -> None:
    """A counter with supplies, below a cabinet with a cross."""
    y = (0, kit.choice([0.9, 1.3]))
    kit.box((0, 0.45), y, (0, 0.1), GREY)
    cupboard(kit, 0.5, y, (0.1, 0.86), kit.palette.front)
    kit.box((0, 0.54), y, (0.86, 0.9), WHITE)
    _supplies(kit, middle(y), 0.9)
    cupboard(kit, 0.28, y, (1.4, 2.05), WHITE)
    _cross(kit.at(0.301, 0.22, 1.75), 0.2)


def washbasin(kit: Kit) -> None:
    """A basin with a mirror, soap and paper towels."""
    kit.box((0, 0.02), around(0, 0.9), (0, 1.25), kit.palette.tiles)
    kit.box((0.02, 0.22), around(0, 0.18), (0, 0.72), WHITE, 0.04)
    kit.box((0.02, 0.46), around(0, 0.56), (0.7, 0.86), WHITE, 0.05)
    kit.sheet((0.15, 0.4), around(0, 0.42), 0.862, GLASS)
    kit.rod(0.028, [(0.09, 0, 0.86), (0.09, 0, 1.02), (0.23, 0, 1.0)], STEEL)
    framed(kit, (-0.3, 0.15), (1.3, 1.9), GLASS, STEEL, 0.012)
    kit.box((0, 0.11), (0.2, 0.44), (1.32, 1.64), WHITE)
    kit.box((0.02, 0.1), (-0.4, -0.31), (1.02, 1.2), kit.accent())


def wheelchair(kit: Kit) -> None:
    """A wheelchair, parked along the wall."""
    chair = kit.at(yaw=kit.choice([-1, 1]) * math.pi / 2)
    tyre = ((0.44, 1), (0.44, 0), (0.5, 0), (0.5, 1), (0.44, 1))
    chair.box((-0.1, 0.32), around(0, 0.44), (0.46, 0.51), kit.palette.accents[0])
    chair.box((-0.13, -0.1), around(0, 0.44), (0.55, 0.9), kit.palette.accents[0])
    for y in (-0.23, 0.23):
        wheel = chair.at(-0.05, 1.2 * y, 0.3, roll=math.pi / 2)
        wheel.lathe(tyre, (0.6, 0.03), (0, 0, -0.015), BLACK, 14)
        for spoke in range(4):
            wheel.at(yaw=spoke * math.pi / 4).rod(0.01, [(-0.27, 0, 0), (0.27, 0, 0)], STEEL)
        chair.rod(0.026, [(-0.24, y, 0.94), (-0.12, y, 0.94), (-0.1, y, 0.28)], STEEL)
        chair.rod(0.026, [(-0.11, y, 0.69), (0.28, y, 0.69), (0.38, y, 0.1)], STEEL)
        chair.at(0.34, y, 0.06, roll=math.pi / 2).post((0.12, 0.03), (0, 0, -0.015), BLACK)
    chair.box((0.38, 0.52), around(0, 0.42), (0.1, 0.115), BLACK)


def _cross(kit: Kit, size: float) -> None:
    kit.panel(0, around(0, size), around(0, size / 3), RED)
    kit.panel(0, around(0, size / 3), around(0, size), RED)


def first_aid_box(kit: Kit) -> None:
    """A white box with a cross, on the wall."""
    z = kit.uniform(1.55, 1.7)
    kit.box((0, 0.12), around(0, 0.34), around(z, 0.36), WHITE)
    _cross(kit.at(0.121, 0, z), 0.22)


def eye_chart(kit: Kit) -> None:
    """A chart for testing sight."""
    framed(kit, (0, 0.38), (1.25, 2.0), kit.palette.printed(prints.letters), GREY, 0.012)
