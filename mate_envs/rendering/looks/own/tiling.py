"""Turns a photograph into a tile that repeats without a seam."""

import numpy as np
from PIL import Image

from mate_envs.base.arrays import Array

#: The longest side of a photograph before it is cut to a tile.
PHOTO_PX = 768
_SHORTEST_PX = 64
_BLEND_SHARE = 0.08
_LEAST_KEPT_SHARE = 0.5
_LENGTH_BONUS = 0.3  # a photograph without a pattern is kept nearly whole
_FAINT_VARIANCE = 4.0
_LIGHT_GAINS = (0.7, 1.4)


def _evenly_lit(pixels: Array) -> Array:
    """Removes a lamp's falloff and a lens's dark corners, which would repeat with the tile."""
    height, width, _ = pixels.shape
    x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    brightness = pixels.mean(axis=2) + 1
    weights, *_ = np.linalg.lstsq(terms[::3, ::3].reshape(-1, 6), brightness[::3, ::3].ravel())
    light = np.maximum(terms @ weights, 1)
    return pixels * (brightness.mean() / light).clip(*_LIGHT_GAINS)[..., None]


def _likeness(grey: Array, shift: int) -> float:
    """The correlation of an image with itself, `shift` rows further down. Plain rows give 0."""
    upper = grey[:-shift] - grey[:-shift].mean(axis=0)
    lower = grey[shift:] - grey[shift:].mean(axis=0)
    return float((upper * lower).mean() / (upper.std() * lower.std() + _FAINT_VARIANCE))


def _joined_vertically(pixels: Array) -> Array:
    """Cuts where the pattern begins again, so that joints line up, and blends the two edges."""
    height = len(pixels)
    blend = round(_BLEND_SHARE * height)
    grey = pixels[:, ::4].mean(axis=2)
    cuts = range(round(_LEAST_KEPT_SHARE * height), height - blend + 1)
    cut = max(cuts, key=lambda row: _likeness(grey, row) + _LENGTH_BONUS * row / height)
    share = np.linspace(0, 1, blend)[:, None, None]
    tile = pixels[:cut].copy()
    tile[:blend] = share * pixels[:blend] + (1 - share) * pixels[cut : cut + blend]
    return tile


def tile_of(photo: Image.Image) -> Image.Image:
    """Returns a tile from an RGB `photo`, at the scale that makes the photo `PHOTO_PX` long."""
    scale = PHOTO_PX / max(photo.size)
    width, height = (max(_SHORTEST_PX, round(scale * side)) for side in photo.size)
    pixels = _evenly_lit(np.asarray(photo.resize((width, height)), np.float32))
    pixels = _joined_vertically(pixels)
    pixels = _joined_vertically(pixels.swapaxes(0, 1)).swapaxes(0, 1)
    return Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8))
