"""A laboratory's benches and equipment."""

import math

from mate_envs.rendering.looks.furniture import labware, office, prints
from mate_envs.rendering.looks.furniture.kit import Kit, Span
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
    CEILING_M,
    DOME,
    SLEEVE,
    around,
    cupboard,
    drawers,
    fill,
    framed,
    inset,
    middle,
    open_case,
    shaded,
    shelves,
    sink,
    split,
    star_base,
)

_DEPTH_M = 0.62
_BASE = (0.1, 0.87)
_BENCH_M = 0.9


def _top(kit: Kit, y: Span) -> None:
    kit.box((0, _DEPTH_M + 0.06), y, (_BASE[1], _BENCH_M), kit.palette.worktop)
    kit.box((0, 0.03), y, (_BENCH_M, 1.0), kit.palette.worktop)


def _base(kit: Kit, y: Span) -> None:
    kit.box((0, _DEPTH_M - 0.05), y, (0, _BASE[0]), BLACK)
    if y[1] - y[0] < 0.7 and kit.chance(0.5):
        drawers(kit, _DEPTH_M, y, _BASE, kit.palette.front, 4)
    else:
        cupboard(kit, _DEPTH_M, y, (_BASE[0], 0.71), kit.palette.front)
        drawers(kit, _DEPTH_M, y, (0.71, _BASE[1]), WHITE, 1)


def _stool(kit: Kit) -> None:
    star_base(kit, 0.42, 0.6, STEEL)
    kit.post((0.34, 0.06), (0, 0, 0.6), BLACK, 12)


def lab_bench(kit: Kit) -> None:
    """A bench with instruments and a stool, below shelves of reagents."""
    y = (0, kit.uniform(1.7, 2.1))
    _top(kit, y)
    _base(kit, (0, 0.52))
    _base(kit, (y[1] - 0.52, y[1]))
    _stool(kit.at(0.55, middle(y) + kit.uniform(-0.08, 0.08)))
    fill(kit.at(0.36, 0, _BENCH_M), y, labware.INSTRUMENTS, 0.95, 0.42)
    for upright in inset(y, 0.02):
        kit.box((0, 0.04), around(upright, 0.035), (1.0, 2.1), GREY)
    shelves(kit, 0.24, y, (1.48, 1.84), WHITE, labware.GLASSWARE, 0.8, 0.3)
    kit.box((0, 0.05), inset(y, 0.04), (1.08, 1.18), WHITE)
    for socket in split(y, 5):
        kit.panel(0.051, around(middle(socket), 0.06), around(1.13, 0.05), GREY)


def analyser_bench(kit: Kit) -> None:
    """A chromatograph and its computer, on a bench."""
    y = (0, 1.4)
    _top(kit, y)
    for half in split(y, 2):
        _base(kit, half)
    tower = (0.14, 0.56)
    top = _BENCH_M + 0.42
    kit.box((0.09, 0.52), inset(tower, 0.005), (_BENCH_M, top), BLACK)
    stripe = kit.accent()
    for module in split((_BENCH_M, top), 3, 0.012):
        kit.box((0.08, 0.54), tower, module, WHITE)
        kit.panel(0.541, (0.14, 0.2), module, stripe)
        kit.panel(0.541, (0.42, 0.53), around(middle(module), 0.045), GREY)
    kit.rod(0.012, [(0.55, 0.27, top), (0.58, 0.3, 1.1), (0.55, 0.34, 0.96)], GREY)
    labware.test_tubes(kit.at(0.52, 0.72, _BENCH_M))
    office.computer(kit.at(0.25, 1.07, _BENCH_M, -0.15))


def glassware_cabinet(kit: Kit) -> None:
    """A short bench, below an open cabinet of glassware."""
    y = (0, 0.66)
    _top(kit, y)
    _base(kit, y)
    fill(kit.at(0.36, 0, _BENCH_M), y, labware.INSTRUMENTS, 1, 0.42)
    inner = inset(y, 0.03)
    open_case(kit.at(z=1.45), 0.28, inner, 0.72, WHITE)
    shelves(kit, 0.28, inner, (1.53, 1.85), WHITE, labware.GLASSWARE, 0.9)


def lab_sink(kit: Kit) -> None:
    """A sink, below a rack on which glassware dries."""
    y = (0, 0.95)
    _top(kit, y)
    _base(kit, y)
    sink(kit, middle(y), _BENCH_M)
    framed(kit, inset(y, 0.15), (1.3, 1.95), WHITE, GREY, 0.012)
    for column in split(inset(y, 0.18), 4):
        for z in (1.42, 1.6, 1.78):
            peg = kit.at(0.03, middle(column), z, pitch=0.8)
            peg.rod(0.014, [(0, 0, 0), (0, 0, 0.12)], GREY)
            if kit.chance(0.45):
                peg.post((0.065, 0.11), (0, 0, 0.04), GLASS, 6)


