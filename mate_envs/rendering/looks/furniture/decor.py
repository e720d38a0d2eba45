"""What many kinds of room have: plants, bins, pictures, clocks and signs."""

import math

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.furniture import ornaments
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import (
    BLACK,
    BROWN,
    GREY,
    LEAF,
    RED,
    STEEL,
    WHITE,
    YELLOW,
)
from mate_envs.rendering.looks.furniture.parts import (
    DISC,
    DOME,
    GOLDEN_ANGLE,
    SLEEVE,
    around,
    framed,
    inset,
    shaded,
    shelves,
    split,
)
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.sampler import Sampler

_POT = ((0.4, 0), (0.5, 1), (0.44, 1), (0.43, 0.9))


def _second_poster(sampler: Sampler) -> Material:
    """`Palette.printed` keeps one material per function, so another poster needs its own."""
    return surfaces.poster(sampler)


def _pot(kit: Kit) -> None:
    kit.lathe(_POT, (0.3, 0.35), (0, 0, 0), kit.choice([WHITE, GREY, kit.accent()]), 12)
    kit.lathe(DISC, (0.27, 1), (0, 0, 0.32), BROWN)


def fig_tree(kit: Kit) -> None:
    """A tall plant with broad leaves, in a pot of 0.3 m."""
    _pot(kit)
    height = kit.uniform(1.1, 1.5)
    kit.rod(0.028, [(0, 0, 0.3), (0.015, 0.01, 0.7), (0, 0, height)], BROWN)
    count = 26
    for i in range(count):
        rise = i / (count - 1)
        pitch = -0.1 - 0.9 * rise**2 - kit.uniform(0, 0.4)
        stalk = kit.at(z=0.62 + rise * (height - 0.62), yaw=GOLDEN_ANGLE * i, pitch=pitch)
        stalk.leaf(kit.uniform(0.24, 0.31), 0.19, LEAF if i % 3 else shaded(LEAF, 1.35))


def yucca(kit: Kit) -> None:
    """A plant with tufts of narrow leaves, in a pot of 0.3 m."""
    _pot(kit)
    for y, height in ((-0.04, kit.uniform(0.55, 0.75)), (0.04, kit.uniform(0.95, 1.25))):
        kit.rod(0.045, [(0, y / 2, 0.3), (0, y, height)], BROWN)
        for i in range(14):
            stalk = kit.at(0, y, height - 0.02, GOLDEN_ANGLE * i, -0.2 - 0.1 * i)
            stalk.leaf(0.28 + 0.014 * i, 0.07, LEAF if i % 3 else shaded(LEAF, 1.35))


def pedal_bin(kit: Kit) -> None:
    """A round bin of 0.3 m."""
    colour = kit.choice([STEEL, WHITE, kit.accent()])
    height = kit.uniform(0.36, 0.5)
    kit.lathe(SLEEVE, (0.3, height), (0, 0, 0), colour, 12)
    for z in (0, height - 0.02):
        kit.post((0.308, 0.025), (0, 0, z), BLACK, 12)
    kit.lathe(DOME, (0.3, 0.05), (0, 0, height), colour, 12)
    kit.box((0.13, 0.19), around(0, 0.08), (0.02, 0.035), BLACK)


def pictures(kit: Kit) -> None:
    """One large picture, or two smaller ones."""
    posters = [surfaces.poster, _second_poster]
    count = kit.integer(1, 2)
    width = kit.uniform(0.7, 1.1) if count == 1 else kit.uniform(1.0, 1.3)
    bottom = kit.uniform(1.3, 1.42)
    z = (bottom, bottom + kit.uniform(0.6, 0.78))
    frame = kit.choice([BLACK, kit.palette.wood])
    for y, poster in zip(split((0, width), count, 0.08), kit.rng.permutation(2), strict=False):
        framed(kit, y, z, WHITE, frame)
        kit.panel(0.034, inset(y, 0.07), inset(z, 0.07), kit.palette.printed(posters[poster]))


def wall_shelves(kit: Kit) -> None:
    """Two floating shelves with ornaments."""
    y = (0, kit.uniform(0.65, 1.0))
    shelves(kit, 0.25, y, (1.45, 1.82), kit.palette.wood, ornaments.HOME, 0.9)


def clock(kit: Kit) -> None:
    """A round clock."""
    size = kit.uniform(0.3, 0.38)
    face = kit.at(z=kit.uniform(2.0, 2.15))
    face.wheel((size, 0.035), (0, 0, 0), kit.choice([BLACK, kit.accent()]), 16)
    face.at(0.037, pitch=math.pi / 2).lathe(DISC, (0.87 * size, 1), (0, 0, 0), WHITE, 16)
    for hour in range(12):
        tick = face.at(roll=hour * math.pi / 6)
        tick.panel(0.039, around(0, 0.01), (0.33 * size, 0.4 * size), BLACK)
    for length in (0.22, 0.34):
        hand = face.at(roll=kit.uniform(0, 2 * math.pi))
        hand.panel(0.04, around(0, 0.014), (-0.02, length * size), BLACK)


def warning_sign(kit: Kit) -> None:
    """A yellow triangle on a plate."""
    sign = kit.at(z=kit.uniform(1.6, 1.8))
    framed(sign, around(0, 0.36), (-0.24, 0.22), WHITE, WHITE)
    for x, size, colour in ((0.034, 0.37, BLACK), (0.036, 0.29, YELLOW)):
        sign.at(x, pitch=math.pi / 2).lathe(DISC, (size, 1), (0, 0, 0), colour, 3)
    for z in ((-0.055, -0.03), (-0.015, 0.08)):
        sign.panel(0.038, around(0, 0.022), z, BLACK)
    for line in (-0.14, -0.185):
        sign.panel(0.034, around(0, kit.uniform(0.18, 0.28)), around(line, 0.022), BLACK)


def extinguisher(kit: Kit) -> None:
    """A fire extinguisher on the wall, below its sign."""
    body = ((0, 0), (0.5, 0), (0.5, 0.82), (0.35, 0.95), (0.1, 1))
    kit.lathe(body, (0.16, 0.46), (0.09, 0, 0.7), RED)
    kit.lathe(SLEEVE, (0.164, 0.13), (0.09, 0, 0.85), WHITE)
    kit.box((0.07, 0.11), (-0.03, 0.08), (1.15, 1.21), BLACK)
    kit.rod(0.022, [(0.09, 0, 1.18), (0.09, -0.11, 1.13), (0.09, -0.11, 0.82)], BLACK)
    framed(kit, around(0, 0.2), (1.4, 1.6), RED, WHITE, 0.012)
    kit.panel(0.034, around(0, 0.05), (1.44, 1.56), WHITE)
