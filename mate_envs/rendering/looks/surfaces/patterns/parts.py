"""Pieces that several families of patterns share."""

from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces import noise
from mate_envs.rendering.looks.surfaces.colours import CHALK, INK
from mate_envs.rendering.looks.surfaces.picture import Box, Picture, Point

#: How much redder the dark parts of wood are.
WOOD_WARMTH = 0.28


class Grid(NamedTuple):
    """Rectangles in rows.

    Attributes:
        pieces: The number of the rectangle that each pixel lies in.
        joints: Whether the pixel lies in a joint between them.
    """

    pieces: Array
    joints: Array


def phase(size: int, repeats: int) -> Array:
    """Returns `size` numbers that rise from 0 to 1, `repeats` times."""
    return (np.arange(size, dtype=np.float32) + 0.5) * (repeats / size) % 1


def grid(size: int, rows: int, columns: int, stagger: float = 0.0, joint_px: int = 1) -> Grid:
    """Lay rectangles in rows.

    Args:
        size: The width and height in pixels.
        rows: The number of rows. With a `stagger`, it must be even.
        columns: The number of rectangles in a row.
        stagger: By what share of a rectangle every other row is shifted.
        joint_px: The width of the joints.

    Returns:
        The layout.
    """
    pixels = np.arange(size, dtype=np.int32)
    row = pixels * rows // size
    shifts = np.array([[0], [round(stagger * size / columns)]], np.int32)
    along = (pixels + shifts) * columns % (size * columns)
    pieces = (along // size)[row % 2] + columns * row[:, None]
    between_rows = pixels * rows % size < joint_px * rows
    between_columns = along % size < joint_px * columns
    return Grid(pieces, between_columns[row % 2] | between_rows[:, None])


def seams(pieces: Array) -> Array:
    """Returns whether each pixel lies in another of the `pieces` than a neighbour does."""
    return (pieces != np.roll(pieces, 1, axis=0)) | (pieces != np.roll(pieces, 1, axis=1))


def piece_shades(sampler: Sampler, pieces: Array, spread: float) -> Array:
    """Returns a field with one random shade, within ±`spread`, for each of the `pieces`."""
    shades = sampler.rng.uniform(-spread, spread, int(pieces.max()) + 1)
    return shades.astype(np.float32).take(pieces)


def mottle(sampler: Sampler, size: int, coarse: float, fine: float) -> Array:
    """Returns shades with cloudy patches of strength `coarse`, and specks of strength `fine`."""
    return coarse * noise.clouds(sampler, size, size // 3) + fine * noise.speckle(sampler, size)


def threads(sampler: Sampler, size: int, strength: float = 0.04) -> Array:
    """Returns the shades of woven threads, of that `strength`."""
    weft = noise.streaks(sampler, size)
    return 0.6 * strength * (weft + weft.T + noise.speckle(sampler, size))


def steps(share: Array, count: int) -> Array:
    """Returns the indices into a ramp of `count` colours for each `share` from 0 to 1."""
    return (share.clip(0, 1) * (count - 1) + 0.5).astype(np.uint8)


def motif_coordinates(size: int, repeats: int) -> tuple[Array, Array]:
    """Get coordinates for a motif that is printed in staggered rows.

    Args:
        size: The width and height in pixels.
        repeats: The even number of motifs along each side.

    Returns:
        The x and y of each pixel from the centre of its motif, from -0.5 to 0.5.
    """
    across = phase(size, repeats)
    is_odd_row = phase(size, repeats // 2)[:, None] > 0.5
    x = np.where(is_odd_row, (across + 0.5) % 1, across)
    return x - 0.5, across[:, None] - 0.5


def invented_word(sampler: Sampler) -> str:
    """Returns a word that can be pronounced, and means nothing."""
    # Short or smooth words would often be real ones, or brands.
    onsets = ("br", "dw", "fl", "gl", "kr", "pl", "sk", "sv", "tr", "zl")
    middles = ("lb", "mp", "nz", "rv", "sk", "lm")
    endings = ("uvo", "ipa", "oku", "eju", "azi", "umo")
    word = "".join(sampler.choice(sounds) for sounds in (onsets, "aeiou", middles, endings))
    return word.upper() if sampler.chance(0.5) else word.capitalize()


def small_print(sampler: Sampler, picture: Picture, box: Box, lines: int, colour: Rgb) -> None:
    """Fill a `box` of the `picture` with `lines` of that `colour`, like text seen from afar."""
    left, top, right, bottom = box
    pitch = (bottom - top) / lines
    for line, length in enumerate(sampler.rng.uniform(0.55, 1, lines).tolist()):
        y = top + line * pitch
        picture.rectangle((left, y, left + length * (right - left), y + 0.4 * pitch), colour)


def barcode(sampler: Sampler, picture: Picture, box: Box) -> None:
    """Fill a `box` of the `picture` with random bars."""
    left, top, right, bottom = box
    picture.rectangle(box, CHALK)
    for share in sampler.rng.uniform(0.1, 0.9, 9).tolist():
        x = left + share * (right - left)
        picture.rectangle((x, top + 0.02, x, bottom - 0.02), INK)


def skyline(sampler: Sampler, level: float, height: float) -> list[Point]:
    """Returns a polygon of hills about `height` high around `level`, down to a picture's bottom."""
    x = np.linspace(0, 1, 25)
    cycles = np.array([[0.8], [1.9], [4.3]])
    waves = np.sin(2 * np.pi * (cycles * x + sampler.rng.random((3, 1)))) / cycles
    y = level + 0.6 * height * waves.sum(axis=0)
    return [*zip(x.tolist(), y.tolist(), strict=True), (1, 1), (0, 1)]
