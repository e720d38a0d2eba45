"""Cheap noise for whole images."""

import functools
import math

import numpy as np
from PIL import Image

from mate_envs.base.arrays import Array

#: How many different frames of white noise one bank gives.
_OFFSETS = 2**17


@functools.lru_cache(maxsize=4)
def _bank(count: int) -> Array:
    bank = np.random.default_rng(0).standard_normal(count + _OFFSETS, np.float32)
    bank.flags.writeable = False
    return bank


def white_noise(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Take standard normal noise from a bank, since sampling it takes as long as rendering.

    Args:
        rng: Chooses the place in the bank.
        shape: The result's shape.

    Returns:
        A read-only float32 array.
    """
    count = math.prod(shape)
    start = int(rng.integers(_OFFSETS))
    return _bank(count)[start : start + count].reshape(shape)


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> Array:
    """Sample blotches whose size is a share of the view, whatever the image's size.

    Args:
        rng: The source of randomness.
        shape: The image's height and width.
        cells: How many blotches fit across the view.

    Returns:
        A float32 array that is close to standard normal at each pixel.
    """
    height, width = shape
    columns = min(cells, width)
    rows = min(cells * 3 // 4, height)
    grid = Image.fromarray(rng.standard_normal((rows, columns), np.float32))
    noise = np.asarray(grid.resize((width, height), Image.Resampling.BILINEAR))
    return noise / noise.std()
