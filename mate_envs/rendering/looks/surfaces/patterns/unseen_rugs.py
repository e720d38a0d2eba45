"""Unseen rugs. Each function is a `PatternFamily` that does not repeat."""

import numpy as np

from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces.colours import (
    CHALK,
    companion,
    contrasting,
    mix,
)
from mate_envs.rendering.looks.surfaces.pattern import Pattern
from mate_envs.rendering.looks.surfaces.patterns.parts import mottle, phase


def harlequin_rug(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a shaggy rug with lozenges."""
    x = np.abs(phase(size, sampler.integer(3, 6)) - 0.5)
    y = np.abs(phase(size, sampler.integer(3, 6)) - 0.5)[:, None]
    pile = mottle(sampler, size, 0.02, 0.07)
    palette = [colour, contrasting(colour, sampler.uniform(0.3, 0.7))]
    return Pattern(palette, pile, 2.0, x + y + 0.2 * pile < 0.5, roughness=1.0)


def braided_rug(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a rug with rings around its centre."""
    x = 2 * phase(size, 1) - 1
    rings = np.hypot(x, x[:, None]) * sampler.uniform(10, 20)
    palette = [colour, mix(colour, CHALK, 0.5), companion(sampler, colour)]
    regions = sampler.rng.integers(len(palette), size=30).take(rings.astype(int))
    shade = mottle(sampler, size, 0.02, 0.06) - 0.1 * np.cos(2 * np.pi * rings)
    return Pattern(palette, shade, 2.0, regions, roughness=1.0)