def fume_hood(kit: Kit) -> None:
    """A fume hood with its sash half open, and its duct."""
    y = (0, kit.uniform(1.25, 1.6))
    inner = inset(y, 0.11)
    _base(kit, y)
    kit.box((0, 0.74), y, (_BASE[1], _BENCH_M), BLACK)
    for side in ((y[0], inner[0]), (inner[1], y[1])):
        kit.box((0, 0.72), side, (_BENCH_M, 1.92), WHITE)
        for z, colour in ((1.02, YELLOW), (1.13, RED), (1.24, GREY)):
            kit.panel(0.722, around(middle(side), 0.045), around(z, 0.045), colour)
    kit.box((0, 0.05), inner, (_BENCH_M, 1.92), shaded(WHITE, 0.7))
    kit.box((0, 0.73), y, (1.92, 2.3), WHITE)
    kit.panel(0.732, y, (1.96, 2.06), kit.palette.accents[0])
    sash = kit.uniform(1.38, 1.55)
    kit.panel(0.68, inner, (sash, 1.92), GLASS)
    kit.panel(0.682, inset(inner, 0.1), (1.84, 1.88), GLOW)
    kit.box((0.67, 0.72), inner, (sash - 0.04, sash), STEEL)
    fill(kit.at(0.45, 0, _BENCH_M), inner, (labware.retort_stand, *labware.GLASSWARE), 1, 0.3)
    kit.lathe(SLEEVE, (0.28, CEILING_M - 2.3), (0.3, middle(y), 2.3), STEEL, 10)


def sample_fridge(kit: Kit) -> None:
    """A cooled cabinet with reagents on its shelves."""
    y = (0, 0.7)
    inner = inset(y, 0.05)
    kit.box((0, 0.4), inner, (0.2, 1.75), GLASS)
    for z in ((0, 0.25), (1.75, 1.95)):
        kit.box((0, 0.62), inner, z, WHITE)
    for side in ((y[0], inner[0]), (inner[1], y[1])):
        kit.box((0, 0.62), side, (0, 1.95), WHITE)
    stock = (labware.reagents, labware.test_tubes)
    shelves(kit.at(0.4), 0.2, inner, (0.28, 0.65, 1.02, 1.39), WHITE, stock, 0.9, 0.27)
    kit.panel(0.621, around(0.35, 0.18), (1.82, 1.88), BLACK)
    kit.panel(0.621, inset(y, 0.08), (0.05, 0.17), GREY)
    kit.box((0.62, 0.66), (0.66, 0.685), (0.85, 1.3), STEEL)


def safety_cabinet(kit: Kit) -> None:
    """A yellow cabinet for flammable liquids."""
    y = (0, kit.uniform(0.8, 1.0))
    height = kit.choice([1.1, 1.65])
    kit.box((0, 0.44), inset(y, 0.02), (0, 0.06), BLACK)
    cupboard(kit, 0.46, y, (0.06, height), YELLOW)
    label = kit.at(0.482, 0.22, height - 0.28, roll=math.pi / 4)
    label.panel(0, around(0, 0.18), around(0, 0.18), RED)
    label.panel(0.002, around(0, 0.13), around(0, 0.13), WHITE)
    label.panel(0.004, around(0, 0.05), around(0, 0.05), BLACK)
    kit.panel(0.482, (y[1] - 0.35, y[1] - 0.08), around(height - 0.28, 0.07), RED)


def gas_cylinders(kit: Kit) -> None:
    """Gas cylinders, strapped to the wall."""
    count = kit.integer(2, 3)
    y = (0, 0.26 * count)
    for place in split(y, count):
        height = kit.uniform(1.1, 1.35)
        base = (0.14, middle(place))
        kit.lathe(SLEEVE, (0.23, height), (*base, 0), kit.choice([GREY, BLACK, kit.accent()]), 10)
        kit.lathe(DOME, (0.23, 0.13), (*base, height), kit.choice([WHITE, RED, YELLOW]), 10)
        kit.post((0.045, 0.12), (*base, height + 0.11), STEEL, 6)
        kit.wheel((0.07, 0.02), (0.17, base[1] + 0.03, height + 0.22), WHITE, 8)
    kit.box((0, 0.262), y, (0.88, 0.92), BLACK)


def lab_coats(kit: Kit) -> None:
    """White coats on a rail of hooks."""
    count = kit.integer(2, 3)
    y = (0, 0.42 * count)
    kit.box((0, 0.025), y, (1.68, 1.76), GREY)
    for place in split(y, count):
        coat = kit.at(0, middle(place), 1.68, roll=kit.uniform(-0.03, 0.03))
        coat.box((0.02, 0.12), around(0, 0.3), (-0.98, 0), WHITE, 0.048)
        coat.panel(0.122, around(0, 0.008), (-0.93, -0.05), GREY)
        coat.panel(0.122, (0.03, 0.09), (-0.3, -0.26), kit.accent())
        for side in (-1, 1):
            sleeve = [(0.09, 0.11 * side, -0.05), (0.1, 0.17 * side, -0.62)]
            coat.rod(0.09, sleeve, shaded(WHITE))


def periodic_table(kit: Kit) -> None:
    """A chart of the elements."""
    width = kit.uniform(0.95, 1.2)
    z = (1.48, 1.48 + 0.6 * width)
    framed(kit, (0, width), z, kit.palette.printed(prints.elements), GREY, 0.012)
