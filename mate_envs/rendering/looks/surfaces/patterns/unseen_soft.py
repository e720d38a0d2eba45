"""Cloth, paper and paint for `look="unseen"`. Each function is a `PatternFamily`."""

import numpy as np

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
    motif_coordinates,
    mottle,
    phase,
    steps,
    threads,
)


def dots(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a print of polka dots."""
    radius = np.hypot(*motif_coordinates(size, 4))
    regions = steps((sampler.uniform(0.12, 0.32) - radius) * size / 4, 4)
    palette = ramp(colour, contrasting(colour, sampler.uniform(0.5, 1)), 4)
    shade = threads(sampler, size, 0.02)
    return Pattern(palette, shade, sampler.uniform(0.14, 0.4), regions, roughness=0.9)


def tartan(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns cloth in which bands of several colours cross."""
    yarns = [colour, darker(colour, 0.7), companion(sampler, colour), contrasting(colour, 0.85)]
    order = np.array([0, 1, 2, 1, 0, 3])
    ends = np.cumsum(sampler.rng.uniform(0.5, 1, 6) * (4, 2, 2, 0.8, 2, 0.4))
    yarn = order[np.searchsorted(ends / ends[-1], np.abs(2 * phase(size, 2) - 1))]
    palette = [mix(warp, weft, 0.5) for warp in yarns for weft in yarns]
    regions = len(yarns) * yarn + yarn[:, None]
    shade = threads(sampler, size, 0.04)
    return Pattern(palette, shade, sampler.uniform(0.25, 0.6), regions, roughness=0.95)


def chevrons(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a print of zigzags."""
    height = phase(size, 4)[:, None] + sampler.uniform(0.8, 1.6) * np.abs(phase(size, 4) - 0.5)
    regions = steps(0.5 + 4 * np.sin(2 * np.pi * height), 4)
    palette = ramp(colour, contrasting(colour, sampler.uniform(0.3, 0.9)), 4)
    shade = threads(sampler, size, 0.025)
    return Pattern(palette, shade, sampler.uniform(0.2, 0.55), regions, roughness=0.9)


def corduroy(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns ribbed cloth with a worn pile."""
    ribs = 0.09 * np.sin(2 * np.pi * phase(size, size // 4))
    shade = ribs + mottle(sampler, size, 0.04, 0.02)
    return Pattern([colour], shade, 0.002 * size, roughness=1.0)


def sisal(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a coarse mat of plaited fibres."""
    bulge = np.sin(np.pi * phase(size, size // 8))
    is_odd = phase(size, size // 16) > 0.5
    plait = np.where(is_odd ^ is_odd[:, None], bulge, bulge[:, None])
    shade = 0.3 * (plait - 0.64) + threads(sampler, size, 0.06)
    return Pattern([colour], shade, 0.0024 * size, roughness=1.0, warmth=0.15)


def scalloped_wallpaper(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns wallpaper with rows of fans."""
    x, y = motif_coordinates(size, 4)
    radius = np.hypot(x, (y + 0.5) / 2)
    is_line = (radius < 0.5) & (np.cos(2 * np.pi * radius * sampler.choice((4, 6))) > 0.45)
    palette = [colour, contrasting(colour, sampler.uniform(0.15, 0.35))]
    shade = 0.008 * noise.speckle(sampler, size)
    return Pattern(palette, shade, sampler.uniform(0.6, 1), is_line, roughness=0.85)


def sponged_paint(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns blotches of a lighter paint over a darker one."""
    blotches = noise.clouds(sampler, size, 16) + 0.6 * noise.clouds(sampler, size, size // 3)
    palette = ramp(colour, mix(colour, CHALK, sampler.uniform(0.15, 0.35)), 6)
    shade = -0.02 * noise.clouds(sampler, size, 16)
    return Pattern(palette, shade, 0.006 * size, steps(0.3 + 0.7 * blotches, 6), roughness=0.9)
