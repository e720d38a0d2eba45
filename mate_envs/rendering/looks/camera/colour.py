"""What a camera's lens, sensor and encoder do to a colour image."""

import functools
import io
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.camera.kernels import blurred, expose
from mate_envs.rendering.looks.camera.noise import white_noise
from mate_envs.rendering.looks.sampler import Sampler

#: The ranges in pixels and in levels are those of an image of this height and width.
REFERENCE_SIZE = (168, 224)
BLUR_RADIUS_PX = (0.0, 0.5)
EXPOSURE_STOPS = (-0.5, 0.5)
AUTO_EXPOSURE = (0.2, 0.7)
WARMTH = (-0.08, 0.08)
TINT = (-0.03, 0.03)
GAMMA = (0.85, 1.2)
VIGNETTING = (0.0, 0.25)
NOISE_LEVELS = (0.5, 4.0)
JPEG_QUALITY = (50, 95)
JPEG_SHARE = 0.8

_WHITE = 255
_LEVELS = np.linspace(0, 1, _WHITE + 1)
_DISPLAY_GAMMA = 2.2
#: Automatic exposure aims at this mean level, with a gain in this range.
_MID_GREY = 120
_AUTO_GAIN = (0.75, 1.6)


def _box_weights(radius_px: float) -> Array:
    """The share of a box, from -0.5 - radius to 0.5 + radius, that lies in each pixel."""
    reach = math.ceil(radius_px)
    overlaps = np.minimum(1, radius_px + 1 - np.abs(np.arange(-reach, reach + 1)))
    return (overlaps / overlaps.sum()).astype(np.float32)


class _Lens(NamedTuple):
    """The arguments of `blurred` and `expose` for one size of image."""

    weights_x: Array
    weights_y: Array
    falloff: tuple[Array, Array]


@functools.lru_cache(maxsize=64)
def _lens(blur_radius_px: float, vignetting: float, height: int, width: int) -> _Lens:
    # The corners of the 4:3 view are at a distance of 1 from its middle.
    x = np.linspace(-0.8, 0.8, width, dtype=np.float32).repeat(3)
    y = np.linspace(-0.6, 0.6, height, dtype=np.float32)
    return _Lens(
        weights_x=_box_weights(blur_radius_px * width / REFERENCE_SIZE[1]),
        weights_y=_box_weights(blur_radius_px * height / REFERENCE_SIZE[0]),
        falloff=(vignetting * y**2, vignetting * x**2),
    )


def _through_jpeg(rgb: Array, quality: int) -> Array:
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file, formats=["JPEG"]))


@dataclass(frozen=True)
class ColourFaults:
    """One camera's faults. Levels are those of a uint8 image.

    Attributes:
        blur_radius_px: The radius of a box blur, at `REFERENCE_SIZE`.
        channel_gains: The white balance: factors on the levels of red, green and blue.
        gamma: The exponent of the tone curve.
        exposure_stops: The exposure's error. One stop doubles the light.
        auto_exposure: How far the exposure follows the image's brightness, from 0 to 1.
        vignetting: The share of a level that the corners lose.
        noise_levels: The standard deviation of the sensor's noise, at `REFERENCE_SIZE`.
        jpeg_quality: The quality of the compression, or None for a raw image.
    """

    blur_radius_px: float
    channel_gains: tuple[float, float, float]
    gamma: float
    exposure_stops: float
    auto_exposure: float
    vignetting: float
    noise_levels: float
    jpeg_quality: int | None

    def apply(self, rgb: Array, rng: np.random.Generator) -> Array:
        """Returns the uint8 image `rgb` as this camera gives it, with noise from `rng`."""
        height, width, _ = rgb.shape
        lens = _lens(self.blur_radius_px, self.vignetting, height, width)
        sharp = np.ascontiguousarray(rgb).reshape(height, -1)
        rows = blurred(sharp, lens.weights_x, lens.weights_y)

        curves = self._exposure_gain(sharp) * self._tone_curves
        # A small image averages over many of the sensor's pixels, and so has less noise.
        deviation = np.float32(self.noise_levels * math.sqrt(width / REFERENCE_SIZE[1]))
        expose(rows, curves, lens.falloff, white_noise(rng, rows.shape), deviation)

        exposed = rows.reshape(rgb.shape)
        return exposed if self.jpeg_quality is None else _through_jpeg(exposed, self.jpeg_quality)

    @functools.cached_property
    def _tone_curves(self) -> Array:
        """The new level for each channel and level, of shape (3, 256)."""
        curves = np.outer(self.channel_gains, _LEVELS) ** self.gamma
        return (_WHITE * curves).astype(np.float32)

    def _exposure_gain(self, rows: Array) -> float:
        mean_level = max(1.0, float(rows[::8].mean()))
        lowest, highest = _AUTO_GAIN
        automatic = min(max((_MID_GREY / mean_level) ** self.auto_exposure, lowest), highest)
        return automatic * 2 ** (self.exposure_stops / _DISPLAY_GAMMA)


def sample_colour_faults(sampler: Sampler) -> ColourFaults:
    """Returns faults within this module's ranges, from the `sampler`."""
    warmth = sampler.uniform(*WARMTH)
    tint = sampler.uniform(*TINT)
    return ColourFaults(
        blur_radius_px=sampler.uniform(*BLUR_RADIUS_PX),
        channel_gains=(1 + warmth, 1 + tint, 1 - warmth),
        gamma=sampler.uniform(*GAMMA),
        exposure_stops=sampler.uniform(*EXPOSURE_STOPS),
        auto_exposure=sampler.uniform(*AUTO_EXPOSURE),
        vignetting=sampler.uniform(*VIGNETTING),
        noise_levels=sampler.uniform(*NOISE_LEVELS),
        jpeg_quality=sampler.integer(*JPEG_QUALITY) if sampler.chance(JPEG_SHARE) else None,
    )
