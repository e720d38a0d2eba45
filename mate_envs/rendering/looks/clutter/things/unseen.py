"""Toys and odds and ends that only `look="unseen"` gives."""

import numpy as np

from mate_envs.rendering.looks.clutter.things.parts import (
    BLACK,
    BROWN,
    GLASS,
    GREY,
    ORANGE,
    ORIGIN,
    RED,
    STEEL,
    TAN,
    WHITE,
    YELLOW,
    Kit,
    disc,
    ring,
    slab,
)
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.lofts import sweep


def teapot(thing: Builder, kit: Kit) -> None:
    """Model a small teapot as the `thing`, from the `kit`."""
    glaze = kit.accent(WHITE, BLACK)
    belly = [(0.028, 0), (0.043, 0.02), (0.044, 0.042), (0.033, 0.064), (0.02, 0.07), (0, 0.076)]
    thing.lathe(belly, ORIGIN, glaze)
    thing.ellipsoid((0.014, 0.014, 0.014), (0, 0, 0.08), TAN, 6)
    spout = [(0.036, 0, 0.024), (0.056, 0, 0.036), (0.068, 0, 0.064)]
    thing.add(sweep(spout, (0.022, 0.014, 0.009)), glaze)
    loop = ring(0.022, 5, np.pi / 2, 3 * np.pi / 2)
    thing.add(sweep([(x - 0.038, 0, 0.038 + z) for x, z in loop], 0.008, 5), glaze)


def hourglass(thing: Builder, kit: Kit) -> None:
    """Model an hourglass as the `thing`, from the `kit`."""
    frame = kit.sampler.choice((BROWN, TAN, BLACK))
    for z in (0, 0.11):
        disc(thing, 0.034, 0.008, (0, 0, z), frame)
    for x, y in ring(0.029, 4)[:3]:
        thing.lathe([(0.003, 0), (0.003, 0.11)], (x, y, 0), frame, 4)
    bulbs = [(0.02, 0.008), (0.023, 0.03), (0.003, 0.059), (0.023, 0.088), (0.02, 0.11)]
    thing.lathe(bulbs, ORIGIN, GLASS, 10)
    thing.lathe([(0.019, 0.008), (0.02, 0.02), (0, 0.036)], ORIGIN, kit.accent(YELLOW), 8)


def alarm_clock(thing: Builder, kit: Kit) -> None:
    """Model an alarm clock with two bells as the `thing`, from the `kit`."""
    thing.cylinder(0.076, (-0.016, 0, 0.046), (0.016, 0, 0.046), kit.accent(RED), 12)
    thing.cylinder(0.064, (0, 0, 0.046), (0.017, 0, 0.046), WHITE, 12)
    for length in (0.018, 0.027):
        hand = thing.at((0.0175, 0, 0.046), roll=kit.sampler.uniform(0, 2 * np.pi))
        hand.panel(0.003, length, (0, 0, length / 2), BLACK)
    for side in (-1, 1):
        bell = thing.at((0, 0, 0.046), roll=0.55 * side)
        bell.lathe([(0, 0.036), (0.017, 0.04), (0.012, 0.05), (0, 0.054)], ORIGIN, STEEL, 8)
        thing.box((0.024, 0.005, 0.018), (0, 0.023 * side, 0.009), STEEL)


def rubber_duck(thing: Builder, kit: Kit) -> None:
    """Model a rubber duck as the `thing`, from the `kit`."""
    rubber = kit.accent(YELLOW, YELLOW, YELLOW, YELLOW)
    body = [(0.032, 0, 0.022), (0.018, 0, 0.023), (-0.012, 0, 0.023), (-0.04, 0, 0.042)]
    thing.add(sweep(body, (0.026, 0.048, 0.05, 0.008), 8), rubber)
    thing.ellipsoid((0.036, 0.034, 0.034), (0.016, 0, 0.056), rubber, 8)
    thing.ellipsoid((0.024, 0.018, 0.007), (0.035, 0, 0.053), ORANGE, 6)
    for side in (-1, 1):
        thing.box((0.004, 0.004, 0.005), (0.027, 0.011 * side, 0.062), BLACK)


def chess_piece(thing: Builder, kit: Kit) -> None:
    """Model a chess king as the `thing`, from the `kit`."""
    wood = kit.sampler.choice((BLACK, WHITE, TAN))
    foot = [(0.021, 0), (0.021, 0.008), (0.011, 0.02), (0.007, 0.055)]
    crown = [(0.015, 0.06), (0.008, 0.065), (0.014, 0.085), (0, 0.09)]
    thing.lathe(foot + crown, ORIGIN, wood, 10)
    slab(thing, (0.004, 0.005, 0.02), 0.088, wood)
    slab(thing, (0.004, 0.016, 0.005), 0.097, wood)


