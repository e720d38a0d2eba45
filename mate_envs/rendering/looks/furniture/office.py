"""An office's furniture."""

import math

from mate_envs.rendering.looks.furniture import ornaments, prints
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import BLACK, GLASS, GREY, RED, STEEL, WHITE
from mate_envs.rendering.looks.furniture.parts import (
    around,
    cupboard,
    drawers,
    fill,
    framed,
    inset,
    middle,
    open_case,
    shelves,
    split,
    star_base,
)
from mate_envs.rendering.looks.modelling.material import Material

_DESK_M = 0.74
_WATER = Material((0.45, 0.66, 0.85), roughness=0.1)


def computer(kit: Kit) -> None:
    """A monitor on its stand, centred on the origin."""
    kit.box(around(0, 0.17), around(0, 0.22), (0, 0.012), BLACK)
    kit.box((-0.04, -0.01), around(0, 0.05), (0, 0.25), BLACK)
    framed(kit.at(-0.01), around(0, 0.56), (0.13, 0.47), kit.palette.screen, BLACK, 0.014)


def _swivel_chair(kit: Kit) -> None:
    cloth = kit.palette.cloth
    star_base(kit, 0.58, 0.44, BLACK)
    kit.box((-0.22, 0.24), around(0, 0.47), (0.43, 0.51), cloth, 0.035)
    back = kit.at(-0.23, 0, 0.45, pitch=-0.1)
    back.box((-0.04, -0.015), around(0, 0.07), (-0.02, 0.35), BLACK)
    back.box((-0.02, 0.04), around(0, 0.44), (0.14, kit.uniform(0.52, 0.66)), cloth, 0.03)
    for y in (-0.255, 0.255):
        kit.box((-0.06, -0.02), around(y, 0.02), (0.45, 0.66), BLACK)
        kit.box((-0.14, 0.12), around(y, 0.05), (0.66, 0.685), BLACK)


def desk(kit: Kit) -> None:
    """A desk with one or two monitors, drawers and a swivel chair."""
    y = around(0, kit.uniform(1.35, 1.7))
    side = kit.choice([-1, 1])
    frame = kit.palette.handle
    kit.box((0.02, 0.72), y, (_DESK_M - 0.03, _DESK_M), kit.palette.wood)
    for leg in inset(y, 0.06):
        kit.box((0.32, 0.4), around(leg, 0.05), (0.03, _DESK_M - 0.03), frame)
        kit.box((0.06, 0.68), around(leg, 0.06), (0, 0.03), frame)
    pedestal = around(side * (y[1] - 0.32), 0.4)
    drawers(kit.at(0.1), 0.52, pedestal, (0.02, 0.62), kit.palette.front, 3)
    top = kit.at(0, -0.12 * side, _DESK_M)
    for offset in kit.choice([(0,), (-0.285, 0.285)]):
        computer(top.at(0.2, offset, yaw=-0.6 * offset))
    top.box((0.45, 0.59), around(0, 0.42), (0, 0.015), BLACK)
    top.sheet((0.46, 0.58), around(0, 0.4), 0.016, GREY)
    top.box((0.48, 0.58), around(0.31, 0.06), (0, 0.025), BLACK)
    top.post((0.08, 0.095), (0.5, -0.38, 0), kit.accent(), 7)
    thing = kit.choice([ornaments.small_plant, ornaments.book_pile])
    thing(kit.at(0.42, side * (y[1] - 0.16), _DESK_M))
    _swivel_chair(kit.at(0.9, -0.15 * side, yaw=math.pi + kit.uniform(-0.9, 0.9)))


def filing_cabinets(kit: Kit) -> None:
    """One or two cabinets of deep drawers."""
    levels = kit.integer(3, 4)
    height = 0.05 + 0.32 * levels
    count = kit.integer(1, 2)
    y = (0, 0.46 * count)
    kit.box((0, 0.55), inset(y, 0.01), (0, 0.05), BLACK)
    for cabinet in split(y, count, 0.006):
        drawers(kit, 0.58, cabinet, (0.05, height), kit.palette.front, levels)
        for drawer in split((0.05, height), levels):
            kit.panel(0.601, around(middle(cabinet), 0.1), around(middle(drawer), 0.045), WHITE)
    fill(kit.at(0.3, 0, height), y, (ornaments.small_plant, ornaments.storage_box), 0.6, 0.4)


