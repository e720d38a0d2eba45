"""A kitchen's fitted units, which join into one row, and its table."""

import math

from mate_envs.rendering.looks.furniture import kitchenware, ornaments
from mate_envs.rendering.looks.furniture.kit import Kit, Span
from mate_envs.rendering.looks.furniture.palette import BLACK, GLASS, GREY, STEEL, WHITE
from mate_envs.rendering.looks.furniture.parts import (
    CEILING_M,
    around,
    cupboard,
    drawers,
    fill,
    glazing,
    inset,
    legs,
    middle,
    shaded,
    shelves,
    sink,
    split,
)

_DEPTH_M = 0.58
_BASE = (0.1, 0.87)
_WORKTOP_M = 0.91
_UPPER = (1.45, 2.2)


def _worktop(kit: Kit, y: Span, tiled_to: float = _UPPER[0]) -> None:
    kit.box((0, _DEPTH_M - 0.05), y, (0, _BASE[0]), shaded(kit.palette.front, 0.5))
    kit.box((0, _DEPTH_M + 0.04), y, (_BASE[1], _WORKTOP_M), kit.palette.worktop)
    kit.box((0, 0.018), y, (_WORKTOP_M, tiled_to), kit.palette.tiles)


def _storage(kit: Kit, y: Span) -> None:
    if kit.chance(0.45):
        drawers(kit, _DEPTH_M, y, _BASE, kit.palette.front, 3)
    else:
        cupboard(kit, _DEPTH_M, y, (_BASE[0], 0.7), kit.palette.front)
        drawers(kit, _DEPTH_M, y, (0.7, _BASE[1]), kit.palette.front, 1)


def _oven(kit: Kit, y: Span, z: Span) -> None:
    face = _DEPTH_M + 0.02
    kit.box((0, face), y, z, STEEL)
    kit.panel(face + 0.001, inset(y, 0.04), (z[0] + 0.05, z[1] - 0.19), BLACK)
    kit.box((face, face + 0.04), inset(y, 0.05), around(z[1] - 0.15, 0.02), GREY)
    for knob in split(inset(y, 0.04), 5):
        kit.panel(face + 0.001, around(middle(knob), 0.04), around(z[1] - 0.06, 0.04), BLACK)


def _wall_cabinet(kit: Kit, y: Span) -> None:
    # Framed fronts go with one colour throughout, and plain ones with white above.
    cupboard(kit, 0.33, y, _UPPER, kit.palette.front if kit.palette.has_framed_fronts else WHITE)


def cabinets(kit: Kit) -> None:
    """A base cabinet and a wall cabinet, with things on the worktop."""
    y = (0, kit.choice([0.6, 0.8, 0.9]))
    _worktop(kit, y)
    _storage(kit, y)
    _wall_cabinet(kit, y)
    fill(kit.at(0.22, 0, _WORKTOP_M), y, kitchenware.ON_WORKTOPS, 0.7)


def narrow_cabinets(kit: Kit) -> None:
    """Drawers and a wall cabinet that fill the end of a row."""
    y = (0, 0.4)
    _worktop(kit, y)
    drawers(kit, _DEPTH_M, y, _BASE, kit.palette.front, 4)
    _wall_cabinet(kit, y)


def open_shelves(kit: Kit) -> None:
    """A base cabinet below shelves of crockery."""
    y = (0, kit.choice([0.7, 0.95]))
    _worktop(kit, y)
    _storage(kit, y)
    things = (*kitchenware.ON_SHELVES, ornaments.small_plant)
    shelves(kit, 0.24, inset(y, 0.03), (1.48, 1.85), kit.palette.wood, things, 0.9)
    fill(kit.at(0.22, 0, _WORKTOP_M), y, kitchenware.ON_WORKTOPS, 0.5)


def microwave_unit(kit: Kit) -> None:
    """A microwave on the worktop, above a dishwasher."""
    y = (0, 0.6)
    _worktop(kit, y)
    _wall_cabinet(kit, y)
    colour = kit.choice([STEEL, WHITE])
    kit.box((0, 0.6), inset(y, 0.004), _BASE, colour)
    kit.panel(0.601, inset(y, 0.01), (0.77, 0.86), BLACK)
    kit.box((0.6, 0.635), inset(y, 0.08), (0.71, 0.73), GREY)
    kit.box((0.05, 0.4), inset(y, 0.05), (_WORKTOP_M, 1.2), colour)
    kit.panel(0.401, (0.08, 0.41), (0.95, 1.17), BLACK)
    kit.panel(0.401, (0.44, 0.53), (1.1, 1.16), GREY)


