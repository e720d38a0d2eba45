"""Hard surfaces for `look="unseen"`. Each function is a `PatternFamily`."""

import functools

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces import noise
from mate_envs.rendering.looks.surfaces.colours import (
    companion,
    contrasting,
)
from mate_envs.rendering.looks.surfaces.pattern import Pattern
from mate_envs.rendering.looks.surfaces.patterns.parts import (
    WOOD_WARMTH,
    grid,
    mottle,
    phase,
    piece_shades,
    seams,
)


@functools.lru_cache(maxsize=8)
def _herringbone_layout(size: int, length: int) -> tuple[Array, Array]:
    """Each pixel's block, and whether that lies along x. A block is `length` times its width."""
    count = 4 * length
    x = np.arange(count)
    y = x[:, None]
    along = (x - y) % (2 * length)
    is_along_x = along < length
    first_x = np.where(is_along_x, x - along, x) % count
    first_y = np.where(is_along_x, y, y + along - length) % count
    cells = np.arange(size) * count // size
    pixels = np.ix_(cells, cells)
    return (count * first_y + first_x)[pixels], is_along_x[pixels]


def herringbone(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns wooden blocks that are laid in a zigzag."""
    pieces, is_along_x = _herringbone_layout(size, sampler.integer(4, 6))
    timber = 0.055 * noise.grain(sampler, size)
    shade = np.where(is_along_x, timber, timber.T) + piece_shades(sampler, pieces, 0.13)
    shade[seams(pieces)] -= 0.26
    return Pattern([colour], shade, sampler.uniform(1.4, 2), roughness=0.4, warmth=WOOD_WARMTH)


@functools.lru_cache(maxsize=4)
def _hexagon_layout(size: int) -> Array:
    """Each pixel's hexagon. Seven by eight of them are square within 1%."""
    columns = 7
    rows = 8
    x = np.arange(size, dtype=np.float32) * (columns / size)
    y = np.arange(size, dtype=np.float32)[:, None] * (rows / 2 / size)
    to_even_row = (x % 1 - 0.5) ** 2 + 3 * (y % 1 - 0.5) ** 2
    to_odd_row = ((x + 0.5) % 1 - 0.5) ** 2 + 3 * ((y + 0.5) % 1 - 0.5) ** 2
    even = 2 * columns * y.astype(int) + x.astype(int)
    odd = (2 * (y + 0.5).astype(int) + 1) % rows * columns + (x + 0.5).astype(int) % columns
    return np.where(to_even_row < to_odd_row, even, odd)


def hexagons(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns six-sided tiles, some of them in a second colour."""
    pieces = _hexagon_layout(size)
    is_accent = sampler.rng.random(pieces.max() + 1) < sampler.choice((0, 0.15, 0.35))
    regions = is_accent.astype(np.uint8).take(pieces)
    regions[seams(pieces)] = 2
    palette = [colour, contrasting(colour, 0.3), contrasting(colour, 0.55)]
    shade = mottle(sampler, size, 0.015, 0.012) + piece_shades(sampler, pieces, 0.05)
    size_m = size * sampler.uniform(0.0022, 0.004)
    return Pattern(palette, shade, size_m, regions, roughness=0.35)


def encaustic_tiles(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns cement tiles with rings and stars."""
    from_centre = np.abs(phase(size // 4, 1) - 0.5)
    to_corner = np.hypot(0.5 - from_centre, 0.5 - from_centre[:, None])
    star = np.sqrt(from_centre) + np.sqrt(from_centre[:, None])
    tile = (np.abs(to_corner - sampler.uniform(0.25, 0.42)) < 0.05).astype(np.uint8)
    tile[(star < sampler.uniform(0.5, 0.65)) | (to_corner < 0.12)] = 2
    palette = [colour, contrasting(colour, 0.6), companion(sampler, colour)]
    shade = mottle(sampler, size, 0.025, 0.02)
    shade[grid(size, 4, 4).joints] -= 0.2
    size_m = size * sampler.uniform(0.0016, 0.0028)
    return Pattern(palette, shade, size_m, np.tile(tile, (4, 4)), roughness=0.55)


def cork(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns pressed grains of cork."""
    grains = noise.chips(sampler, size, size**2 // 70, 13, 8)
    shade = piece_shades(sampler, grains, 0.17) + mottle(sampler, size, 0.025, 0.06)
    return Pattern([colour], shade, 0.0016 * size, roughness=0.85, warmth=WOOD_WARMTH)


def chipboard(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a board of large, pressed flakes of wood."""
    flakes = noise.chips(sampler, size, size**2 // 110, 56, 12)
    shade = piece_shades(sampler, flakes, 0.15) + 0.03 * noise.speckle(sampler, size)
    shade[seams(flakes)] -= 0.08
    size_m = size * sampler.uniform(0.0018, 0.0028)
    return Pattern([colour], shade, size_m, roughness=0.8, warmth=WOOD_WARMTH)


def bamboo(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns pressed strips of bamboo, with their nodes."""
    rows = size // 8
    strip = np.arange(size) // 8
    along = (phase(size, size // 128) + sampler.rng.random((rows, 1), np.float32)) % 1
    strips = -0.16 * np.exp(-(((along - 0.5) * 50) ** 2))
    strips += sampler.rng.uniform(-0.09, 0.09, (rows, 1))
    shade = strips[strip] + 0.03 * noise.streaks(sampler, size)
    return Pattern([colour], shade, 0.0024 * size, roughness=0.45, warmth=WOOD_WARMTH)


def travertine(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns stone in wavy layers, with pits."""
    layers = noise.clouds(sampler, size, 16)[0]
    waves = 0.012 * size * noise.clouds(sampler, size, size, slope=2.1)
    depth = (np.arange(size)[:, None] + waves).astype(int)
    shade = 0.055 * layers.take(depth, mode="wrap")
    shade[noise.streaks(sampler, size) + noise.clouds(sampler, size, 6) > 3.2] -= 0.2
    return Pattern([colour], shade, sampler.uniform(0.7, 1.2), roughness=0.5, warmth=0.15)


def tread_plate(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns metal with raised bars against slipping."""
    across = phase(size, 16) - 0.5
    is_odd = phase(size, 8) > 0.5
    x = np.where(is_odd ^ is_odd[:, None], across, -across)
    y = across[:, None]
    bars = (1.5 - 2.6 * (x + y) ** 2 - 40 * (x - y) ** 2).clip(0, 1)
    shade = 0.35 * bars - 0.28 * np.roll(bars, 2, axis=0) + mottle(sampler, size, 0.04, 0.015)
    return Pattern([colour], shade, sampler.uniform(0.6, 0.9), roughness=0.4, metallic=1.0)


def galvanised_steel(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns steel with crystals of zinc."""
    crystals = noise.chips(sampler, size, size**2 // 70, 13, 8)
    shade = piece_shades(sampler, crystals, 0.07) + mottle(sampler, size, 0.02, 0.008)
    return Pattern([colour], shade, 0.002 * size, roughness=0.45, metallic=1.0)


def studded_rubber(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns rubber flooring with round studs."""
    across = phase(size, 16) - 0.5
    studs = ((0.34 - np.hypot(across, across[:, None])) * 25).clip(0, 1)
    shade = 0.3 * studs - 0.24 * np.roll(studs, (2, 1), axis=(0, 1))
    shade += mottle(sampler, size, 0.025, 0.015)
    return Pattern([colour], shade, sampler.uniform(0.8, 1.1), roughness=0.7)


def ribbed_panels(sampler: Sampler, colour: Rgb, size: int) -> Pattern:
    """Returns a wall with upright ribs."""
    slope = np.sin(2 * np.pi * phase(size, 8)) ** 5
    shade = sampler.uniform(0.08, 0.16) * slope + mottle(sampler, size, 0.012, 0.005)
    return Pattern([colour], shade, sampler.uniform(0.7, 1.6), roughness=0.6)
