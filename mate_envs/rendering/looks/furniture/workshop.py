"""A workshop's benches, machines and stores."""

import math

from mate_envs.rendering.looks.furniture import prints
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import (
    BLACK,
    BROWN,
    GLOW,
    GREY,
    RED,
    STEEL,
    WHITE,
    YELLOW,
)
from mate_envs.rendering.looks.furniture.parts import (
    CEILING_M,
    SLEEVE,
    around,
    drawers,
    fill,
    framed,
    inset,
    legs,
    middle,
    shaded,
    shelves,
    split,
)

_BENCH_M = 0.9


def _hammer(kit: Kit) -> None:
    kit.box((0, 0.02), around(0, 0.03), (-0.32, 0), kit.choice([BROWN, YELLOW]))
    kit.box((0, 0.03), around(0, 0.13), (-0.02, 0.025), BLACK)


def _saw(kit: Kit) -> None:
    kit.box((0, 0.025), around(0, 0.12), (-0.09, 0.02), kit.choice([RED, BROWN]))
    kit.panel(0.012, (-0.05, 0.0), (-0.42, -0.09), GREY)
    kit.at(0, 0.03, -0.08, roll=-0.15).panel(0.012, around(0, 0.05), (-0.34, 0), GREY)


def _spanners(kit: Kit) -> None:
    for i, y in enumerate((-0.075, -0.025, 0.025, 0.075)):
        length = 0.28 - 0.04 * i
        kit.panel(0.01, around(y, 0.016), (-length, 0), BLACK)
        for z in (-length, 0):
            kit.panel(0.01, around(y, 0.036), around(z, 0.036), BLACK)


def _screwdrivers(kit: Kit) -> None:
    colour = kit.choice([RED, YELLOW])
    for y in (-0.06, 0, 0.06):
        kit.panel(0.012, around(y, 0.03), (-0.1, 0.01), colour)
        kit.panel(0.012, around(y, 0.01), (-kit.uniform(0.19, 0.28), -0.1), BLACK)


def _pliers(kit: Kit) -> None:
    for roll in (-0.22, 0.22):
        half = kit.at(z=-0.06, roll=roll)
        half.panel(0.012, around(0, 0.02), (-0.17, -0.02), RED)
        half.panel(0.012, around(0, 0.02), (-0.02, 0.07), BLACK)


def _paint_tins(kit: Kit) -> None:
    for y in (-0.1, 0.1):
        size = kit.uniform(0.13, 0.19)
        kit.post((size, size), (0, y, 0), STEEL)
        kit.lathe(SLEEVE, (size + 0.004, 0.65 * size), (0, y, 0.15 * size), kit.accent())


def _toolbox(kit: Kit) -> None:
    kit.box(around(0, 0.2), around(0, 0.4), (0, 0.13), kit.choice([RED, YELLOW, kit.accent()]))
    kit.box(around(0, 0.21), around(0, 0.41), (0.13, 0.18), BLACK)
    kit.box(around(0, 0.025), around(0, 0.16), (0.18, 0.21), GREY)


def _carton(kit: Kit) -> None:
    height = kit.uniform(0.2, 0.34)
    kit.box(around(0, 0.34), around(0, kit.uniform(0.3, 0.41)), (0, height), kit.palette.cardboard)
    kit.panel(0.171, (0.02, 0.12), (0.05, 0.12), WHITE)


def _parts_bins(kit: Kit) -> None:
    colour = kit.choice([RED, YELLOW, kit.accent()])
    for y in split(around(0, 0.42), 3, 0.015):
        kit.box(around(0, 0.24), y, (0, 0.13), colour)
        kit.panel(0.121, inset(y, 0.012), (0.07, 0.12), BLACK)


_TOOLS = (_hammer, _saw, _spanners, _screwdrivers, _pliers)
_STORES = (_paint_tins, _toolbox, _carton, _carton, _parts_bins)


def _vice(kit: Kit) -> None:
    paint = kit.accent()
    kit.box((-0.14, 0.02), around(0, 0.09), (0, 0.1), paint)
    for x in (-0.03, 0.05):
        kit.box((x, x + 0.04), around(0, 0.15), (0.05, 0.16), paint)
    kit.rod(0.025, [(0, 0, 0.07), (0.13, 0, 0.07)], STEEL)
    kit.rod(0.016, [(0.125, -0.05, 0.14), (0.125, 0.07, -0.04)], STEEL)


