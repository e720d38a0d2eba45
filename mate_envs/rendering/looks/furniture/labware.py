"""Glassware and instruments for a laboratory's benches. Each is centred on its origin."""

from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import BLACK, BROWN, GLASS, GREY, STEEL, WHITE
from mate_envs.rendering.looks.furniture.parts import DOME, SLEEVE, around, split

_LIQUID = ((0.5, 0), (0.33, 1))
_NECK = ((0.33, 0), (0.13, 0.55), (0.13, 1))
_REAGENT = ((0.5, 0), (0.5, 0.8), (0.2, 1))


def flasks(kit: Kit) -> None:
    """Two conical flasks with liquids."""
    for y in (-0.07, 0.07):
        size = kit.uniform(0.1, 0.14)
        kit.lathe(_LIQUID, (size, 0.55 * size), (0, y, 0), kit.accent(), 7)
        kit.lathe(_NECK, (size, 1.1 * size), (0, y, 0.55 * size), GLASS, 7)


def reagents(kit: Kit) -> None:
    """Bottles of chemicals, with labels."""
    colour = kit.choice([BROWN, BROWN, WHITE, GLASS])
    cap = kit.choice([BLACK, kit.accent()])
    for y in (-0.09, 0, 0.09)[: kit.integer(2, 3)]:
        height = kit.uniform(0.12, 0.2)
        kit.lathe(_REAGENT, (0.08, height), (0, y, 0), colour, 6)
        kit.box(around(0, 0.035), around(y, 0.035), (height, height + 0.025), cap)
        kit.panel(0.04, around(y, 0.045), (0.03, 0.085), WHITE)


def test_tubes(kit: Kit) -> None:
    """A rack of test tubes."""
    kit.box(around(0, 0.07), around(0, 0.25), (0, 0.05), WHITE)
    for y in split(around(0, 0.24), 6, 0.02):
        level = kit.uniform(0.09, 0.13)
        kit.panel(0, y, (0.05, level), kit.accent())
        kit.panel(0, y, (level, 0.17), GLASS)


def microscope(kit: Kit) -> None:
    """A microscope, seen from its side."""
    body = kit.at(yaw=kit.choice([-1, 1]) * kit.uniform(0.9, 1.4))
    body.box((-0.12, 0.12), around(0, 0.16), (0, 0.045), WHITE)
    body.box((-0.12, -0.05), around(0, 0.07), (0.045, 0.3), WHITE)
    body.box((-0.12, 0.07), around(0, 0.08), (0.3, 0.36), WHITE)
    body.box((-0.05, 0.11), around(0, 0.14), (0.14, 0.158), BLACK)
    body.box((-0.11, -0.06), around(0, 0.12), (0.08, 0.13), BLACK)
    body.rod(0.04, [(0.035, 0, 0.2), (0.035, 0, 0.3)], GREY)
    for y in (-0.025, 0.025):
        body.rod(0.036, [(0.03, y, 0.35), (0.13, y, 0.45)], BLACK)


def centrifuge(kit: Kit) -> None:
    """A centrifuge with a round lid."""
    kit.box(around(0, 0.36), around(0, 0.34), (0, 0.2), WHITE, 0.035)
    kit.lathe(DOME, (0.28, 0.05), (0, 0, 0.2), kit.palette.front, 10)
    kit.panel(0.182, around(0, 0.2), (0.07, 0.14), BLACK)


def balance(kit: Kit) -> None:
    """A balance in its glass case."""
    kit.box(around(0, 0.3), around(0, 0.21), (0, 0.07), WHITE)
    kit.panel(0.151, around(0, 0.12), (0.02, 0.055), BLACK)
    kit.box((-0.13, 0.07), around(0, 0.19), (0.07, 0.28), GLASS)
    kit.box((-0.14, 0.08), around(0, 0.2), (0.28, 0.295), GREY)


def retort_stand(kit: Kit) -> None:
    """A round flask in a clamp, above a hotplate."""
    kit.box(around(0, 0.18), around(0, 0.22), (0, 0.06), WHITE)
    kit.rod(0.014, [(0, -0.09, 0.06), (0, -0.09, 0.44)], STEEL)
    kit.rod(0.014, [(0, -0.11, 0.3), (0, 0.03, 0.3)], BLACK)
    kit.ball((0.14, 0.14, 0.14), (0, 0.02, 0.14), kit.accent())
    kit.lathe(SLEEVE, (0.04, 0.17), (0, 0.02, 0.2), GLASS, 6)


GLASSWARE = (flasks, reagents, reagents, test_tubes)
INSTRUMENTS = (microscope, microscope, centrifuge, balance, retort_stand, flasks)
