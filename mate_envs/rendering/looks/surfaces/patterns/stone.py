"""Stone, and what is poured or rolled out. Each function is a `PatternFamily`."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces import noise
from mate_envs.rendering.looks.surfaces.colours import (
    CHALK,
    companion,
    contrasting,
    darker,
    mix,
    ramp,
)
from mate_envs.rendering.looks.surfaces.pattern import Pattern
from mate_envs.rendering.looks.surfaces.patterns.parts import (
    mottle,
    phase,
    steps,
)

_VEIN_STEPS = 24


def _veins(sampler: Sampler, size: int) -> Array:
    """How much of each pixel is vein, from 0 to 1."""
    across = phase(size, sampler.integer(1, 2)) + phase(size, sampler.integer(1, 3))[:, None]
    wander = noise.clouds(sampler, size, size, slope=2.1)
    distance = np.abs(np.sin(np.pi * (across + sampler.uniform(0.3, 0.55) * wander)))
    haze = noise.clouds(sampler, size, size // 3)
    strength = (0.55 + 0.3 * haze).clip(0.05, 1)
    hairlines = 0.3 / (1 + 22 * np.abs(np.roll(wander.T, size // 3, axis=0)))
    return strength / (1 + sampler.uniform(7, 16) * distance) + hairlines + 0.035 * haze


def marble(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a slab of veined marble."""
    palette = ramp(colour, contrasting(colour, sampler.uniform(0.5, 0.85)), _VEIN_STEPS)
    regions = steps(_veins(sampler, size), _VEIN_STEPS)
    shade = 0.008 * noise.speckle(sampler, size)
    return Pattern(palette, shade, sampler.uniform(0.9, 1.4), regions, roughness=0.2)


def granite(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns polished stone with light and dark crystals."""
    palette = [colour, darker(colour, 0.55), mix(colour, CHALK, sampler.uniform(0.2, 0.45))]
    regions = (noise.clouds(sampler, size, 6) > sampler.uniform(0.6, 1.2)).astype(np.uint8)
    regions[noise.clouds(sampler, size, 6) > sampler.uniform(0.8, 1.4)] = 2
    size_m = size * sampler.uniform(0.0012, 0.002)
    return Pattern(palette, mottle(sampler, size, 0.035, 0.06), size_m, regions, roughness=0.25)


def terrazzo(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns cement with chips of stone."""
    accent = mix(companion(sampler, colour), colour, 0.3)
    palette = [colour, mix(colour, CHALK, 0.7), darker(colour, 0.55), darker(colour, 0.2), accent]
    chip_colours = sampler.rng.integers(1, len(palette), 256, np.uint8)
    chip_colours[0] = 0
    regions = chip_colours.take(noise.chips(sampler, size, size**2 // 90, 9, 6))
    size_m = size * sampler.uniform(0.0016, 0.003)
    return Pattern(palette, mottle(sampler, size, 0.012, 0.025), size_m, regions, roughness=0.3)


def concrete(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns trowelled concrete with stains and pores, sometimes with joints."""
    shade = mottle(sampler, size, sampler.uniform(0.03, 0.055), 0.022)
    shade -= 0.07 * (noise.clouds(sampler, size, size, slope=2.1) - 0.8).clip(0, 1)
    shade[noise.speckle(sampler, size) > 3] -= 0.22
    if sampler.chance(0.5):
        shade[0] -= 0.35
        shade[:, 0] -= 0.35
    return Pattern([colour], shade, sampler.uniform(2.2, 3), roughness=sampler.uniform(0.5, 0.9))


def linoleum(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns flecked sheet flooring, with a welded seam."""
    flecks = noise.speckle(sampler, size)
    regions = (flecks > 1.9).astype(np.uint8)
    regions[flecks < -1.9] = 2
    strength = sampler.uniform(0.1, 0.35)
    palette = [colour, mix(colour, CHALK, 1.5 * strength), darker(colour, strength)]
    shade = 0.012 * noise.clouds(sampler, size, size // 3)
    shade += sampler.uniform(0.008, 0.03) * noise.clouds(sampler, size, 16)
    shade[:, 0] -= 0.16
    return Pattern(palette, shade, 2.0, regions, roughness=sampler.uniform(0.3, 0.5))


def laminate(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns the plain, finely grained top of a desk."""
    shade = mottle(sampler, size // 2, 0.008, sampler.uniform(0.005, 0.02))
    return Pattern([colour], shade, 0.5, roughness=sampler.uniform(0.35, 0.6))
