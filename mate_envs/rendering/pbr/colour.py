"""MuJoCo's colours are sRGB, as an image file's are. Light adds up in linear RGB."""

import numpy as np
from numpy.typing import ArrayLike

from mate_envs.base.arrays import Array

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def linear_rgb(srgb: ArrayLike) -> Array:
    """Returns the linear values of the colours `srgb`, where 1 is white."""
    values = np.asarray(srgb, float)
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def luminance(rgb: Array) -> float:
    """Returns how bright the linear colour `rgb` is."""
    return float(_LUMINANCE @ rgb)
