"""Tiles and bricks. Each function is a `PatternFamily`."""

import numpy as np

from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces import noise
from mate_envs.rendering.looks.surfaces.colours import (
    contrasting,
    darker,
    mix,
)
from mate_envs.rendering.looks.surfaces.pattern import Pattern
from mate_envs.rendering.looks.surfaces.patterns.parts import (
    grid,
    mottle,
    phase,
    piece_shades,
)


def _grout(sampler: Sampler, colour: Rgb) -> Rgb:
    return mix(contrasting(colour, sampler.uniform(0.22, 0.5)), (0.55, 0.53, 0.5), 0.25)


def floor_tiles(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns large square or oblong tiles that look like stone."""
    is_oblong = sampler.chance(0.35)
    layout = grid(size, 8, 4, stagger=0.5) if is_oblong else grid(size, 4, 4, joint_px=2)
    shade = mottle(sampler, size, sampler.uniform(0.012, 0.04), 0.012)
    shade += piece_shades(sampler, layout.pieces, sampler.uniform(0.02, 0.07))
    size_m = sampler.uniform(2.0, 2.6) if is_oblong else sampler.uniform(1.2, 2.2)
    palette = [colour, _grout(sampler, colour)]
    return Pattern(palette, shade, size_m, layout.joints, roughness=sampler.uniform(0.25, 0.6))


def chequered_tiles(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns tiles of two colours, like a chessboard."""
    layout = grid(size, 6, 6)
    is_odd = phase(size, 3) > 0.5
    regions = (is_odd ^ is_odd[:, None]).astype(np.uint8)
    regions[layout.joints] = 2
    other = contrasting(colour, sampler.choice((0.15, 0.35, 0.85)))
    palette = [colour, other, darker(mix(colour, other, 0.5), 0.2)]
    shade = mottle(sampler, size, 0.018, 0.012) + piece_shades(sampler, layout.pieces, 0.025)
    return Pattern(palette, shade, sampler.uniform(1.4, 2.2), regions, roughness=0.35)


def glazed_tiles(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns small shiny tiles: squares, or oblongs in staggered rows."""
    count = size // 64 * 2
    is_oblong = sampler.chance(0.55)
    layout = grid(size, count, count // 2, 0.5) if is_oblong else grid(size, count, count)
    shade = piece_shades(sampler, layout.pieces, sampler.uniform(0.01, 0.07))
    shade += 0.008 * noise.clouds(sampler, size, 16)
    shade[np.roll(layout.joints, 1, axis=0)] += 0.05
    row_m = sampler.uniform(0.075, 0.1) if is_oblong else sampler.uniform(0.1, 0.2)
    palette = [colour, _grout(sampler, colour)]
    return Pattern(palette, shade, count * row_m, layout.joints, roughness=0.15)


def bricks(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a brick wall."""
    layout = grid(size, 18, 6, stagger=0.5, joint_px=size // 128)
    shade = piece_shades(sampler, layout.pieces, 0.04 + 0.3 * (max(colour) - min(colour)))
    shade[layout.joints] = 0
    shade += mottle(sampler, size, 0.025, 0.035)
    shade[layout.joints & ~np.roll(layout.joints, 1, axis=0)] -= 0.18
    palette = [colour, mix(colour, (0.7, 0.68, 0.63), 0.75)]
    return Pattern(palette, shade, 1.35, layout.joints, roughness=0.95)


def painted_blocks(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a painted wall of concrete blocks."""
    layout = grid(size, 8, 4, stagger=0.5)
    shade = mottle(sampler, size, 0.01, 0.018) + piece_shades(sampler, layout.pieces, 0.018)
    shade[layout.joints] -= 0.18
    return Pattern([colour], shade, 1.7, roughness=0.85)
