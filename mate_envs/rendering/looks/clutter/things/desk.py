"""Things from a desk or a coffee table."""

import numpy as np

from mate_envs.rendering.looks.clutter.things.parts import (
    BLACK,
    BROWN,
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
    along_x,
    disc,
    ring,
    slab,
    vessel,
)
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.lofts import sweep


def _add_book(thing: Builder, length: float, thickness: float, kit: Kit) -> None:
    width = 0.68 * length
    cover = kit.accent(BLACK, BROWN)
    slab(thing, (length - 0.006, width - 0.005, thickness - 0.003), 0.0015, WHITE)
    for z in (0, thickness - 0.002):
        slab(thing, (length, width, 0.002), z, cover)
    thing.box((length, 0.004, thickness), (0, width / 2 - 0.001, thickness / 2), cover)
    ink = kit.sampler.choice((WHITE, YELLOW))
    for x, depth, share in ((0.25, 0.018, 0.7), (0.12, 0.007, 0.5), (-0.33, 0.006, 0.35)):
        thing.sheet(depth, share * width, (x * length, 0, thickness + 0.0004), ink)


def book(thing: Builder, kit: Kit) -> None:
    """Model a book as the `thing`, from the `kit`."""
    _add_book(thing, kit.sampler.uniform(0.15, 0.2), kit.sampler.uniform(0.012, 0.026), kit)


def book_stack(thing: Builder, kit: Kit) -> None:
    """Model a stack of two small books as the `thing`, from the `kit`."""
    _add_book(thing, 0.16, 0.028, kit)
    _add_book(thing.at((0, 0, 0.028), yaw=kit.sampler.uniform(-0.2, 0.2)), 0.14, 0.02, kit)


def papers(thing: Builder, kit: Kit) -> None:
    """Model two printed sheets as the `thing`, from the `kit`."""
    under = thing.at(yaw=kit.sampler.uniform(-0.15, 0.15))
    slab(under, (0.19, 0.135, 0.0015), 0, kit.sampler.choice((WHITE, TAN, YELLOW)))
    thing.sheet(0.19, 0.135, (0, 0, 0.002), WHITE)
    thing.sheet(0.008, 0.06, (0.072, 0.022, 0.0024), BLACK)
    for x in np.linspace(-0.07, 0.05, 8):
        length = kit.sampler.uniform(0.06, 0.105)
        thing.sheet(0.003, length, (x, 0.052 - length / 2, 0.0024), GREY)


def sticky_notes(thing: Builder, kit: Kit) -> None:
    """Model a pad of sticky notes as the `thing`, from the `kit`."""
    slab(thing, (0.05, 0.05, 0.008), 0, kit.sampler.choice((YELLOW, ORANGE)))
    for x in (-0.008, 0.008):
        thing.sheet(0.002, kit.sampler.uniform(0.02, 0.036), (x, 0, 0.0084), BLACK)


def phone(thing: Builder, kit: Kit) -> None:
    """Model a mobile phone as the `thing`, from the `kit`."""
    length = kit.sampler.uniform(0.135, 0.155)
    thing.box((length, 0.07, 0.009), (0, 0, 0.0045), kit.accent(GREY, STEEL), radius=0.004)
    thing.sheet(length - 0.008, 0.063, (0, 0, 0.0094), BLACK)
    if kit.sampler.chance(0.5):
        thing.sheet(0.012, 0.03, (0.04, 0, 0.0098), WHITE)
        thing.sheet(0.014, 0.052, (0.01, 0, 0.0098), GREY)


def pen(thing: Builder, kit: Kit) -> None:
    """Model a pen or a marker as the `thing`, from the `kit`."""
    radius = kit.sampler.uniform(0.0045, 0.008)
    lying = along_x(thing, radius)
    lying.lathe([(0, -0.07), (radius, -0.055), (radius, 0.025)], ORIGIN, kit.accent(WHITE), 6)
    cap = kit.accent(BLACK)
    lying.lathe([(radius, 0.025), (radius, 0.07), (0, 0.071)], ORIGIN, cap, 6)
    thing.box((0.035, 0.003, 0.002), (0.048, 0, 2 * radius), STEEL)


