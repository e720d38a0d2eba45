"""A bedroom's furniture, which only `look="unseen"` gives."""

import math

from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import BLACK, BROWN, GLASS, GLOW, WHITE
from mate_envs.rendering.looks.furniture.parts import (
    BOTTLE,
    DOME,
    TUB,
    around,
    cupboard,
    drawers,
    framed,
    inset,
    legs,
    middle,
    shelves,
    split,
)


def _night_table(kit: Kit) -> None:
    y = around(0, 0.42)
    legs(kit, (0.02, 0.36), inset(y, 0.02), 0.2, 0.035, BROWN)
    drawers(kit, 0.37, y, (0.2, 0.52), kit.palette.wood, 2)
    kit.lathe(TUB, (0.07, 0.14), (0.18, 0, 0.52), BLACK)
    kit.ball((0.22, 0.22, 0.22), (0.18, 0, 0.75), GLOW)


def double_bed(kit: Kit) -> None:
    """A double bed between two night tables."""
    y = around(0, kit.choice([1.4, 1.6, 1.8]))
    headboard = kit.uniform(1.0, 1.25)
    legs(kit, (0.05, 2.05), y, 0.14, 0.07, BROWN)
    kit.box((0.05, 2.1), inset(y, -0.04), (0.14, 0.34), kit.palette.wood)
    for pad in split(inset(y, -0.06), kit.integer(1, 4)):
        kit.box((0, 0.11), pad, (0.2, headboard), kit.palette.curtain, 0.04)
    kit.box((0.11, 2.06), y, (0.32, 0.54), WHITE, 0.06)
    kit.box((0.72, 2.09), inset(y, -0.03), (0.33, 0.59), kit.palette.cloth, 0.08)
    kit.box((0.66, 0.92), inset(y, -0.04), (0.36, 0.61), WHITE, 0.07)
    kit.box((1.5, 1.92), inset(y, -0.055), (0.27, 0.605), kit.accent(), 0.07)
    for half in split(y, 2, 0.1):
        kit.at(0.15, 0, 0.72, pitch=0.55).box((0, 0.44), half, (0, 0.14), WHITE, 0.068)
    for side in (-1, 1):
        _night_table(kit.at(y=side * (y[1] + 0.33)))


def wardrobe(kit: Kit) -> None:
    """A wardrobe with a cornice and a mirror, and a suitcase on top."""
    doors = kit.integer(2, 3)
    y = (0, 0.48 * doors)
    material = kit.choice([kit.palette.upright_wood, kit.palette.front])
    legs(kit, (0, 0.55), y, 0.08, 0.07, BROWN)
    for half in split(y, 2):
        drawers(kit, 0.56, half, (0.08, 0.36), material, 1)
    cupboard(kit, 0.56, y, (0.36, 2.0), material)
    kit.panel(0.582, (0.09, 0.37), (0.5, 1.88), GLASS)
    kit.box((0, 0.61), inset(y, -0.03), (2.0, 2.06), material)
    kit.box((0.06, 0.52), around(middle(y), 0.66), (2.06, 2.27), kit.accent(), 0.04)


def dressing_table(kit: Kit) -> None:
    """A dressing table with a folding mirror, scent bottles and a pouffe."""
    y = around(0, kit.uniform(0.9, 1.15))
    legs(kit, (0.02, 0.4), inset(y, 0.02), 0.62, 0.04, kit.palette.wood)
    for half in split(y, 2):
        drawers(kit, 0.41, half, (0.62, 0.76), kit.palette.front, 1)
    for side in (-1, 0, 1):
        wing = kit.at(0.04 + 0.045 * abs(side), 0.32 * side, 0.76, -0.4 * side)
        width, height = (0.22, 0.5) if side else (0.44, 0.64)
        framed(wing, around(0, width), (0, height), GLASS, kit.palette.wood)
    for place in (-0.36, -0.28, 0.33):
        kit.lathe(BOTTLE, (0.055, kit.uniform(0.08, 0.16)), (0.2, place, 0.76), kit.accent(), 6)
    kit.post((0.38, 0.38), (0.46, 0, 0), kit.palette.cloth, 12)
    kit.lathe(DOME, (0.38, 0.06), (0.46, 0, 0.38), kit.palette.cloth, 12)


def clothes_rail(kit: Kit) -> None:
    """Clothes on hangers."""
    y = (0, kit.uniform(0.85, 1.2))
    kit.rod(0.03, [(0.28, 0, 0.02), (0.28, 0, 1.65), (0.28, y[1], 1.65), (0.28, y[1], 0.02)], BLACK)
    for end in y:
        kit.box((0.05, 0.51), around(end, 0.03), (0, 0.03), BLACK)
    for place in split(inset(y, 0.1), int(y[1] / 0.11)):
        garment = kit.at(0.28, middle(place), 1.56, kit.uniform(0.2, 0.45))
        colour = kit.choice([WHITE, kit.palette.curtain, *kit.palette.accents])
        garment.box(around(0, 0.44), around(0, 0.04), (-kit.uniform(0.6, 1.1), -0.02), colour)
        garment.rod(0.014, [(-0.2, 0, -0.02), (0, 0, 0.08), (0.2, 0, -0.02)], BROWN)


def _folded_linen(kit: Kit) -> None:
    for layer in split((0, 0.2), 4, 0.005)[: kit.integer(2, 4)]:
        kit.box(around(0, 0.28), around(0, 0.27), layer, kit.choice([WHITE, kit.accent()]))


def linen_shelves(kit: Kit) -> None:
    """Low shelves of folded linen."""
    y = (0, kit.choice([0.65, 0.95]))
    legs(kit, (-0.005, 0.355), inset(y, -0.005), 1.0, 0.04, kit.palette.wood)
    shelves(kit, 0.35, y, (0.12, 0.52, 0.92), kit.palette.wood, [_folded_linen])


def laundry_basket(kit: Kit) -> None:
    """A basket with a towel over its rim."""
    kit.lathe(TUB, (0.42, 0.55), (0, 0, 0), kit.palette.cardboard, 10)
    kit.ball((0.36, 0.36, 0.16), (0, 0, 0.55), WHITE)
    towel = kit.at(yaw=kit.uniform(-1, 1) * math.pi / 4)
    towel.box((0.05, 0.23), around(0, 0.18), (0.3, 0.6), kit.accent(), 0.03)
