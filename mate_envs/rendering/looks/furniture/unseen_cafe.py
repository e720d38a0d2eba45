"""A cafe's furniture, which only `look="unseen"` gives."""

import math

import numpy as np

from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import BLACK, BROWN, GLASS, GLOW, STEEL, WHITE
from mate_envs.rendering.looks.furniture.parts import (
    BOTTLE,
    CEILING_M,
    CONE,
    DOME,
    TUB,
    around,
    fill,
    framed,
    inset,
    middle,
    shaded,
    shelves,
    split,
)
from mate_envs.rendering.looks.modelling.material import Material, Texture
from mate_envs.rendering.looks.sampler import Sampler

_COUNTER_M = 1.0


def _chalk(sampler: Sampler) -> Material:
    """A menu: a heading, and lines of words with their prices."""
    pixels = np.full((96, 96, 3), (32, 36, 35), np.uint8)
    is_chalk = sampler.rng.random((96, 96)) < 0.7
    pixels[8:17, 26:70][is_chalk[8:17, 26:70]] = (240, 210, 130)
    for row in range(26, 88, 11):
        for columns in (slice(9, sampler.integer(35, 65)), slice(76, 87)):
            pixels[row : row + 4, columns][is_chalk[row : row + 4, columns]] = 225
    return Material(texture=Texture(pixels), roughness=1)


def _cups(kit: Kit) -> None:
    for y in (-0.09, 0, 0.09):
        kit.lathe(TUB, (0.08, 0.07 * kit.integer(1, 2)), (0, y, 0), WHITE, 6)


def _syrups(kit: Kit) -> None:
    for y in (-0.09, 0, 0.09):
        kit.lathe(BOTTLE, (0.07, 0.27), (0, y, 0), kit.choice([BROWN, kit.accent()]), 5)


def _coffee_bags(kit: Kit) -> None:
    for y in (-0.065, 0.065):
        kit.box(around(0, 0.07), around(y, 0.11), (0, 0.2), kit.palette.cardboard)
        kit.panel(0.036, around(y, 0.07), (0.06, 0.14), BLACK)


def _cake(kit: Kit) -> None:
    kit.post((0.22, 0.08), (0, 0, 0), kit.choice([BROWN, kit.palette.cardboard]))
    kit.lathe(DOME, (0.22, 0.03), (0, 0, 0.08), kit.choice([WHITE, kit.accent()]))


def _pendant(kit: Kit) -> None:
    kit.rod(0.01, [(0, 0, 2.1), (0, 0, CEILING_M)], BLACK)
    kit.lathe(DOME, (0.28, 0.17), (0, 0, 1.95), kit.palette.accents[0], 10)
    kit.lathe(((0, 0), (0.38, 0.35), (0.5, 1)), (0.26, 0.06), (0, 0, 1.89), GLOW, 10)


def _espresso_machine(kit: Kit) -> None:
    y = around(0, 0.72)
    kit.box((-0.2, 0.02), y, (0, 0.3), STEEL)
    kit.box((0.02, 0.22), y, (0, 0.06), BLACK)
    kit.box((-0.21, 0.18), inset(y, -0.01), (0.27, 0.44), kit.accent(), 0.03)
    for group in (-0.17, 0.17):
        kit.post((0.09, 0.08), (0.1, group, 0.19), STEEL)
        kit.rod(0.03, [(0.12, group, 0.2), (0.28, group, 0.19)], BLACK)
        kit.lathe(TUB, (0.07, 0.07), (0.1, group, 0.06), WHITE, 6)
    _cups(kit.at(z=0.44))
    kit.box(around(0, 0.2), around(0.52, 0.16), (0, 0.32), BLACK)
    kit.lathe(TUB, (0.17, 0.18), (0, 0.52, 0.32), BROWN)


