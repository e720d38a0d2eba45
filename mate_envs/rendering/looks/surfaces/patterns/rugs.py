"""Whole rugs. Each function is a `PatternFamily` that does not repeat."""

import numpy as np

from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces.colours import (
    CHALK,
    companion,
    contrasting,
    darker,
    mix,
)
from mate_envs.rendering.looks.surfaces.pattern import Pattern
from mate_envs.rendering.looks.surfaces.patterns.parts import mottle, phase, threads


def medallion_rug(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a rug with a medallion, small ornaments and borders."""
    palette = [colour, darker(companion(sampler, colour), 0.45), mix(colour, CHALK, 0.7)]
    x = np.abs(2 * phase(size, 1) - 1)
    y = x[:, None]
    wave = np.cos(np.pi * sampler.integer(12, 20) * x)
    ornament = wave * wave[:, None]
    regions = (ornament > 0.6).astype(np.uint8)
    rings = (x + y + 0.03 * ornament) * sampler.uniform(9, 13)
    regions = np.where(rings < 6, (rings.astype(np.uint8) + 2) % 3, regions)
    outward = np.maximum(x, y)
    regions = np.where(outward > 0.76, 1 + (np.abs(ornament) > 0.6), regions)
    regions[np.abs(np.abs(outward - 0.85) - 0.09) < 0.012] = 2
    regions[outward > 0.955] = 0
    return Pattern(palette, mottle(sampler, size, 0.04, 0.06), 2.0, regions, roughness=1.0)


def bordered_rug(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a plain rug with a border."""
    x = np.abs(2 * phase(size, 1) - 1)
    regions = np.abs(np.maximum(x, x[:, None]) - sampler.uniform(0.8, 0.95)) < 0.05
    palette = [colour, contrasting(colour, sampler.uniform(0.25, 0.6))]
    return Pattern(palette, mottle(sampler, size, 0.025, 0.06), 2.0, regions, roughness=1.0)


def rag_rug(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a woven rug with bands of uneven width."""
    palette = [colour, colour, mix(colour, CHALK, 0.6), companion(sampler, colour)]
    bands = sampler.rng.integers(len(palette), size=size // 8)
    regions = np.repeat([*bands, *bands[::-1]], 4)
    return Pattern(palette, threads(sampler, size, 0.07), 2.0, regions, roughness=1.0)
