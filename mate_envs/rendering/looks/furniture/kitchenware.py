"""Things on a kitchen's worktops and shelves. Each is centred on its origin."""

from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import (
    BLACK,
    BROWN,
    GLASS,
    LEAF,
    RED,
    STEEL,
    WHITE,
    YELLOW,
)
from mate_envs.rendering.looks.furniture.parts import BOTTLE, BOWL, CONE, SLEEVE, TUB, around


def jars(kit: Kit) -> None:
    """Two storage jars."""
    colour = kit.choice([WHITE, GLASS, kit.accent()])
    for y in (-0.06, 0.06):
        height = kit.uniform(0.11, 0.21)
        kit.lathe(SLEEVE, (0.1, height), (0, y, 0), colour, 7)
        kit.post((0.105, 0.02), (0, y, height), BROWN, 7)


def bottles(kit: Kit) -> None:
    """Oil and vinegar."""
    for y in (-0.045, 0.045):
        colour = kit.choice([LEAF, BROWN, YELLOW])
        kit.lathe(BOTTLE, (0.07, kit.uniform(0.2, 0.29)), (0, y, 0), colour, 6)


def bowls(kit: Kit) -> None:
    """A stack of bowls."""
    colour = kit.choice([WHITE, kit.accent()])
    for i in range(kit.integer(2, 3)):
        kit.lathe(BOWL, (0.2, 0.07), (0, 0, 0.028 * i), colour)


def kettle(kit: Kit) -> None:
    """An electric kettle."""
    colour = kit.choice([STEEL, WHITE, kit.accent()])
    kit.post((0.17, 0.02), (0, 0, 0), BLACK)
    kit.lathe(CONE, (0.17, 0.19), (0, 0, 0.02), colour)
    kit.rod(0.024, [(0, 0.04, 0.21), (0, 0.125, 0.19), (0, 0.12, 0.07), (0, 0.07, 0.05)], BLACK)
    kit.rod(0.032, [(0, -0.05, 0.13), (0, -0.115, 0.2)], colour)


def toaster(kit: Kit) -> None:
    """A toaster."""
    kit.box(around(0, 0.16), around(0, 0.26), (0, 0.18), kit.choice([STEEL, kit.accent()]), 0.03)
    for x in (-0.03, 0.03):
        kit.sheet(around(x, 0.025), around(0, 0.17), 0.181, BLACK)
    kit.box((0.08, 0.095), around(0.05, 0.035), (0.04, 0.075), BLACK)


def coffee_maker(kit: Kit) -> None:
    """A filter coffee machine with its jug."""
    y = around(0, 0.19)
    kit.box((-0.11, -0.03), y, (0, 0.33), BLACK)
    kit.box((-0.03, 0.11), y, (0, 0.03), BLACK)
    kit.box((-0.03, 0.11), y, (0.22, 0.33), STEEL)
    kit.lathe(CONE, (0.14, 0.15), (0.04, 0, 0.03), GLASS)


def utensils(kit: Kit) -> None:
    """A pot of spoons before a chopping board."""
    kit.at(-0.08, pitch=-0.15).box((0, 0.018), around(0, 0.24), (0, 0.33), kit.palette.wood)
    kit.lathe(TUB, (0.11, 0.14), (0.04, 0.05, 0), kit.choice([WHITE, STEEL]), 7)
    for roll in (-0.25, 0.02, 0.25):
        spoon = kit.at(0.04, 0.05, 0.05, roll=roll)
        spoon.panel(0, around(0, 0.012), (0, 0.2), BLACK)
        spoon.panel(0, around(0, 0.04), (0.19, 0.25), BLACK)


def fruit_bowl(kit: Kit) -> None:
    """A bowl of fruit."""
    kit.lathe(BOWL, (0.26, 0.08), (0, 0, 0), kit.choice([WHITE, kit.palette.wood]), 10)
    for centre in ((0.04, 0, 0.09), (-0.02, 0.045, 0.095), (-0.02, -0.045, 0.09)):
        kit.ball((0.08, 0.08, 0.08), centre, kit.choice([RED, YELLOW]))


def saucepan(kit: Kit) -> None:
    """A pan with a lid."""
    height = kit.uniform(0.09, 0.17)
    kit.post((0.21, height), (0, 0, 0), kit.choice([STEEL, RED, kit.accent()]), 10)
    kit.box(around(0, 0.04), around(0, 0.28), (height - 0.035, height - 0.02), BLACK)
    kit.box(around(0, 0.03), around(0, 0.03), (height, height + 0.025), BLACK)


ON_SHELVES = (jars, jars, bottles, bowls)
ON_WORKTOPS = (jars, bottles, kettle, toaster, coffee_maker, utensils, fruit_bowl)