def file_shelves(kit: Kit) -> None:
    """Shelves of binders above a cupboard."""
    y = (0, kit.choice([0.9, 1.18]))
    material = kit.choice([WHITE, kit.palette.wood])
    open_case(kit, 0.35, y, 1.95, material)
    cupboard(kit, 0.34, y, (0.08, 0.775), kit.palette.front)
    shelves(kit, 0.35, y, (0.8, 1.18, 1.56), material, ornaments.FILES, 0.85)


def low_cupboard(kit: Kit) -> None:
    """A long, low cupboard with files on it."""
    y = (0, kit.choice([0.9, 1.35]))
    kit.box((0, 0.37), y, (0, 0.06), BLACK)
    cupboard(kit, 0.4, y, (0.06, 0.76), kit.palette.front)
    kit.box((0, 0.43), y, (0.76, 0.785), kit.palette.wood)
    fill(kit.at(0.2, 0, 0.785), y, (*ornaments.FILES, ornaments.small_plant), 0.6)


def copier(kit: Kit) -> None:
    """A photocopier on its paper trays."""
    y = (0, 0.62)
    kit.box((0.03, 0.55), inset(y, 0.02), (0, 0.74), GREY)
    for tray in split((0.05, 0.74), 4, 0.012):
        kit.box((0, 0.58), y, tray, WHITE)
        kit.panel(0.581, around(0.31, 0.18), (tray[1] - 0.05, tray[1] - 0.02), GREY)
    kit.box((0, 0.5), (0.12, 0.62), (0.74, 0.88), BLACK)
    kit.box((0.1, 0.54), (-0.08, 0.3), (0.78, 0.795), WHITE)
    kit.box((0, 0.58), y, (0.88, 1.0), WHITE, 0.015)
    kit.box((0.02, 0.48), inset(y, 0.02), (1.0, 1.06), GREY)
    kit.at(0, 0.2, 1.06, roll=0.25).box((0.1, 0.4), (0, 0.34), (0, 0.015), WHITE)
    framed(kit.at(0.6, 0, 0.93, pitch=-0.8), (0.33, 0.58), (0, 0.15), kit.palette.screen, BLACK)


def water_cooler(kit: Kit) -> None:
    """A water cooler with its bottle."""
    kit.box((0, 0.33), around(0, 0.33), (0, 0.98), WHITE, 0.025)
    kit.panel(0.332, around(0, 0.22), (0.6, 0.86), GREY)
    for y, colour in ((-0.05, RED), (0.05, _WATER)):
        kit.box((0.33, 0.36), around(y, 0.03), (0.77, 0.82), colour)
    bottle = ((0.15, 0), (0.5, 0.2), (0.5, 0.9), (0.4, 1), (0, 1))
    kit.lathe(bottle, (0.27, 0.44), (0.165, 0, 0.98), _WATER, 10)


def whiteboard(kit: Kit) -> None:
    """A whiteboard with a tray of pens."""
    y = (0, kit.uniform(1.3, 1.8))
    framed(kit, y, (1.26, 2.15), kit.palette.printed(prints.scribbles), STEEL)
    kit.box((0, 0.08), inset(y, 0.3), (1.24, 1.26), STEEL)
    for i, colour in enumerate((BLACK, RED)):
        kit.box((0.045, 0.065), around(0.45 + 0.17 * i, 0.13), (1.26, 1.278), colour)


def noticeboard(kit: Kit) -> None:
    """A board with papers pinned to it."""
    y = (0, kit.uniform(0.8, 1.2))
    framed(kit, y, (1.3, 2.0), kit.palette.cardboard, STEEL)
    for column in split(inset(y, 0.05), int(y[1] / 0.25)):
        for z in (1.49, 1.81):
            if kit.chance(0.75):
                paper = kit.at(0.034, middle(column), z, roll=kit.uniform(-0.1, 0.1))
                colour = kit.choice([WHITE, WHITE, GLASS, kit.accent()])
                paper.panel(0, around(0, 0.17), around(0, kit.uniform(0.14, 0.26)), colour)
