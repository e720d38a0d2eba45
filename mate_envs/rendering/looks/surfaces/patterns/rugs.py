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
    border = darker(companion(sampler, colour), 0.45)
    cream = mix(colour, CHALK, 0.6)
    palette = [colour, border, cream, mix(colour, border, 0.6), mix(border, cream, 0.6)]
    # One quarter is made, and mirrored.
    x = phase(size // 2, 1)
    y = x[:, None]
    repeats = sampler.integer(6, 9)
    in_motif = np.abs(2 * phase(size // 2, repeats) - 1)
    lozenges = (in_motif + in_motif[:, None]) * sampler.uniform(2.5, 4)
    hooks = np.cos(4 * np.pi * repeats * x) * np.cos(4 * np.pi * repeats * y)
    is_ornament = (lozenges + 0.35 * hooks) % 2 < 0.6

    rings = ((x + y + 0.012 * hooks) * sampler.uniform(15, 20)).astype(int)
    outward = np.maximum(x, y)
    in_border = (outward > 0.76) & (outward < 0.96)
    is_dark = in_border | np.isin(rings, (0, 3, 4, 5, 8, 22))
    regions = np.where(is_ornament, 3 + is_dark, is_dark)
    regions[np.isin(rings, (2, 6)) | (np.abs(np.abs(outward - 0.86) - 0.09) < 0.007)] = 2
    regions[outward > 0.96] = 0
    regions = np.pad(regions, (size // 2, 0), mode="symmetric")
    return Pattern(palette, mottle(sampler, size, 0.035, 0.05), 2.0, regions, roughness=1.0)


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
