"""Wood. Each function is a `PatternFamily`."""

from itertools import pairwise

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces import noise
from mate_envs.rendering.looks.surfaces.pattern import Pattern
from mate_envs.rendering.looks.surfaces.patterns.parts import (
    WOOD_WARMTH,
    grid,
    phase,
    piece_shades,
)


def _boards(sampler: Sampler, size: int, rows: int, cuts: int, spread: float, gap: float) -> Array:
    """The shades of rows of boards. Each row is cut `cuts` times, and `gap` darkens the joints."""
    timber = sampler.uniform(0.045, 0.085) * noise.grain(sampler, size)
    shade = np.empty((size, size), np.float32)
    edges = np.linspace(0, size, rows + 1).astype(int)
    for top, bottom in pairwise(edges):
        row = shade[top:bottom]
        lengths = sampler.rng.uniform(0.6, 1.4, max(cuts, 1))
        ends = np.rint(np.cumsum([0, *lengths]) * size / lengths.sum()).astype(int)
        for left, right in pairwise(ends):
            source = sampler.integer(0, size - len(row))
            board = timber[source : source + len(row), left:right]
            row[:, left:right] = board + sampler.uniform(-spread, spread)
        row[:, ends[:cuts]] -= gap
        row[0] -= gap
        row[:] = np.roll(row, sampler.integer(0, size), axis=1)
    return shade


def veneer(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns one sheet of wood."""
    shade = sampler.uniform(0.04, 0.085) * noise.grain(sampler, size)
    size_m = sampler.uniform(0.8, 1.3) * (size / 512) ** 0.5
    roughness = sampler.uniform(0.35, 0.65)
    return Pattern([colour], shade, size_m, roughness=roughness, warmth=WOOD_WARMTH)


def glued_boards(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns solid boards that are glued edge to edge, as in a dining table."""
    shade = _boards(sampler, size, sampler.integer(6, 10), 0, 0.08, sampler.uniform(0.02, 0.25))
    return Pattern([colour], shade, sampler.uniform(0.9, 1.2), roughness=0.5, warmth=WOOD_WARMTH)


def butcher_block(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns short, narrow staves, as in a worktop."""
    shade = _boards(sampler, size, sampler.integer(18, 24), 2, 0.12, 0.05)
    return Pattern([colour], shade, sampler.uniform(0.8, 1.0), roughness=0.5, warmth=WOOD_WARMTH)


def planks(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns floorboards."""
    rows = sampler.integer(11, 22)
    spread = sampler.uniform(0.05, 0.15)
    shade = _boards(sampler, size, rows, sampler.integer(1, 2), spread, sampler.uniform(0.2, 0.4))
    if sampler.chance(0.5):
        shade = shade.T.copy()
    roughness = sampler.uniform(0.35, 0.6)
    size_m = sampler.uniform(2.0, 2.5)
    return Pattern([colour], shade, size_m, roughness=roughness, warmth=WOOD_WARMTH)


def block_parquet(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns squares of strips, each square turned against its neighbours."""
    strips = grid(size, 4 * sampler.integer(3, 6), 4)
    shade = 0.055 * noise.grain(sampler, size) + piece_shades(sampler, strips.pieces, 0.12)
    shade[strips.joints] -= 0.25
    is_odd = phase(size, 2) > 0.5
    shade = np.where(is_odd ^ is_odd[:, None], shade, np.roll(shade, size // 4, axis=1).T)
    return Pattern([colour], shade, sampler.uniform(1.2, 1.8), roughness=0.4, warmth=WOOD_WARMTH)
