"""What a camera's lens, sensor and encoder do to a colour image."""

import functools
import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from mate_envs.base.arrays import Array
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


@functools.lru_cache(maxsize=4)
def _squared_radii(height: int, width: int) -> Array:
    """From 0 in the middle to 1 in the corners of the 4:3 view, for each channel of each pixel."""
    x = np.linspace(-0.8, 0.8, width, dtype=np.float32)
    y = np.linspace(-0.6, 0.6, height, dtype=np.float32)
    return np.repeat((x**2 + y[:, None] ** 2)[..., None], 3, axis=2)


def _through_jpeg(image: Image.Image, quality: int) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file, formats=["JPEG"])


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
        scale_x = width / REFERENCE_SIZE[1]
        scale_y = height / REFERENCE_SIZE[0]
        blur = ImageFilter.BoxBlur((self.blur_radius_px * scale_x, self.blur_radius_px * scale_y))
        toned = Image.fromarray(rgb).filter(blur).point(self._tone_curves)

        gain = self._exposure_gain(rgb)
        levels = _squared_radii(height, width) * (-gain * self.vignetting)
        levels += gain
        levels *= np.asarray(toned)
        # A small image averages over many of the sensor's pixels, and so has less noise.
        deviation = self.noise_levels * math.sqrt(min(scale_x, scale_y))
        levels += deviation * white_noise(rng, rgb.shape)
        exposed = np.rint(levels, out=levels).clip(0, _WHITE, out=levels).astype(np.uint8)

        if self.jpeg_quality is None:
            return exposed
        return np.array(_through_jpeg(Image.fromarray(exposed), self.jpeg_quality))

    @functools.cached_property
    def _tone_curves(self) -> list[int]:
        """The new level for each level of red, then of green, then of blue."""
        curves = np.outer(self.channel_gains, _LEVELS).clip(0, 1) ** self.gamma
        return np.rint(_WHITE * curves).astype(int).ravel().tolist()

    def _exposure_gain(self, rgb: Array) -> float:
        mean_level = max(1.0, float(rgb[::4].mean()))
        automatic = np.clip((_MID_GREY / mean_level) ** self.auto_exposure, *_AUTO_GAIN)
        return float(automatic * 2 ** (self.exposure_stops / _DISPLAY_GAMMA))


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