def sink_unit(kit: Kit) -> None:
    """The sink, below a window."""
    y = (0, kit.uniform(1.25, 1.6))
    _worktop(kit, y, 1.12)
    cupboard(kit, _DEPTH_M, y, _BASE, kit.palette.front)
    sink(kit, middle(y), _WORKTOP_M)
    glazing(kit, inset(y, 0.09), (1.15, 2.2))
    kit.box((0.055, 0.075), inset(y, 0.08), (kit.uniform(1.9, 2.08), 2.24), kit.palette.curtain)
    ornaments.small_plant(kit.at(0.22, 0.17, _WORKTOP_M))
    kitchenware.bowls(kit.at(0.3, y[1] - 0.17, _WORKTOP_M))


def cooker(kit: Kit) -> None:
    """An oven and a hob, below an extractor hood."""
    y = (0, kit.choice([0.7, 0.9]))
    _worktop(kit, y, 1.62)
    _oven(kit, y, (0.25, _BASE[1]))
    drawers(kit, _DEPTH_M, y, (_BASE[0], 0.25), kit.palette.front, 1)
    kit.box((0.07, 0.57), inset(y, 0.04), (_WORKTOP_M, 0.92), BLACK)
    rings = [(x, middle(half), 0.92) for x in (0.2, 0.44) for half in split(inset(y, 0.04), 2)]
    for ring in rings:
        kit.lathe(((0.5, 0), (0.45, 1), (0, 1)), (0.18, 0.008), ring, GREY)
    kitchenware.saucepan(kit.at(*kit.choice(rings)))
    hood = kit.choice([STEEL, STEEL, BLACK])
    kit.box((0, 0.48), inset(y, 0.02), (1.62, 1.69), hood)
    kit.box((0, 0.38), inset(y, 0.12), (1.69, 1.75), hood)
    kit.box((0, 0.26), around(middle(y), 0.28), (1.75, CEILING_M), hood)


def oven_tower(kit: Kit) -> None:
    """A tall unit with an oven at the height of the eyes, or a larder."""
    y = (0, 0.6)
    front = kit.palette.front
    kit.box((0, _DEPTH_M - 0.05), y, (0, _BASE[0]), shaded(front, 0.5))
    drawers(kit, _DEPTH_M, y, _BASE, front, 2)
    has_oven = kit.chance(0.6)
    if has_oven:
        _oven(kit, y, (_BASE[1], 1.5))
    cupboard(kit, _DEPTH_M, y, (1.5 if has_oven else _BASE[1], _UPPER[1]), front)


def refrigerator(kit: Kit) -> None:
    """A fridge-freezer with notes on its door, below a cabinet."""
    is_wide = kit.chance(0.5)
    y = (0, 0.92 if is_wide else 0.66)
    colour = kit.choice([STEEL, STEEL, WHITE])
    kit.box((0.02, 0.58), inset(y, 0.02), (0, 1.84), GREY)
    kit.box((0.58, 0.65), inset(y, 0.015), (0.05, 0.66), colour, 0.02)
    kit.box((0.65, 0.685), inset(y, 0.1), (0.57, 0.595), GREY)
    for i, door in enumerate(split(inset(y, 0.01), 2 if is_wide else 1, 0.01)):
        kit.box((0.58, 0.65), door, (0.675, 1.84), colour, 0.02)
        edge = door[0] + 0.05 if i else door[1] - 0.05
        kit.box((0.65, 0.685), around(edge, 0.025), (0.85, 1.4), GREY)
    for i in range(kit.integer(1, 3)):
        note = kit.at(0.652, kit.uniform(0.14, 0.28), 1.25 + 0.17 * i, roll=kit.uniform(-0.2, 0.2))
        note.panel(0, around(0, 0.1), around(0, 0.12), kit.accent())
    cupboard(kit, _DEPTH_M, y, (1.87, _UPPER[1]), kit.palette.front)


def _chair(kit: Kit) -> None:
    wood = kit.palette.wood
    span = around(0, 0.4)
    legs(kit, span, span, 0.43, 0.035, wood)
    kit.box(inset(span, -0.01), inset(span, -0.01), (0.43, 0.465), kit.palette.accents[0])
    for y in inset(span, 0.018):
        kit.box((-0.2, -0.165), around(y, 0.035), (0.465, 0.88), wood)
    for z in (0.66, 0.82):
        kit.box((-0.195, -0.17), inset(span, 0.03), around(z, 0.08), wood)


def breakfast_table(kit: Kit) -> None:
    """A small table between two chairs."""
    y = around(0, kit.uniform(0.8, 1.1))
    kit.box((0, 0.68), y, (0.72, 0.755), kit.palette.wood)
    kit.box((0.05, 0.63), inset(y, 0.05), (0.65, 0.72), WHITE)
    legs(kit, (0.04, 0.64), inset(y, 0.04), 0.72, 0.05, WHITE)
    kitchenware.fruit_bowl(kit.at(0.3, 0, 0.755))
    kit.post((0.07, 0.11), (0.42, 0.25, 0.755), GLASS, 6)
    for side in (-1, 1):
        yaw = -side * math.pi / 2 + kit.uniform(-0.15, 0.15)
        _chair(kit.at(0.35, side * (y[1] + 0.1), yaw=yaw))
