"""Things from a laboratory or a ward."""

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
    along_x,
    disc,
    slab,
    vessel,
)
from mate_envs.rendering.looks.modelling.builder import Builder


def beaker(thing: Builder, kit: Kit) -> None:
    """Model a beaker with a liquid as the `thing`, from the `kit`."""
    radius = kit.sampler.uniform(0.028, 0.038)
    height = 2.7 * radius
    disc(thing, radius - 0.003, kit.sampler.uniform(0.3, 0.7) * height, ORIGIN, kit.accent())
    vessel(thing, radius, radius + 0.001, height, GLASS)
    for share in (0.3, 0.5, 0.7):
        thing.panel(0.014, 0.002, (radius + 0.001, 0, share * height), WHITE)


def conical_flask(thing: Builder, kit: Kit) -> None:
    """Model a conical flask with a stopper as the `thing`, from the `kit`."""
    thing.lathe([(0.036, 0.002), (0.037, 0.01), (0.028, 0.04), (0, 0.04)], ORIGIN, kit.accent())
    thing.lathe([(0.037, 0), (0.04, 0.01), (0.014, 0.095), (0.014, 0.125)], ORIGIN, GLASS)
    disc(thing, 0.0125, 0.022, (0, 0, 0.114), kit.sampler.choice((BLACK, RED)))


def sample_tubes(thing: Builder, kit: Kit) -> None:
    """Model a rack of sample tubes as the `thing`, from the `kit`."""
    rack = kit.accent(WHITE)
    for z in (0, 0.045):
        slab(thing, (0.11, 0.036, 0.004), z, rack)
    for x in (-0.055, 0.055):
        thing.box((0.004, 0.036, 0.049), (x, 0, 0.0245), rack)
    for x in (-0.036, -0.012, 0.012, 0.036)[: kit.sampler.integer(2, 4)]:
        thing.lathe([(0.007, 0.004), (0.007, 0.08)], (x, 0, 0), WHITE, 6)
        disc(thing, 0.0085, 0.014, (x, 0, 0.08), kit.accent(RED, YELLOW))


def petri_dish(thing: Builder, kit: Kit) -> None:
    """Model a Petri dish with colonies as the `thing`, from the `kit`."""
    disc(thing, 0.041, 0.007, ORIGIN, kit.sampler.choice((RED, YELLOW, TAN)))
    thing.lathe([(0.044, 0), (0.044, 0.014), (0.042, 0.014), (0.042, 0)], ORIGIN, GLASS)
    for x, y in kit.sampler.rng.uniform(-0.023, 0.023, (3, 2)):
        thing.lathe([(0.005, 0), (0, 0.001)], (x, y, 0.007), WHITE, 6)


def pill_bottle(thing: Builder, kit: Kit) -> None:
    """Model a bottle of pills as the `thing`, from the `kit`."""
    height = kit.sampler.uniform(0.05, 0.075)
    thing.lathe([(0.02, 0), (0.02, height)], ORIGIN, kit.sampler.choice((ORANGE, BROWN)), 8)
    thing.lathe([(0.0206, 0.2 * height), (0.0206, 0.75 * height)], ORIGIN, WHITE, 8)
    disc(thing, 0.022, 0.013, (0, 0, height), WHITE)


def blister_pack(thing: Builder, kit: Kit) -> None:
    """Model a strip of tablets as the `thing`, from the `kit`."""
    slab(thing, (0.075, 0.04, 0.002), 0, STEEL)
    tablet = kit.accent(WHITE)
    for x in (-0.024, 0, 0.024):
        for y in (-0.01, 0.01):
            thing.lathe([(0.007, 0), (0.005, 0.004), (0, 0.005)], (x, y, 0.002), tablet, 6)


def syringe(thing: Builder, kit: Kit) -> None:
    """Model a syringe as the `thing`, from the `kit`."""
    lying = along_x(thing, 0.009)
    barrel = [(0.008, -0.03), (0.008, 0.04), (0.002, 0.046), (0, 0.062)]
    lying.lathe(barrel, ORIGIN, WHITE, 8)
    plunger = kit.accent(GREY)
    lying.cylinder(0.006, (0, 0, -0.06), (0, 0, -0.03), plunger, 4)
    thing.box((0.002, 0.018, 0.018), (-0.06, 0, 0.009), plunger)
    thing.box((0.003, 0.032, 0.018), (-0.03, 0, 0.009), WHITE)
    for x in (-0.01, 0.005, 0.02):
        thing.sheet(0.002, 0.007, (x, 0, 0.0173), BLACK)


def tissues(thing: Builder, kit: Kit) -> None:
    """Model a box of tissues as the `thing`, from the `kit`."""
    slab(thing, (0.125, 0.075, 0.055), 0, kit.accent())
    thing.sheet(0.08, 0.024, (0, 0, 0.0554), BLACK)
    for x, lean in ((-0.012, -0.3), (0.014, 0.25)):
        tuft = thing.at((x, 0, 0.052), pitch=lean, roll=lean / 2)
        tuft.lathe([(0.012, 0), (0.02, 0.022), (0, 0.05)], ORIGIN, WHITE, 4)


def capsule_pill(thing: Builder, kit: Kit) -> None:
    """Model one capsule as the `thing`, from the `kit`."""
    lying = along_x(thing, 0.005)
    lying.lathe([(0, -0.013), (0.005, -0.009), (0.005, 0)], ORIGIN, WHITE, 6)
    lying.lathe([(0.005, 0), (0.005, 0.009), (0, 0.013)], ORIGIN, kit.accent(RED), 6)