def pen_holder(thing: Builder, kit: Kit) -> None:
    """Model a pot of pencils as the `thing`, from the `kit`."""
    vessel(thing, 0.031, 0.034, 0.09, kit.accent(BLACK, STEEL))
    for x, y in ring(0.027, 4, 0, 4.5):
        top = (x, y, kit.sampler.uniform(0.12, 0.155))
        thing.add(sweep([(-x / 2, -y / 2, 0.006), top], 0.008, 4), kit.accent(YELLOW))


def computer_mouse(thing: Builder, kit: Kit) -> None:
    """Model a cordless mouse as the `thing`, from the `kit`."""
    shell = kit.sampler.choice((BLACK, WHITE, GREY))
    thing.ellipsoid((0.1, 0.058, 0.026), (0, 0, 0.013), shell, 12)
    thing.box((0.016, 0.005, 0.006), (0.027, 0, 0.023), GREY if shell is BLACK else BLACK)


def stapler(thing: Builder, kit: Kit) -> None:
    """Model a stapler as the `thing`, from the `kit`."""
    slab(thing, (0.125, 0.032, 0.008), 0, BLACK)
    thing.box((0.025, 0.026, 0.02), (-0.048, 0, 0.016), BLACK)
    arm = thing.at((0, 0, 0.03), pitch=-0.14)
    arm.box((0.11, 0.018, 0.01), (0, 0, -0.004), STEEL)
    arm.box((0.12, 0.028, 0.014), (0, 0, 0.006), kit.accent(BLACK), radius=0.006)


def remote_control(thing: Builder, kit: Kit) -> None:
    """Model a remote control as the `thing`, from the `kit`."""
    slab(thing, (0.155, 0.042, 0.016), 0, kit.sampler.choice((BLACK, BLACK, WHITE)))
    thing.sheet(0.008, 0.008, (0.066, 0.011, 0.0165), RED)
    disc(thing, 0.014, 0.001, (0.035, 0, 0.016), GREY)
    for x in (-0.055, -0.037, -0.019, -0.001):
        for y in (-0.009, 0.009):
            thing.sheet(0.009, 0.011, (x, y, 0.0165), GREY)


def potted_plant(thing: Builder, kit: Kit) -> None:
    """Model a succulent in a pot as the `thing`, from the `kit`."""
    vessel(thing, 0.026, 0.036, 0.06, kit.accent(WHITE, TAN))
    thing.lathe([(0.033, 0), (0, 0.002)], (0, 0, 0.052), BROWN, 8)
    for leaf in range(7):
        lean = 0.1 + 0.07 * leaf
        length = kit.sampler.uniform(0.085, 0.1) - 0.005 * leaf
        blade = thing.at((0, 0, 0.05), yaw=2.4 * leaf, pitch=lean)
        blade.lathe([(0.005, 0), (0.009, 0.4 * length), (0, length)], ORIGIN, LEAF, 4)


def candle(thing: Builder, kit: Kit) -> None:
    """Model a candle on a dish as the `thing`, from the `kit`."""
    height = kit.sampler.uniform(0.05, 0.11)
    thing.lathe([(0.03, 0), (0.038, 0.008), (0, 0.004)], ORIGIN, kit.sampler.choice((STEEL, BLACK)))
    disc(thing, 0.024, height, (0, 0, 0.004), kit.accent(WHITE, WHITE))
    slab(thing, (0.002, 0.002, 0.012), height, BLACK)


def eraser(thing: Builder, kit: Kit) -> None:
    """Model an eraser in its sleeve as the `thing`, from the `kit`."""
    slab(thing, (0.036, 0.018, 0.01), 0, WHITE)
    thing.box((0.022, 0.019, 0.011), (0.008, 0, 0.0055), kit.accent())


def coins(thing: Builder, kit: Kit) -> None:
    """Model a small stack of coins as the `thing`, from the `kit`."""
    disc(thing, 0.012, 0.004, ORIGIN, STEEL)
    disc(thing, 0.01, 0.002, (0.005, 0, 0.004), kit.sampler.choice((YELLOW, TAN)))
