"""Tableware, food and drink."""

import numpy as np

from mate_envs.rendering.looks.clutter.things.parts import (
    BLACK,
    BROWN,
    GLASS,
    GREY,
    LEAF,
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
    vessel,
)
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.lofts import sweep


def mug(thing: Builder, kit: Kit) -> None:
    """Model a mug, perhaps with coffee, as the `thing`, from the `kit`."""
    radius = kit.sampler.uniform(0.034, 0.041)
    height = kit.sampler.uniform(0.078, 0.1)
    glaze = kit.accent(WHITE, BLACK)
    vessel(thing, radius * kit.sampler.uniform(0.85, 1), radius, height, glaze)
    loop = ring(0.027, 6, -np.pi / 2, np.pi / 2)
    thing.add(sweep([(radius - 0.004 + x, 0, height / 2 + z) for x, z in loop], 0.01, 5), glaze)
    if kit.sampler.chance(0.6):
        thing.lathe([(radius - 0.003, 0), (0, 0)], (0, 0, 0.8 * height), BROWN)


def drinking_glass(thing: Builder, kit: Kit) -> None:
    """Model a glass of juice as the `thing`, from the `kit`."""
    height = kit.sampler.uniform(0.085, 0.125)
    level = kit.sampler.uniform(0.4, 0.8)
    surface = (0.024 + 0.008 * level, level * height)
    juice = kit.sampler.choice((ORANGE, RED, WHITE, BROWN))
    thing.lathe([(0.024, 0.006), surface, (0, surface[1])], ORIGIN, juice)
    vessel(thing, 0.027, 0.035, height, GLASS)


def bowl(thing: Builder, kit: Kit) -> None:
    """Model a bowl as the `thing`, from the `kit`."""
    radius = kit.sampler.uniform(0.05, 0.068)
    shape = [(0.45, 0), (0.82, 0.3), (1, 0.8), (0.95, 0.8), (0.76, 0.33), (0.4, 0.1), (0, 0.07)]
    thing.lathe((radius * np.array(shape)).tolist(), ORIGIN, kit.accent(WHITE, STEEL, TAN), 14)


def plate(thing: Builder, kit: Kit) -> None:
    """Model a side plate with biscuits as the `thing`, from the `kit`."""
    radius = kit.sampler.uniform(0.065, 0.08)
    profile = [(0.6 * radius, 0), (radius, 0.014), (0.62 * radius, 0.004), (0, 0.004)]
    thing.lathe(profile, ORIGIN, WHITE, 16)
    for layer in range(kit.sampler.integer(1, 3)):
        x, y = kit.sampler.rng.uniform(-0.02, 0.02, 2)
        disc(thing, 0.026, 0.007, (x, y, 0.004 + 0.007 * layer), kit.sampler.choice((TAN, BROWN)))


def cutlery(thing: Builder, kit: Kit) -> None:
    """Model a knife and a spoon as the `thing`, from the `kit`."""
    handle = kit.accent(STEEL, STEEL, BLACK)
    thing.box((0.09, 0.013, 0.007), (-0.045, 0.02, 0.0035), handle)
    thing.ellipsoid((0.11, 0.019, 0.003), (0.04, 0.022, 0.003), STEEL, 8)
    thing.box((0.115, 0.009, 0.005), (-0.03, -0.018, 0.0025), handle)
    thing.ellipsoid((0.052, 0.034, 0.008), (0.05, -0.018, 0.004), STEEL, 8)


def round_fruit(thing: Builder, kit: Kit) -> None:
    """Model an apple, an orange or a tomato as the `thing`, from the `kit`."""
    radius = kit.sampler.uniform(0.03, 0.039)
    shape = [(0.35, 0), (0.78, 0.28), (1, 0.9), (0.92, 1.4), (0.62, 1.78), (0.28, 1.85), (0, 1.72)]
    peel = kit.sampler.choice((RED, RED, ORANGE, YELLOW))
    thing.lathe((radius * np.array(shape)).tolist(), ORIGIN, peel, 10)
    thing.add(sweep([(0, 0, 1.7 * radius), (0.003, 0, 2.1 * radius)], 0.003, 4), BROWN)


def banana(thing: Builder, kit: Kit) -> None:
    """Model a banana as the `thing`, from the `kit`."""
    bend = kit.sampler.uniform(0.55, 0.85)
    line = [(x, y, 0.013) for x, y in ring(0.075 / bend, 7, -bend, bend)]
    thing.add(sweep(line, (0.007, 0.024, 0.029, 0.03, 0.028, 0.02, 0.007)), YELLOW)
    thing.box((0.008, 0.012, 0.008), line[-1], BROWN)


def drink_can(thing: Builder, kit: Kit) -> None:
    """Model a drink can as the `thing`, from the `kit`."""
    radius, height = kit.sampler.choice(((0.033, 0.115), (0.027, 0.134), (0.029, 0.09)))
    thing.lathe([(radius, 0), (radius, height - 0.01)], ORIGIN, kit.label)
    rim = radius - 0.005
    thing.lathe(
        [(radius, -0.01), (rim, 0), (rim - 0.002, -0.003), (0, -0.003)], (0, 0, height), STEEL
    )
    thing.box((0.022, 0.011, 0.002), (0.006, 0, height - 0.002), GREY)


def drink_bottle(thing: Builder, kit: Kit) -> None:
    """Model a small glass bottle as the `thing`, from the `kit`."""
    height = kit.sampler.uniform(0.15, 0.2)
    profile = [(0.027, 0), (0.027, 0.55 * height), (0.014, 0.75 * height), (0.011, height)]
    thing.lathe(profile, ORIGIN, kit.sampler.choice((BROWN, LEAF)))
    thing.lathe([(0.0276, 0.15 * height), (0.0276, 0.48 * height)], ORIGIN, kit.label)
    disc(thing, 0.013, 0.008, (0, 0, height - 0.004), kit.accent(STEEL))


def jam_jar(thing: Builder, kit: Kit) -> None:
    """Model a jar of jam or honey as the `thing`, from the `kit`."""
    radius = kit.sampler.uniform(0.028, 0.036)
    height = kit.sampler.uniform(0.06, 0.09)
    profile = [(radius, 0), (radius, height - 0.008), (radius - 0.005, height)]
    thing.lathe(profile, ORIGIN, kit.sampler.choice((RED, ORANGE, BROWN)))
    thing.lathe([(radius + 0.0006, 0.012), (radius + 0.0006, height - 0.018)], ORIGIN, kit.label)
    disc(thing, radius - 0.002, 0.012, (0, 0, height), kit.accent(STEEL, WHITE))


def food_box(thing: Builder, kit: Kit) -> None:
    """Model an upright box of tea or biscuits as the `thing`, from the `kit`."""
    depth = kit.sampler.uniform(0.035, 0.05)
    width = kit.sampler.uniform(0.07, 0.11)
    height = kit.sampler.uniform(0.09, 0.15)
    slab(thing, (depth, width, height), 0, kit.accent(WHITE))
    label_height = 0.65 * width
    label_size = (depth + 0.001, width + 0.001, label_height)
    slab(thing, label_size, 0.93 * height - label_height, kit.label)


def sugar_lumps(thing: Builder, kit: Kit) -> None:
    """Model two lumps of sugar as the `thing`, from the `kit`."""
    for x in (-0.009, 0.009):
        lump = thing.at((x, 0, 0), yaw=kit.sampler.uniform(-0.3, 0.3))
        slab(lump, (0.013, 0.016, 0.011), 0, kit.sampler.choice((WHITE, TAN)))
