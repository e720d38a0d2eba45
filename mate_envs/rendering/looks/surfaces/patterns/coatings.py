"""Paint, paper and sheet metal. Each function is a `PatternFamily`."""

import numpy as np

from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces import noise
from mate_envs.rendering.looks.surfaces.colours import (
    contrasting,
    ramp,
)
from mate_envs.rendering.looks.surfaces.pattern import Pattern
from mate_envs.rendering.looks.surfaces.patterns.parts import (
    mottle,
    phase,
    steps,
    threads,
)


def plaster(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a painted wall."""
    shade = mottle(sampler, size, sampler.uniform(0.004, 0.012), 0.007)
    return Pattern([colour], shade, 2.0, roughness=0.9)


def striped_wallpaper(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns wallpaper with upright stripes."""
    across = phase(size, 4)
    width = sampler.uniform(0.2, 0.5)
    regions = across < width
    if sampler.chance(0.5):
        regions |= np.abs(across - (1 + width) / 2) < 0.025
    palette = [colour, contrasting(colour, sampler.uniform(0.07, 0.16))]
    shade = threads(sampler, size, 0.01)
    return Pattern(palette, shade, sampler.uniform(0.5, 1), regions, roughness=0.85)


def trellis_wallpaper(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns wallpaper with a lattice of curved lines."""
    wave = np.cos(2 * np.pi * phase(size, 2))
    distance = np.abs(wave + sampler.uniform(0.6, 1) * wave[:, None])
    palette = ramp(colour, contrasting(colour, sampler.uniform(0.1, 0.25)), 4)
    regions = steps(2 - distance / sampler.uniform(0.07, 0.14), 4)
    shade = threads(sampler, size, 0.01)
    return Pattern(palette, shade, sampler.uniform(0.35, 0.7), regions, roughness=0.85)


def brushed_metal(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns metal with fine scratches in one direction."""
    shade = 0.022 * noise.streaks(sampler, size)
    shade += 0.02 * noise.clouds(sampler, size, size, slope=4)
    roughness = sampler.uniform(0.25, 0.45)
    return Pattern([colour], shade, 0.002 * size, roughness=roughness, metallic=1.0)


def corrugated_card(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns cardboard whose flutes show through."""
    flutes = 0.018 * np.sin(2 * np.pi * phase(size, size // 4))
    shade = mottle(sampler, size, 0.016, 0.016) + flutes
    return Pattern([colour], shade, 0.0022 * size, roughness=0.95)
