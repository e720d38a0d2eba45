"""Random fields that tile.

Making a field is slow, so each is made once from a fixed seed, and a sample of it is a shifted and
mirrored copy. What is sampled therefore does not depend on what the process has sampled before.
"""

import functools

import numpy as np
from PIL import Image, ImageDraw

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.sampler import Sampler

_GRAIN_VARIANTS = 4


def shifted(sampler: Sampler, field: Array) -> Array:
    """Returns a new, randomly shifted and mirrored copy of a square `field` that tiles."""
    down, right, mirror = sampler.rng.integers(len(field), size=3)
    return np.roll(field[::-1] if mirror % 2 else field, (down, right), axis=(0, 1))


@functools.lru_cache(maxsize=64)
def _noise(size: int, width_px: int, height_px: int, slope: float) -> Array:
    rng = np.random.default_rng([size, width_px, height_px])
    spectrum = np.fft.rfft2(rng.standard_normal((size, size), np.float32))
    along_x = np.fft.rfftfreq(size).astype(np.float32) * width_px
    along_y = np.fft.fftfreq(size).astype(np.float32)[:, None] * height_px
    spectrum *= (1 + along_x**2 + along_y**2) ** (-slope / 2)
    spectrum[0, 0] = 0
    field = np.fft.irfft2(spectrum)
    return field / field.std()


def clouds(sampler: Sampler, size: int, feature_px: int, slope: float = 1.6) -> Array:
    """Sample fractal noise.

    Args:
        sampler: The source of randomness.
        size: The field's width and height in pixels.
        feature_px: The size of its largest features.
        slope: How quickly finer features fade: 1 is rough, and 4 is smooth.

    Returns:
        A float32 field with mean 0 and standard deviation 1.
    """
    return shifted(sampler, _noise(size, feature_px, feature_px, slope))


def speckle(sampler: Sampler, size: int) -> Array:
    """Returns noise like `clouds` whose features are single pixels."""
    return clouds(sampler, size, 2)


def streaks(sampler: Sampler, size: int) -> Array:
    """Returns noise like `clouds` whose features are thin lines along x."""
    return shifted(sampler, _noise(size, 90, 2, 2.0))


@functools.lru_cache(maxsize=4 * _GRAIN_VARIANTS)
def _grain(size: int, variant: int) -> Array:
    sampler = Sampler(np.random.default_rng([size, variant]))
    # Growth rings are the contour lines of a slope with long hills on it.
    ring_count = size // (7 + 2 * variant)
    slope = np.arange(size, dtype=np.float32)[:, None] * (ring_count / size)
    hills = shifted(sampler, _noise(size, 520, 70, 4.5))
    fibres = streaks(sampler, size)
    year = (slope + (0.9 + 0.25 * variant) * hills + 0.06 * fibres) % 1
    late_wood = year**2 * np.minimum(5 * (1 - year), 1)
    bands = shifted(sampler, _noise(size, 400, 28, 2.0))
    field = 0.5 * fibres + 0.6 * bands - 3.2 * late_wood
    return (field - field.mean()) / field.std()


def grain(sampler: Sampler, size: int) -> Array:
    """Returns noise like `clouds` that looks like sawn wood, with its fibres along x."""
    return shifted(sampler, _grain(size, sampler.integer(0, _GRAIN_VARIANTS - 1)))


@functools.lru_cache(maxsize=8)
def _chips(size: int, count: int, length_px: int, width_px: int) -> Array:
    rng = np.random.default_rng([size, count])
    scales = np.sort(rng.uniform(0.55, 1, count) ** 2)[:, None]
    outline = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
    outlines = outline + rng.uniform(-0.3, 0.3, (count, 4)) + 0.3j * rng.uniform(-1, 1, (count, 4))
    outlines = scales * (length_px * outlines.real + 1j * width_px * outlines.imag)
    turns = np.exp(2j * np.pi * rng.random((count, 1)))
    centres = rng.uniform(0, size, (count, 1)) + 1j * rng.uniform(0, size, (count, 1))
    corners = centres + turns * outlines
    image = Image.new("L", (size, size))
    pen = ImageDraw.Draw(image)
    numbers = rng.integers(1, 256, count)
    polygons = np.stack([corners.real, corners.imag], axis=-1)
    # A chip that crosses an edge comes in again at the opposite edge.
    offsets = size * np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    copies = polygons[:, None] + offsets[:, None]
    is_visible = ((copies.max(axis=2) >= 0) & (copies.min(axis=2) < size)).all(axis=2)
    for chip, copy in np.argwhere(is_visible):
        pen.polygon(copies[chip, copy].ravel().tolist(), fill=int(numbers[chip]))
    return np.asarray(image)


def chips(sampler: Sampler, size: int, count: int, length_px: int, width_px: int) -> Array:
    """Sample scattered, angular chips.

    Args:
        sampler: The source of randomness.
        size: The field's width and height in pixels.
        count: The number of chips.
        length_px: The length of the largest.
        width_px: Their width.

    Returns:
        A uint8 field: 0 between the chips, and on each chip a random number from 1 to 255.
    """
    return shifted(sampler, _chips(size, count, length_px, width_px))
