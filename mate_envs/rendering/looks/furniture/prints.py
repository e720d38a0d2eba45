"""Small textures for what would take too many triangles, such as the spines of books."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.modelling.material import Material, Texture
from mate_envs.rendering.looks.sampler import Sampler

_SPINE_HUES = ((0, 0.13), (0, 0.13), (0.42, 0.62))
_INKS = ((30, 50, 140), (170, 35, 35), (30, 30, 35))


def _canvas(height: int, width: int, colour: tuple[int, int, int]) -> Array:
    return np.full((height, width, 3), colour, np.uint8)


def _bytes(colour: tuple[float, ...]) -> Array:
    return np.multiply(colour, 255).astype(np.uint8)


def _plot(pixels: Array, first_column: int, rows: Array, ink: tuple[int, int, int]) -> None:
    """Join the points of a curve, which has one row for each column."""
    low = np.minimum(rows[:-1], rows[1:]) - 0.8
    high = np.maximum(rows[:-1], rows[1:]) + 0.8
    levels = np.arange(len(pixels))[:, None]
    pixels[:, first_column : first_column + len(low)][(low <= levels) & (levels <= high)] = ink


def spines(sampler: Sampler) -> Material:
    """The spines of a row of books."""
    pixels = _canvas(16, 256, (25, 22, 20))
    column = 0
    while column < 256:
        width = sampler.integer(5, 11)
        colour = sampler.colour(sampler.choice(_SPINE_HUES), (0.05, 0.65), (0.25, 0.9))
        pixels[:, column : column + width - 1] = _bytes(colour)
        pixels[sampler.integer(0, 15), column + 1 : column + width - 2] = (225, 215, 185)
        column += width
    return Material(texture=Texture(pixels, (1.0, 0.2)))


def pegboard(sampler: Sampler) -> Material:
    """A board with a grid of holes."""
    pixels = _canvas(8, 8, sampler.choice([(190, 155, 110), (215, 215, 210), (130, 140, 148)]))
    pixels[3:5, 3:5] = 50
    return Material(texture=Texture(pixels, (0.05, 0.05)))


def scribbles(sampler: Sampler) -> Material:
    """A whiteboard with notes and a chart."""
    pixels = _canvas(128, 256, (245, 246, 246))
    for row in range(18, sampler.integer(70, 115), 14):
        length = sampler.integer(45, 100)
        _plot(pixels, 14, row + sampler.rng.uniform(-2, 2, length), sampler.choice(_INKS))
    pixels[20:100, 140:142] = pixels[98:100, 140:240] = _INKS[2]
    for ink in _INKS[:2]:
        rise = sampler.rng.normal(sampler.uniform(0.2, 0.7), 1, 95).cumsum()
        _plot(pixels, 143, (90 - rise).clip(15, 97), ink)
    return Material(texture=Texture(pixels), roughness=0.2)


def vital_signs(sampler: Sampler) -> Material:
    """The screen of a patient's monitor."""
    pixels = _canvas(64, 64, (8, 12, 16))
    for row, ink in ((16, (70, 240, 110)), (36, (80, 210, 240)), (54, (245, 220, 80))):
        phase = np.arange(46) / sampler.uniform(3.5, 6)
        _plot(pixels, 3, row - 10 * np.sin(phase) ** sampler.choice([2, 8, 30]), ink)
        pixels[row - 9 : row, 52:56] = pixels[row - 9 : row, 57:61] = ink
    return Material(texture=Texture(pixels), emission=0.6)


def letters(sampler: Sampler) -> Material:
    """An eye chart, whose rows of the letter E get smaller."""
    pixels = _canvas(128, 64, (245, 245, 240))
    letter = np.ones((5, 5), bool)
    letter[1::2, 1:] = False
    row = 8
    for stroke, count in ((5, 1), (3, 2), (2, 3), (2, 4), (1, 5), (1, 6)):
        size = 5 * stroke
        for i in range(count):
            turned = np.rot90(letter, sampler.integer(0, 3)).repeat(stroke, 0).repeat(stroke, 1)
            column = 4 + int(56 * (i + 0.5) / count - size / 2)
            pixels[row : row + size, column : column + size][turned] = 20
        row += size + 8
    return Material(texture=Texture(pixels))


def elements(sampler: Sampler) -> Material:
    """The periodic table, coloured by its blocks."""
    pixels = _canvas(96, 160, (242, 242, 236))
    pixels[5:10, 45:115] = 50
    first_hue = sampler.uniform(0, 1)
    # Each block is its periods and its groups.
    blocks = [
        (range(7), range(1)),
        (range(1, 7), range(1, 2)),
        (range(3, 7), range(2, 12)),
        (range(1, 7), range(12, 17)),
        (range(7), range(17, 18)),
        (range(8, 10), range(3, 17)),
    ]
    for i, (periods, groups) in enumerate(blocks):
        hue = first_hue + 0.38 * i
        colour = _bytes(sampler.colour((hue, hue), (0.4, 0.6), (0.75, 0.9)))
        for period in periods:
            for group in groups:
                row = 12 + 8 * period
                column = 8 + 8 * group
                pixels[row : row + 7, column : column + 7] = colour
    return Material(texture=Texture(pixels))