def toy_car(thing: Builder, kit: Kit) -> None:
    """Model a toy car as the `thing`, from the `kit`."""
    paint = kit.accent(RED, YELLOW)
    slab(thing, (0.075, 0.03, 0.012), 0.004, paint)
    thing.box((0.036, 0.026, 0.009), (-0.006, 0, 0.02), GREY)
    thing.box((0.034, 0.027, 0.002), (-0.007, 0, 0.0255), paint)
    for x in (-0.023, 0.023):
        thing.cylinder(0.015, (x, -0.018, 0.0075), (x, 0.018, 0.0075), BLACK)


def doughnut(thing: Builder, kit: Kit) -> None:
    """Model an iced doughnut as the `thing`, from the `kit`."""
    thing.lathe([(0.034, 0), (0.043, 0.008), (0.043, 0.015)], ORIGIN, TAN)
    icing = [(0.043, 0.015), (0.037, 0.024), (0.027, 0.027), (0.017, 0.022), (0.013, 0.012)]
    thing.lathe([*icing, (0.018, 0)], ORIGIN, kit.accent(BROWN, WHITE))


def scissors(thing: Builder, kit: Kit) -> None:
    """Model a pair of scissors as the `thing`, from the `kit`."""
    grip = kit.accent(ORANGE, BLACK)
    opening = kit.sampler.uniform(0.05, 0.25)
    bow = [(0.017, 0), (0.017, 0.007), (0.011, 0.007), (0.011, 0)]
    for side in (-1, 1):
        half = thing.at(yaw=side * opening)
        half.ellipsoid((0.115, 0.011, 0.003), (0.025, 0, 0.004 + 0.001 * side), STEEL, 6)
        half.lathe(bow, (-0.042, -0.012 * side, 0), grip, 8)


def dominoes(thing: Builder, kit: Kit) -> None:
    """Model two dominoes as the `thing`, from the `kit`."""
    for y in (-0.018, 0.018):
        tile = thing.at((0, y, 0), yaw=kit.sampler.uniform(-0.2, 0.2))
        slab(tile, (0.05, 0.025, 0.008), 0, BLACK)
        tile.sheet(0.0015, 0.02, (0, 0, 0.0084), WHITE)
        for x, across in ((-0.018, -0.006), (-0.007, 0.006), (0.0125, 0)):
            tile.sheet(0.004, 0.004, (x, across, 0.0084), WHITE)


def comb(thing: Builder, kit: Kit) -> None:
    """Model a comb as the `thing`, from the `kit`."""
    plastic = kit.accent(BLACK, BROWN)
    slab(thing, (0.135, 0.012, 0.005), 0, plastic)
    for x in np.linspace(-0.065, 0.065, 14):
        thing.sheet(0.005, 0.026, (x, 0.018, 0.003), plastic)


def wristwatch(thing: Builder, kit: Kit) -> None:
    """Model a watch with its strap laid flat as the `thing`, from the `kit`."""
    slab(thing, (0.18, 0.018, 0.003), 0, kit.accent(BROWN, BLACK))
    disc(thing, 0.0205, 0.009, ORIGIN, STEEL)
    disc(thing, 0.017, 0.0005, (0, 0, 0.009), WHITE)
    hand = thing.at(yaw=kit.sampler.uniform(0, 2 * np.pi))
    hand.sheet(0.015, 0.002, (0.006, 0, 0.01), BLACK)


def die(thing: Builder, kit: Kit) -> None:
    """Model a die as the `thing`, from the `kit`."""
    slab(thing, (0.02, 0.02, 0.02), 0, kit.sampler.choice((WHITE, RED, YELLOW)))
    for offset in (-0.0055, 0, 0.0055):
        thing.sheet(0.004, 0.004, (offset, offset, 0.0204), BLACK)
    thing.panel(0.004, 0.004, (0.0104, 0, 0.01), BLACK)


def marble(thing: Builder, kit: Kit) -> None:
    """Model a marble as the `thing`, from the `kit`."""
    thing.ellipsoid((0.02, 0.02, 0.02), (0, 0, 0.01), kit.accent(), 8)


def toy_brick(thing: Builder, kit: Kit) -> None:
    """Model a building brick with two studs as the `thing`, from the `kit`."""
    plastic = kit.accent(RED, YELLOW)
    slab(thing, (0.032, 0.016, 0.014), 0, plastic)
    for x in (-0.008, 0.008):
        disc(thing, 0.005, 0.003, (x, 0, 0.014), plastic)