def coffee_bar(kit: Kit) -> None:
    """A counter with cakes and an espresso machine, before shelves and a menu."""
    y = (0, kit.uniform(2.8, 3.4))
    kit.box((0.95, 1.5), y, (0, _COUNTER_M - 0.05), shaded(kit.palette.front, 0.6))
    slats = kit.choice([kit.palette.wood, kit.palette.front])
    for slat in split(y, int(y[1] / 0.13), 0.02):
        kit.panel(1.51, slat, (0.08, _COUNTER_M - 0.05), slats)
    kit.box((0.92, 1.58), inset(y, -0.03), (_COUNTER_M - 0.05, _COUNTER_M), kit.palette.worktop)
    top = kit.at(1.2, 0, _COUNTER_M)
    _espresso_machine(top.at(y=0.5))
    case = (y[1] - 1.0, y[1] - 0.08)
    top.box((-0.1, -0.08), case, (0, 0.46), GLASS)
    top.box((-0.1, 0.27), case, (0.46, 0.475), GLASS)
    for side in case:
        top.box((-0.1, 0.27), around(side, 0.015), (0, 0.46), BLACK)
    shelves(top.at(-0.05), 0.3, case, (0.03, 0.26), WHITE, [_cake], 1)
    kit.box((0, 0.018), y, (0, 1.5), kit.palette.tiles)
    stores = (_cups, _syrups, _coffee_bags)
    shelves(kit, 0.22, (0, y[1] - 1.6), (1.52, 1.9), kit.palette.wood, stores, 0.9)
    for board in split((y[1] - 1.5, y[1]), 2, 0.06):
        framed(kit, board, (1.58, 2.3), kit.palette.printed(_chalk), kit.palette.wood, 0.035)
    for place in split(y, 2):
        _pendant(kit.at(1.3, middle(place)))


def _bentwood_chair(kit: Kit) -> None:
    kit.post((0.39, 0.035), (0, 0, 0.44), kit.palette.wood, 10)
    for y in (-0.15, 0.15):
        kit.rod(0.028, [(0.16, y, 0.003), (0.12, 0.8 * y, 0.44)], BLACK)
        kit.rod(0.028, [(-0.19, y, 0.003), (-0.14, 0.9 * y, 0.45), (-0.2, 1.1 * y, 0.76)], BLACK)
    arch = [(-0.21, 0.165 * math.cos(a), 0.76 + 0.12 * math.sin(a)) for a in (0, 1, 2.14, 3.14)]
    kit.rod(0.028, arch, BLACK)
    kit.rod(0.024, [(-0.18, -0.15, 0.66), (-0.18, 0.15, 0.66)], BLACK)


def bistro_table(kit: Kit) -> None:
    """A round table between two chairs, below a lamp."""
    kit.lathe(CONE, (0.4, 0.03), (0, 0, 0), BLACK, 10)
    kit.post((0.06, 0.7), (0, 0, 0.02), BLACK, 6)
    kit.post((0.64, 0.03), (0, 0, 0.72), kit.palette.worktop, 16)
    kit.lathe(BOTTLE, (0.06, 0.16), (-0.1, 0, 0.75), kit.accent(), 6)
    for side in (-1, 1):
        kit.lathe(TUB, (0.08, 0.07), (0.05, 0.19 * side, 0.75), WHITE, 6)
        _bentwood_chair(kit.at(0, 0.5 * side, yaw=-side * kit.uniform(1.1, 1.7)))
    _pendant(kit)


def booth(kit: Kit) -> None:
    """A table between two benches with high backs."""
    kit.box((0, 0.82), around(0, 0.62), (0.71, 0.75), kit.palette.wood)
    kit.box((0.36, 0.46), around(0, 0.1), (0, 0.71), BLACK)
    _cups(kit.at(0.3, 0, 0.75))
    for side in (-1, 1):
        bench = kit.at(0.42, 0.88 * side, yaw=-side * math.pi / 2)
        y = around(0, 0.84)
        bench.box((0, 0.06), y, (0, 1.15), kit.palette.wood)
        bench.box((0.06, 0.48), y, (0, 0.34), kit.palette.wood)
        bench.box((0.06, 0.54), y, (0.34, 0.46), kit.palette.cloth, 0.04)
        bench.box((0.05, 0.17), y, (0.46, 1.1), kit.palette.cloth, 0.04)


def bar_ledge(kit: Kit) -> None:
    """A high ledge with stools."""
    count = kit.integer(2, 3)
    y = (0, 0.6 * count)
    kit.box((0, 0.36), y, (1.02, 1.06), kit.palette.wood)
    fill(kit.at(0.15, 0, 1.06), y, (_cups, _syrups), 0.3)
    for place in split(y, count):
        stool = kit.at(0.5, middle(place), yaw=kit.uniform(0, 1.5))
        stool.post((0.32, 0.045), (0, 0, 0.72), kit.palette.accents[0], 10)
        for x, side in ((1, 0), (0, 1), (-1, 0), (0, -1)):
            stool.rod(0.028, [(0.2 * x, 0.2 * side, 0.003), (0.11 * x, 0.11 * side, 0.72)], BLACK)


def sandwich_board(kit: Kit) -> None:
    """A menu on an A-frame."""
    menu = kit.palette.printed(_chalk)
    for yaw in (0, math.pi):
        leaf = kit.at(yaw=yaw).at(0.22, pitch=-0.22)
        framed(leaf, around(0, 0.55), (0, 0.95), menu, kit.palette.wood, 0.05)
