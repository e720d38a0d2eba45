"""The skins of `Bottle` and `Can`."""

from dataclasses import replace

import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import measure
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.skins.target import SkinTarget

#: Points (radius, z), from the bottom up.
Profile = list[tuple[float, float]]

_SIDES = 16
_AXIS = (0, 0, 0)
_GROOVE_M = 0.0015
_WALL_M = 0.002
_ALUMINIUM = Material((0.8, 0.81, 0.83), roughness=0.3, metallic=1)
#: Orange juice, cola, tea, lemonade, berries, milk and a sports drink.
_DRINKS = (
    (0.98, 0.58, 0.08),
    (0.17, 0.07, 0.04),
    (0.62, 0.3, 0.08),
    (0.93, 0.85, 0.35),
    (0.6, 0.07, 0.18),
    (0.95, 0.94, 0.89),
    (0.95, 0.25, 0.2),
)
_WATER = (0.62, 0.78, 0.88, 0.55)
_CLEAR_PLASTICS = ((0.85, 0.92, 0.97), (0.62, 0.8, 0.95), (0.9, 0.92, 0.92), (0.6, 0.85, 0.68))


def _brand_colour(sampler: Sampler) -> Rgb:
    return sampler.colour(hue=(-0.08, 0.74), saturation=(0.55, 0.95), value=(0.55, 0.95))


def _turned(sampler: Sampler) -> Builder:
    """A drink always starts with the same heading. Its label may face any way, but mostly -x."""
    return Builder().at(yaw=sampler.rng.normal(np.pi, 1.2))


def _grooves(radius: float, low: float, high: float, count: int) -> Profile:
    """The side of a bottle from `low` to `high`, with `count` rings pressed into it."""
    if count == 0:
        return [(radius, low), (radius, high)]
    heights = np.linspace(low, high, 2 * count + 1)
    return [(radius - _GROOVE_M * (step % 2), z) for step, z in enumerate(heights)]


def _shoulder(radius: float, neck_radius: float, z: float) -> Profile:
    """A bottle's shoulder collides as a sphere with its centre at `z`."""
    angles = np.linspace(0, np.arccos(min(neck_radius / radius, 0.9)), 4)[1:]
    return [(radius * np.cos(angle), z + radius * np.sin(angle)) for angle in angles]


def bottle(target: SkinTarget) -> None:
    """Show the `target` as a bottle of clear or coloured plastic, with a label and a cap."""
    sampler = target.sampler
    _, trunk, cap, *_ = measure(target.body)
    radius = trunk.diameter / 2
    shoulder_z = trunk.high[2] - radius
    cap_radius = cap.diameter / 2
    top = cap.high[2]
    neck_radius = cap_radius - 0.002
    label_low = sampler.uniform(0.25, 0.45) * shoulder_z
    label_high = sampler.uniform(0.72, 0.95) * shoulder_z

    wall = [(0, 0), (radius - 0.005, 0), (radius - 0.001, 0.003)]
    wall += _grooves(radius, 0.008, label_low, sampler.choice((0, 2, 3)))
    wall += [(radius, shoulder_z), *_shoulder(radius, neck_radius, shoulder_z)]
    wall += [(neck_radius, top - 0.015)]

    thing = _turned(sampler)
    brand = target.colour(trunk.colour, _brand_colour(sampler))
    if sampler.chance(0.65):
        is_water = sampler.chance(0.25) and not target.keeps_colour
        drink = _WATER if is_water else target.colour(trunk.colour, sampler.choice(_DRINKS))
        inside = radius - _WALL_M
        level = sampler.uniform(0.75, 1.0) * shoulder_z
        filled = [(0, _WALL_M), (inside - 0.004, _WALL_M), (inside, 0.008), (inside, level)]
        thing.lathe([*filled, (0, level)], _AXIS, Material(drink, roughness=0.15), _SIDES)
        tint = sampler.choice(_CLEAR_PLASTICS) if is_water else _CLEAR_PLASTICS[0]
        plastic = Material((*tint, sampler.uniform(0.25, 0.4)), roughness=0.1)
    else:
        colour = sampler.choice((_brand_colour(sampler), (0.94, 0.94, 0.92)))
        plastic = Material(target.colour(trunk.colour, colour), roughness=0.3)
    thing.lathe(wall, _AXIS, plastic, _SIDES)

    sleeve = [(radius + 0.0005, label_low), (radius + 0.0005, label_high)]
    thing.lathe(sleeve, _AXIS, target.label(brand), _SIDES)
    cap_colour = sampler.choice((brand, brand, (0.95, 0.95, 0.93), (0.1, 0.1, 0.11)))
    lid = [(neck_radius, top - 0.02), (cap_radius, top - 0.019), (cap_radius, top - 0.002)]
    lid += [(cap_radius - 0.002, top), (0, top)]
    thing.lathe(lid, _AXIS, Material(cap_colour, roughness=0.45), 12)
    target.show(thing)


def can(target: SkinTarget) -> None:
    """Show the `target` as a printed aluminium can, with a rim and a ring pull."""
    sampler = target.sampler
    shell, *_ = measure(target.body)
    radius = shell.diameter / 2
    top = shell.high[2]
    rim = radius - 0.0035
    brand = target.colour(shell.colour, sampler.choice((shell.colour, _brand_colour(sampler))))

    thing = _turned(sampler)
    thing.lathe([(0, 0), (radius - 0.005, 0), (radius, 0.006)], _AXIS, _ALUMINIUM, _SIDES)
    ink = replace(target.label(brand), roughness=0.3)
    printed = [(radius, 0.006), (radius, top - 0.012), (rim - 0.001, top - 0.003)]
    thing.lathe(printed, _AXIS, ink, _SIDES)
    lid_z = top - 0.003
    lid = [(rim - 0.001, lid_z), (rim, top), (rim - 0.002, top), (rim - 0.003, lid_z), (0, lid_z)]
    thing.lathe(lid, _AXIS, _ALUMINIUM, _SIDES)
    ring = [(0.0065, 0), (0.0065, 0.0015), (0.0035, 0.0015), (0.0035, 0)]
    tab = Material((0.55, 0.56, 0.58), roughness=0.35, metallic=1)
    thing.lathe(ring, (0.01, 0, lid_z), tab, 8)
    thing.box((0.014, 0.011, 0.0015), (-0.001, 0, lid_z + 0.0007), tab)
    thing.lathe([(0.008, 0), (0, 0.0004)], (-0.014, 0, lid_z), tab, 8)
    target.show(thing)