def workbench(kit: Kit) -> None:
    """A heavy bench with a vice, below a board of tools."""
    y = (0, kit.uniform(1.6, 2.2))
    frame = kit.choice([kit.palette.front, kit.palette.wood])
    kit.box((0, 0.68), y, (_BENCH_M - 0.06, _BENCH_M), kit.palette.wood)
    legs(kit, (0.03, 0.64), inset(y, 0.04), _BENCH_M - 0.06, 0.07, frame)
    kit.box((0.05, 0.62), inset(y, 0.05), (0.75, _BENCH_M - 0.06), frame)
    drawers(kit.at(0.06), 0.57, (0.11, 0.62), (0.18, 0.83), kit.palette.front, 4)
    shelves(kit.at(0.05), 0.57, (0.62, y[1] - 0.06), [0.2], frame, _STORES, 0.9, 0.43)
    _vice(kit.at(0.62, y[1] - 0.25, _BENCH_M))
    fill(kit.at(0.25, 0, _BENCH_M), y, (_paint_tins, _toolbox, _parts_bins), 0.5, 0.5)
    framed(kit, y, (1.05, 2.0), kit.palette.printed(prints.pegboard), frame)
    for z in (1.9, 1.45):
        fill(kit.at(0.033, 0, z), inset(y, 0.06), _TOOLS, 0.85, 0.22)
    kit.box((0, 0.16), inset(y, 0.25), (2.04, 2.08), GREY)
    kit.box((0.05, 0.14), inset(y, 0.28), (2.015, 2.04), GLOW)


def tool_chest(kit: Kit) -> None:
    """A cabinet of shallow drawers on castors, perhaps with a second one on top."""
    y = (0, kit.uniform(0.68, 0.95))
    paint = kit.choice([RED, RED, kit.accent()])
    legs(kit, (0.03, 0.45), inset(y, 0.03), 0.12, 0.07, BLACK)
    chests = [(0.48, y, (0.12, 0.92), 6), (0.38, inset(y, 0.02), (0.94, 1.32), 3)]
    for depth, width, height, count in chests[: kit.integer(1, 2)]:
        kit.box((0, depth), width, height, paint)
        kit.box((0, depth + 0.01), width, (height[1], height[1] + 0.02), BLACK)
        for drawer in split(inset(height, 0.02), count):
            kit.panel(depth + 0.001, inset(width, 0.03), (drawer[1] - 0.012, drawer[1]), BLACK)
            grip = (drawer[1] - 0.04, drawer[1] - 0.018)
            kit.box((depth, depth + 0.02), inset(width, 0.05), grip, STEEL)


def steel_rack(kit: Kit) -> None:
    """Steel shelves of tins and boxes."""
    y = (0, kit.choice([0.95, 1.38]))
    legs(kit, (-0.005, 0.455), inset(y, -0.005), 2.0, 0.035, kit.choice([GREY, kit.palette.front]))
    shelves(kit, 0.45, y, (0.14, 0.58, 1.02, 1.46, 1.9), STEEL, _STORES, 0.85, 0.43)


def drill_press(kit: Kit) -> None:
    """A pillar drill."""
    paint = kit.palette.front
    table = kit.uniform(0.8, 1.0)
    kit.box((0, 0.56), around(0, 0.38), (0, 0.07), BLACK)
    kit.post((0.08, 1.4), (0.14, 0, 0.07), STEEL)
    kit.box((0.08, 0.3), around(0, 0.11), (table - 0.09, table - 0.01), paint)
    kit.box((0.24, 0.55), around(0, 0.32), (table - 0.03, table), GREY)
    kit.box((0.06, 0.48), around(0, 0.19), (1.32, 1.55), paint, 0.025)
    kit.box((0, 0.52), around(0, 0.24), (1.55, 1.66), paint, 0.04)
    kit.post((0.055, 0.13), (0.4, 0, 1.19), BLACK, 6)
    kit.rod(0.014, [(0.4, 0, 1.07), (0.4, 0, 1.2)], STEEL)
    kit.panel(0.482, around(0, 0.08), (1.38, 1.49), YELLOW)
    kit.panel(0.484, around(0, 0.04), (1.41, 1.45), RED)
    for spoke in range(3):
        lever = kit.at(0.32, 0.1, 1.42, pitch=2.1 * spoke + 0.6)
        lever.rod(0.016, [(0, 0, 0), (0, 0.09, 0.2)], STEEL)
        lever.box(around(0, 0.04), around(0.09, 0.04), around(0.2, 0.04), BLACK)


