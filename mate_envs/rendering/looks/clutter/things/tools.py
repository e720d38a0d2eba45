"""Things from a workbench."""

import numpy as np

from mate_envs.rendering.looks.clutter.things.parts import (
    BLACK,
    BROWN,
    GREY,
    ORANGE,
    ORIGIN,
    RED,
    STEEL,
    TAN,
    WHITE,
    YELLOW,
    Kit,
    along_x,
    disc,
    ring,
    slab,
)
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.lofts import sweep


def screwdriver(thing: Builder, kit: Kit) -> None:
    """Model a screwdriver as the `thing`, from the `kit`."""
    lying = along_x(thing, 0.012)
    grip = [(0, -0.085), (0.012, -0.078), (0.012, -0.02), (0.008, -0.01), (0.011, 0), (0, 0.002)]
    lying.lathe(grip, ORIGIN, kit.accent(RED, YELLOW), 8)
    reach = kit.sampler.uniform(0.06, 0.1)
    lying.lathe([(0.003, 0), (0.003, reach - 0.01), (0, reach)], ORIGIN, STEEL, 6)


def spanner(thing: Builder, kit: Kit) -> None:
    """Model a spanner with one open and one closed end as the `thing`, from the `kit`."""
    half = kit.sampler.uniform(0.05, 0.07)
    slab(thing, (2 * half, 0.014, 0.005), 0, STEEL)
    eye = [(0.014, 0), (0.014, 0.007), (0.008, 0.007), (0.008, 0)]
    thing.lathe(eye, (-half - 0.01, 0, 0), STEEL, 8)
    jaw = [(half + 0.012 + x, y, 0.004) for x, y in ring(0.012, 6, 0.8, 2 * np.pi - 0.8)]
    thing.add(sweep(jaw, (0.005, 0.009, 0.01, 0.01, 0.009, 0.005), 4), STEEL)


def hammer(thing: Builder, kit: Kit) -> None:
    """Model a hammer as the `thing`, from the `kit`."""
    lying = along_x(thing, 0.012)
    lying.lathe([(0.011, -0.03), (0.008, 0.1)], ORIGIN, TAN, 6)
    lying.lathe(
        [(0, -0.11), (0.012, -0.108), (0.012, -0.03), (0, -0.028)], ORIGIN, kit.accent(BLACK), 6
    )
    thing.box((0.022, 0.05, 0.022), (0.1, 0.012, 0.011), GREY)
    thing.add(sweep([(0.1, -0.01, 0.011), (0.096, -0.045, 0.011)], (0.022, 0.006), 4), GREY)


def tape_roll(thing: Builder, kit: Kit) -> None:
    """Model a roll of sticky tape as the `thing`, from the `kit`."""
    radius = kit.sampler.uniform(0.03, 0.045)
    height = kit.sampler.uniform(0.015, 0.026)
    core = 0.72 * radius
    tape = kit.sampler.choice((GREY, BLACK, RED, YELLOW))
    thing.lathe([(radius, 0), (radius, height), (core, height)], ORIGIN, tape, 14)
    thing.lathe([(core, height), (core - 0.002, height), (core - 0.002, 0)], ORIGIN, TAN, 14)


def tape_measure(thing: Builder, kit: Kit) -> None:
    """Model a tape measure as the `thing`, from the `kit`."""
    disc(thing, 0.031, 0.025, ORIGIN, kit.sampler.choice((YELLOW, RED, ORANGE)))
    disc(thing, 0.019, 0.001, (0, 0, 0.025), BLACK)
    thing.box((0.034, 0.02, 0.022), (0.016, -0.021, 0.012), BLACK)
    thing.box((0.04, 0.002, 0.016), (0.05, -0.027, 0.012), YELLOW)


def paint_tin(thing: Builder, kit: Kit) -> None:
    """Model a small tin of paint as the `thing`, from the `kit`."""
    radius = kit.sampler.uniform(0.034, 0.044)
    height = kit.sampler.uniform(0.06, 0.1)
    disc(thing, radius, height, ORIGIN, STEEL)
    thing.lathe([(radius + 0.0006, 0.005), (radius + 0.0006, height - 0.006)], ORIGIN, kit.label)
    disc(thing, 0.75 * radius, 0.002, (0, 0, height), kit.accent())


def parcel(thing: Builder, kit: Kit) -> None:
    """Model a taped cardboard box as the `thing`, from the `kit`."""
    length = kit.sampler.uniform(0.09, 0.13)
    width = kit.sampler.uniform(0.065, 0.085)
    height = kit.sampler.uniform(0.04, 0.08)
    slab(thing, (length, width, height), 0, TAN)
    slab(thing, (length + 0.001, 0.018, 0.02), height - 0.0195, BROWN)
    thing.sheet(0.04, 0.018, (0.01, width / 2 - 0.012, height + 0.0004), WHITE)


def hex_nut(thing: Builder, kit: Kit) -> None:
    """Model a large nut as the `thing`, from the `kit`."""
    shape = np.array([(1, 0), (1, 0.7), (0.5, 0.7), (0.5, 0)])
    thing.lathe((kit.sampler.uniform(0.01, 0.015) * shape).tolist(), ORIGIN, STEEL, 6)


def battery(thing: Builder, kit: Kit) -> None:
    """Model a battery as the `thing`, from the `kit`."""
    lying = along_x(thing, 0.007)
    lying.lathe([(0, -0.025), (0.007, -0.025), (0.007, 0.008)], ORIGIN, kit.accent(BLACK), 8)
    lying.lathe([(0.007, 0.008), (0.007, 0.024), (0, 0.026)], ORIGIN, STEEL, 8)
