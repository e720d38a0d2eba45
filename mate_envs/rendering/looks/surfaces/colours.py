"""The colours of surfaces."""

import colorsys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.sampler import Range, Rgb, Sampler

CHALK = (0.94, 0.93, 0.9)
INK = (0.09, 0.09, 0.1)
_MARK_HUES = (0.22, 0.72)  # from green to blue
_MAX_CHROMA_BESIDE_MARKS = 0.17


class Tones(NamedTuple):
    """A range of colours. Each attribute is a range within 0 to 1."""

    hue: Range
    saturation: Range
    value: Range


WHITE = Tones((0.07, 0.16), (0.01, 0.07), (0.86, 0.95))
CREAM = Tones((0.08, 0.13), (0.08, 0.2), (0.78, 0.92))
SAND = Tones((0.07, 0.11), (0.15, 0.3), (0.55, 0.76))
LIGHT_GREY = Tones((0.5, 0.66), (0.0, 0.05), (0.66, 0.84))
GREY = Tones((0.05, 0.15), (0.0, 0.08), (0.42, 0.64))
CHARCOAL = Tones((0.52, 0.68), (0.0, 0.16), (0.16, 0.32))
BLACK = Tones((0.0, 1.0), (0.0, 0.2), (0.05, 0.14))
PASTEL = Tones((0.0, 0.66), (0.08, 0.22), (0.76, 0.9))
CLINICAL = Tones((0.3, 0.6), (0.07, 0.2), (0.66, 0.86))
SLATE = Tones((0.3, 0.64), (0.14, 0.34), (0.32, 0.58))
TERRACOTTA = Tones((0.025, 0.06), (0.45, 0.62), (0.5, 0.7))
MUTED = Tones((0.0, 1.0), (0.15, 0.45), (0.36, 0.74))
DYED = Tones((-0.12, 0.15), (0.5, 0.88), (0.45, 0.88))
VIVID = Tones((0.0, 1.0), (0.55, 0.95), (0.5, 0.95))
DEEP = Tones((0.0, 1.0), (0.4, 0.85), (0.14, 0.4))
KRAFT = Tones((0.08, 0.1), (0.36, 0.5), (0.6, 0.76))
PALE_WOOD = Tones((0.088, 0.108), (0.26, 0.42), (0.74, 0.87))
OAK = Tones((0.075, 0.095), (0.42, 0.58), (0.56, 0.76))
CHERRY = Tones((0.045, 0.068), (0.52, 0.66), (0.42, 0.6))
WALNUT = Tones((0.055, 0.08), (0.38, 0.56), (0.2, 0.4))
WEATHERED = Tones((0.07, 0.1), (0.12, 0.26), (0.45, 0.68))
STEEL = Tones((0.55, 0.62), (0.0, 0.04), (0.62, 0.8))

WOODS = (PALE_WOOD, OAK, OAK, CHERRY, WALNUT, WEATHERED)
STONES = (WHITE, CREAM, LIGHT_GREY, GREY, CHARCOAL)
#: What a tasteful room seldom has, and a policy must still cope with.
EXTREMES = (BLACK, DEEP, WHITE, VIVID, VIVID, DYED)


def sample_colour(sampler: Sampler, ranges: Sequence[Tones]) -> Rgb:
    """Returns a colour from one of the `ranges`."""
    return sampler.colour(*sampler.choice(ranges))


def mix(first: Rgb, second: Rgb, share: float) -> Rgb:
    """Returns the colour that has that `share` of `second`, and otherwise `first`."""
    red, green, blue = (a + share * (b - a) for a, b in zip(first, second, strict=True))
    return red, green, blue


def darker(colour: Rgb, share: float) -> Rgb:
    """Returns `colour` with that `share` of black."""
    return mix(colour, (0, 0, 0), share)


def contrasting(colour: Rgb, share: float = 1.0) -> Rgb:
    """Returns `colour` with that `share` of chalk if it is dark, or of ink if it is light."""
    brightness = 0.3 * colour[0] + 0.6 * colour[1] + 0.1 * colour[2]
    return mix(colour, CHALK if brightness < 0.58 else INK, share)


def companion(sampler: Sampler, colour: Rgb) -> Rgb:
    """Returns a colour that goes with `colour`: of a near or the opposite hue."""
    hue, saturation, _ = colorsys.rgb_to_hsv(*colour)
    hue += sampler.choice((-0.08, 0.08, 0.5))
    return sampler.colour((hue, hue), (0.2, min(saturation + 0.25, 0.9)), (0.3, 0.85))


def ramp(first: Rgb, second: Rgb, steps: int) -> list[Rgb]:
    """Returns `steps` colours from `first` to `second`."""
    return [mix(first, second, step / (steps - 1)) for step in range(steps)]


def unlike_marks(colour: Rgb) -> Rgb:
    """Returns `colour`, but greyer if it could be taken for the blue or green tape of a goal."""
    hue, _, value = colorsys.rgb_to_hsv(*colour)
    chroma = value - min(colour)
    if chroma <= _MAX_CHROMA_BESIDE_MARKS or not _MARK_HUES[0] < hue < _MARK_HUES[1]:
        return colour
    grey = sum(colour) / 3
    return mix((grey, grey, grey), colour, _MAX_CHROMA_BESIDE_MARKS / chroma)


def in_one_hue(pixels: Array, colour: Rgb) -> Array:
    """Returns the uint8 `pixels` as RGB, in the hue of `colour` and with at most its chroma."""
    rgb = pixels[..., :3] / 255
    chroma = np.ptp(rgb, axis=-1, keepdims=True)
    share = np.minimum(1, chroma / (np.ptp(colour) + 1e-9))
    shades = rgb.max(axis=-1, keepdims=True) - share * np.subtract(max(colour), colour)
    return np.round(255 * shades.clip(0, 1)).astype(np.uint8)


def with_mean(colours: Array, weights: Array, mean: Rgb) -> Array:
    """Tint colours so that they have a given mean.

    Args:
        colours: RGB from 0 to 1, of shape (n, 3).
        weights: How much each counts, of shape (n,) or (n, 3).
        mean: The mean that they should have.

    Returns:
        The colours. Each channel is blended with black or with white, so none is clipped.
    """
    weights = weights.reshape(len(colours), -1)
    present = ((colours * weights).sum(axis=0) / weights.sum(axis=0)).clip(1e-3, 1 - 1e-3)
    darkened = colours * (mean / present)
    lightened = 1 - (1 - colours) * (np.subtract(1, mean) / (1 - present))
    return np.where(mean < present, darkened, lightened)