def lockers(kit: Kit) -> None:
    """A row of steel lockers."""
    count = kit.integer(2, 4)
    y = (0, 0.32 * count)
    paint = kit.palette.front
    kit.box((0, 0.48), y, (0, 1.85), shaded(paint, 0.5))
    for door in split(y, count, 0.014):
        kit.box((0.48, 0.495), door, (0.1, 1.83), paint)
        kit.box((0.495, 0.515), around(door[1] - 0.04, 0.025), (0.95, 1.08), STEEL)
        kit.panel(0.496, around(middle(door), 0.09), (1.42, 1.47), WHITE)
        for z in (0.22, 0.26, 0.3, 1.62, 1.66, 1.7):
            kit.panel(0.496, inset(door, 0.07), around(z, 0.014), BLACK)


def timber(kit: Kit) -> None:
    """Planks that lean on the wall."""
    count = kit.integer(4, 6)
    for i, y in enumerate(split((0, 0.15 * count), count, 0.025)):
        length = kit.uniform(1.5, 2.4)
        lean = kit.uniform(0.1, 0.17)
        plank = kit.at(length * math.sin(lean), pitch=-lean)
        wood = kit.palette.upright_wood
        plank.box((0, 0.035), y, (0, length), shaded(wood) if i % 2 else wood)


def ladder(kit: Kit) -> None:
    """A ladder that leans on the wall."""
    rungs = kit.integer(6, 8)
    leaning = kit.at(pitch=-0.2)
    colour = kit.choice([STEEL, YELLOW])
    for y in (-0.2, 0.2):
        leaning.box((0, 0.06), around(y, 0.028), (0, 0.28 * rungs + 0.2), colour)
    for i in range(rungs):
        leaning.box((0.005, 0.055), around(0, 0.4), around(0.28 * (i + 1), 0.028), STEEL)


def compressor(kit: Kit) -> None:
    """An air compressor on its tank."""
    tank = ((0, 0), (0.38, 0.04), (0.5, 0.14), (0.5, 0.86), (0.38, 0.96), (0, 1))
    paint = kit.choice([RED, kit.accent()])
    kit.at(0, 0.4, 0.28, roll=math.pi / 2).lathe(tank, (0.36, 0.8), (0, 0, 0), paint, 10)
    for x in (-0.22, 0.17):
        kit.wheel((0.2, 0.05), (x, 0.22, 0.1), BLACK)
    kit.box(around(0, 0.2), around(-0.25, 0.04), (0, 0.14), BLACK)
    kit.box(around(0, 0.24), (-0.12, 0.26), (0.45, 0.67), BLACK, 0.04)
    kit.wheel((0.08, 0.03), (0.06, -0.2, 0.52), WHITE, 8)
    kit.rod(0.026, [(0, -0.28, 0.42), (0, -0.34, 0.76), (0, -0.46, 0.78)], BLACK)


def fuse_box(kit: Kit) -> None:
    """A switch cabinet, whose conduits run up the wall."""
    y = around(0, kit.uniform(0.36, 0.5))
    kit.box((0, 0.13), y, (1.4, 1.95), GREY)
    kit.box((0.13, 0.14), inset(y, 0.015), (1.415, 1.935), STEEL)
    kit.panel(0.141, around(0, 0.1), (1.74, 1.84), YELLOW)
    kit.box((0.14, 0.165), around(0.1, 0.05), (1.52, 1.57), RED)
    for side in (-0.1, 0, 0.1):
        kit.rod(0.03, [(0.03, side, 1.95), (0.03, side, CEILING_M)], GREY)
