"""Plants and wall decoration that only `look="unseen"` gives."""

import math

from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import BLACK, BROWN, GLASS, LEAF, WHITE
from mate_envs.rendering.looks.furniture.parts import (
    BOWL,
    DISC,
    GOLDEN_ANGLE,
    SLEEVE,
    around,
    middle,
    split,
)

_URN = ((0.36, 0), (0.5, 0.35), (0.5, 0.7), (0.42, 1), (0, 0.95))
_STEM = ((0.42, 0), (0.5, 0.5), (0.42, 0.92), (0, 1))


def cactus(kit: Kit) -> None:
    """A cactus with two arms, in an urn of 0.3 m."""
    kit.lathe(_URN, (0.3, 0.36), (0, 0, 0), kit.accent(), 12)
    kit.lathe(_STEM, (0.14, kit.uniform(0.7, 1.1)), (0, 0, 0.33), LEAF, 7)
    for side in (-1, 1):
        z = kit.uniform(0.55, 0.8)
        kit.rod(0.085, [(0, 0, z), (0, 0.17 * side, z + 0.06)], LEAF)
        kit.lathe(_STEM, (0.095, kit.uniform(0.2, 0.35)), (0, 0.16 * side, z + 0.02), LEAF, 7)


def umbrella_stand(kit: Kit) -> None:
    """A drum of 0.3 m with furled umbrellas."""
    kit.post((0.3, 0.42), (0, 0, 0), kit.choice([BROWN, kit.accent()]), 12)
    kit.post((0.27, 0.005), (0, 0, 0.42), BLACK, 12)
    for i in range(kit.integer(2, 4)):
        umbrella = kit.at(yaw=1.7 * i).at(0.03, 0, 0.3, pitch=kit.uniform(0.1, 0.22))
        umbrella.lathe(((0.2, 0), (0.5, 0.9), (0, 1)), (0.08, 0.48), (0, 0, 0), kit.accent(), 5)
        umbrella.rod(0.016, [(0, 0, 0.45), (0, 0, 0.64), (0.04, 0, 0.67), (0.07, 0, 0.62)], BLACK)


def round_mirror(kit: Kit) -> None:
    """A round mirror."""
    size = kit.uniform(0.5, 0.75)
    kit.wheel((size, 0.03), (0, 0, 1.75), kit.palette.wood, 18)
    kit.wheel((size - 0.06, 0.004), (0.03, 0, 1.75), GLASS, 18)


def bunting(kit: Kit) -> None:
    """A string of pennants."""
    count = kit.integer(6, 9)
    string = [
        (0.02, 0.19 * i, 2.25 - 0.2 * math.sin(math.pi * i / count)) for i in range(count + 1)
    ]
    kit.rod(0.008, string, BLACK)
    for x, y, z in string[1:-1]:
        flag = kit.at(x, y, z - 0.05, roll=math.pi).at(pitch=math.pi / 2)
        flag.lathe(DISC, (0.2, 1), (0, 0, 0), kit.choice([WHITE, *kit.palette.accents]), 3)


def wall_hanging(kit: Kit) -> None:
    """A striped weaving with a fringe."""
    y = around(0, kit.uniform(0.5, 0.9))
    kit.rod(0.025, [(0.02, y[0] - 0.05, 2.15), (0.02, y[1] + 0.05, 2.15)], BROWN)
    for stripe in split((1.55, 2.14), kit.integer(4, 8)):
        kit.box((0, 0.02), y, stripe, kit.choice([WHITE, *kit.palette.accents]))
    for tassel in split(y, 9):
        kit.panel(0.01, around(middle(tassel), 0.025), (1.42, 1.55), WHITE)


def hanging_basket(kit: Kit) -> None:
    """Trailing ivy on a bracket."""
    kit.rod(0.016, [(0, 0, 2.3), (0.24, 0, 2.35), (0.24, 0, 1.95)], BLACK)
    kit.lathe(BOWL, (0.26, 0.14), (0.24, 0, 1.85), BROWN)
    kit.lathe(SLEEVE, (0.2, 0.05), (0.24, 0, 1.97), LEAF)
    for i in range(18):
        sprig = kit.at(0.24, 0, 2.06 - 0.022 * i, GOLDEN_ANGLE * i).at(0.09, pitch=0.07 * i - 0.2)
        sprig.leaf(0.13, 0.1, LEAF)
