"""Cloth and carpet. Each function is a `PatternFamily`."""

import numpy as np

from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces import noise
from mate_envs.rendering.looks.surfaces.colours import (
    companion,
    contrasting,
    ramp,
)
from mate_envs.rendering.looks.surfaces.pattern import Pattern
from mate_envs.rendering.looks.surfaces.patterns.parts import (
    grid,
    motif_coordinates,
    mottle,
    phase,
    piece_shades,
    threads,
)


def plain_weave(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns cloth of one colour, such as linen."""
    shade = threads(sampler, size, sampler.uniform(0.025, 0.06))
    shade += 0.012 * noise.clouds(sampler, size, size // 3)
    return Pattern([colour], shade, size * sampler.uniform(0.0015, 0.0025), roughness=0.95)


def stripes(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns striped cloth."""
    palette = [colour, contrasting(colour, sampler.uniform(0.6, 1)), companion(sampler, colour)]
    order = np.array(sampler.choice([(0, 1), (0, 1), (0, 1, 2, 1), (0, 1, 0, 2), (0, 1, 0, 1)]))
    ends = np.cumsum(sampler.rng.uniform(0.3, 1, len(order)))
    regions = order[np.searchsorted(ends / ends[-1], phase(size, 4))]
    if sampler.chance(0.5):
        regions = regions[:, None]
    size_m = len(order) * sampler.uniform(0.07, 0.2)
    return Pattern(palette, threads(sampler, size, 0.03), size_m, regions, roughness=0.95)


def gingham(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns checked cloth, in which stripes of one colour cross."""
    is_light = (phase(size, 8) > 0.5).astype(np.uint8)
    palette = ramp(colour, contrasting(colour), 3)
    regions = is_light + is_light[:, None]
    size_m = sampler.uniform(0.25, 0.8)
    return Pattern(palette, threads(sampler, size, 0.03), size_m, regions, roughness=0.95)


def windowpane(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns cloth with a grid of thin lines."""
    is_line = phase(size, 4) < sampler.uniform(0.05, 0.14)
    palette = [colour, contrasting(colour, sampler.uniform(0.5, 0.9))]
    regions = is_line | is_line[:, None]
    size_m = sampler.uniform(0.2, 0.5)
    return Pattern(palette, threads(sampler, size, 0.03), size_m, regions, roughness=0.95)


def floral(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns cloth that is printed with flowers."""
    x, y = motif_coordinates(size // 2, 2)
    radius = np.hypot(x, y)
    petals = np.abs(np.cos(sampler.integer(4, 8) / 2 * np.arctan2(y, x)))
    regions = (radius < sampler.uniform(0.26, 0.42) * (0.45 + 0.55 * petals)).astype(np.uint8)
    regions[radius < 0.08] = 2
    palette = [colour, contrasting(colour, 0.8), companion(sampler, colour)]
    shade = threads(sampler, size, 0.025)
    size_m = sampler.uniform(0.2, 0.5)
    return Pattern(palette, shade, size_m, np.tile(regions, (2, 2)), roughness=0.95)


def carpet(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a fitted carpet."""
    shade = mottle(sampler, size, 0.018, sampler.uniform(0.05, 0.09))
    shade += 0.025 * noise.clouds(sampler, size, 16)
    return Pattern([colour], shade, sampler.uniform(1.5, 2), roughness=1.0)


def carpet_tiles(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns an office's squares of carpet, each with its pile across that of its neighbours."""
    layout = grid(size, 4, 4)
    pile = sampler.uniform(0.03, 0.08) * noise.streaks(sampler, size)
    is_odd = phase(size, 2) > 0.5
    shade = np.where(is_odd ^ is_odd[:, None], pile + 0.025, pile.T - 0.025)
    shade += 0.06 * noise.speckle(sampler, size) + piece_shades(sampler, layout.pieces, 0.04)
    shade[layout.joints] -= 0.1
    return Pattern([colour], shade, 2.0, roughness=1.0)
