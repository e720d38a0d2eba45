"""A storeroom's racks and goods, which only `look="unseen"` gives."""

import math
from itertools import pairwise

from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import BLACK, GREY, RED, WHITE, YELLOW
from mate_envs.rendering.looks.furniture.parts import (
    SLEEVE,
    around,
    fill,
    framed,
    inset,
    middle,
    shaded,
    split,
)
from mate_envs.rendering.looks.modelling.material import Material

_BEAM = Material((0.88, 0.4, 0.1), roughness=0.5)
_PALLET_M = 0.13


def _pallet(kit: Kit) -> None:
    for y in (-0.45, 0, 0.45):
        kit.box(around(0, 0.8), around(y, 0.1), (0, 0.105), kit.palette.wood)
    kit.box(around(0, 0.8), around(0, 1.0), (0.105, _PALLET_M), kit.palette.wood)


def _parcels(kit: Kit) -> None:
    _pallet(kit)
    for y in split(around(0, 0.98), kit.integer(2, 3), 0.025):
        for z in split((_PALLET_M, 0.75), 2, 0.008)[: kit.choice([1, 2, 2])]:
            face = kit.uniform(0.33, 0.39)
            kit.box((-0.38, face), y, z, kit.palette.cardboard)
            kit.panel(face + 0.001, around(middle(y), 0.05), (z[1] - 0.1, z[1]), _BEAM)
            kit.panel(face + 0.001, (y[0] + 0.03, y[0] + 0.13), (z[0] + 0.04, z[0] + 0.11), WHITE)


def _sacks(kit: Kit) -> None:
    _pallet(kit)
    for level in range(kit.integer(2, 3)):
        for y in (-0.24, 0.24):
            sack = kit.at(0, y, _PALLET_M + 0.09 + 0.17 * level, kit.uniform(-0.1, 0.1))
            sack.box(around(0, 0.74), around(0, 0.47), around(0, 0.18), WHITE, 0.085)


def _canisters(kit: Kit) -> None:
    _pallet(kit)
    colour = kit.accent()
    for y in split(around(0, 0.98), 4, 0.03):
        kit.box(around(0, 0.72), y, (_PALLET_M, 0.52), colour)
        kit.box((0.26, 0.32), around(middle(y), 0.06), (0.52, 0.57), BLACK)
        kit.panel(0.361, inset(y, 0.04), (0.25, 0.4), WHITE)


_LOADS = (_parcels, _parcels, _parcels, _sacks, _canisters)


def pallet_rack(kit: Kit) -> None:
    """Racking with pallets on three levels."""
    y = (0, 1.1 * kit.integer(1, 2))
    for side in (-0.04, y[1] + 0.04):
        for x in (0.04, 0.86):
            kit.box(around(x, 0.07), around(side, 0.07), (0, 2.75), kit.palette.front)
        for low, high in pairwise((0.2, 1.0, 1.8, 2.6)):
            kit.rod(0.035, [(0.04, side, low), (0.86, side, high)], GREY)
    for z in (0, 0.98, 1.94):
        if z:
            for x in (0.04, 0.86):
                kit.box(around(x, 0.05), y, (z - 0.1, z), _BEAM)
        fill(kit.at(0.46, 0, z), y, _LOADS, 0.95, 1.05)


def loaded_pallet(kit: Kit) -> None:
    """A pallet of goods, perhaps on some empty ones."""
    empties = kit.choice([0, 0, 2, 3])
    for level in range(empties):
        _pallet(kit.at(z=level * _PALLET_M, yaw=kit.uniform(-0.05, 0.05)))
    kit.choice(_LOADS)(kit.at(z=empties * _PALLET_M))


def crates(kit: Kit) -> None:
    """Stacks of plastic crates."""
    count = kit.integer(1, 2)
    for y in split((0, 0.62 * count), count, 0.03):
        for level in range(kit.integer(2, 5)):
            colour = kit.accent()
            z = (0.3 * level, 0.3 * level + 0.26)
            kit.box((0.01, 0.4), inset(y, 0.01), z, shaded(colour))
            kit.box((0, 0.41), y, (z[1], z[1] + 0.04), colour)
            kit.panel(0.401, around(middle(y), 0.14), (z[1] - 0.07, z[1] - 0.025), BLACK)


def drums(kit: Kit) -> None:
    """Steel drums."""
    for i in range(kit.integer(1, 2)):
        colour = kit.accent()
        kit.post((0.56, 0.88), (0, 0.6 * i, 0), colour, 12)
        for z in (0.28, 0.58, 0.87):
            kit.lathe(SLEEVE, (0.575, 0.025), (0, 0.6 * i, z), shaded(colour, 0.6), 12)
        kit.post((0.07, 0.015), (0.17, 0.6 * i, 0.88), GREY, 6)


def sack_truck(kit: Kit) -> None:
    """A two-wheeled truck with a parcel."""
    paint = kit.choice([RED, YELLOW])
    for y in (-0.18, 0.18):
        kit.rod(0.03, [(0.14, y, 0.02), (0.14, y, 1.1), (0.02, y, 1.25)], paint)
        kit.at(0.11, 1.4 * y, 0.12, roll=math.pi / 2).post((0.24, 0.06), (0, 0, -0.03), BLACK, 10)
    for z in (0.45, 0.75, 1.05):
        kit.box((0.13, 0.15), around(0, 0.36), around(z, 0.04), paint)
    kit.box((0.14, 0.42), around(0, 0.4), (0, 0.02), GREY)
    kit.box((0.17, 0.5), around(0, 0.4), (0.02, kit.uniform(0.3, 0.6)), kit.palette.cardboard)


def bay_label(kit: Kit) -> None:
    """A large bar code that names a bay."""
    y = (0, 0.6)
    framed(kit, y, (1.7, 2.1), WHITE, YELLOW, 0.04)
    for bar in split(inset(y, 0.08), 12):
        kit.panel(0.034, around(middle(bar), kit.uniform(0.008, 0.03)), (1.78, 2.02), BLACK)
