"""Compiled loops over images. Each takes rows of interleaved red, green and blue."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled

_CHANNELS = 3
_WHITE = np.float32(255)
_HALF = np.float32(0.5)


@compiled
def blurred(rows: Array, weights_x: Array, weights_y: Array) -> Array:
    """Convolve an image, whose border is repeated outwards.

    Args:
        rows: uint8, of shape (height, 3 * width).
        weights_x: An odd number of float32 weights along the rows, which add up to 1.
        weights_y: The same along the columns.

    Returns:
        A new image of the same shape and type.
    """
    height, length = rows.shape
    margin = _CHANNELS * (len(weights_x) // 2)
    result = np.empty_like(rows)
    padded = np.empty(length + 2 * margin, np.float32)
    middle = padded[margin : margin + length]
    total = np.empty(length, np.float32)
    for y in range(height):
        middle[:] = 0
        for tap, weight in enumerate(weights_y):
            row = rows[min(max(y + tap - len(weights_y) // 2, 0), height - 1)]
            for i in range(length):
                middle[i] += weight * np.float32(row[i])
        for i in range(margin):
            padded[i] = middle[i % _CHANNELS]
            padded[margin + length + i] = middle[length - _CHANNELS + i % _CHANNELS]

        total[:] = _HALF  # for rounding
        for tap, weight in enumerate(weights_x):
            shifted = padded[_CHANNELS * tap :]
            for i in range(length):
                total[i] += weight * shifted[i]
        for i in range(length):
            result[y, i] = np.uint8(total[i])
    return result


@compiled
def expose(
    rows: Array, curves: Array, falloff: tuple[Array, Array], noise: Array, deviation: np.float32
) -> None:
    """Apply tone curves, vignetting and noise to an image, in place.

    Args:
        rows: uint8, of shape (height, 3 * width).
        curves: The float32 result for each channel and level, of shape (3, 256).
        falloff: The float32 share of a level that is lost in each row, and in each of its entries.
        noise: Standard normal float32 noise, of the image's shape.
        deviation: The factor on that noise.
    """
    height, length = rows.shape
    falloff_y, falloff_x = falloff
    toned = np.empty(length, np.float32)
    for y in range(height):
        row = rows[y]
        for x in range(length // _CHANNELS):
            for channel in range(_CHANNELS):
                toned[_CHANNELS * x + channel] = curves[channel, row[_CHANNELS * x + channel]]
        kept = np.float32(1) - falloff_y[y]
        for i in range(length):
            level = toned[i] * (kept - falloff_x[i]) + deviation * noise[y, i] + _HALF
            row[i] = np.uint8(min(max(level, np.float32(0)), _WHITE))
