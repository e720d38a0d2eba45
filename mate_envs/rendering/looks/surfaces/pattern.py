"""A pattern that repeats, and how it becomes a material."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.modelling.material import Material, Texture
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces.colours import with_mean

_SHADE_LEVELS = 256
_SHADES = np.linspace(0, 2, _SHADE_LEVELS, endpoint=False, dtype=np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class Pattern:
    """A square that tiles: regions of a few colours, with light and dark shades over them.

    A pixel is then one look-up in a table, which is several times as fast as blending RGB images.

    Attributes:
        palette: The colours. The first is the main one.
        shade: How much lighter each pixel is than its colour, from -1 for black to 1.
        size_m: The length of the square's side.
        regions: Each pixel's index into `palette`.
        roughness: As in `Material`.
        metallic: As in `Material`.
        warmth: How much redder the dark shades are, as in wood. 0 keeps their hue.
    """

    palette: Sequence[Rgb]
    shade: Array
    size_m: float
    regions: Array | int = 0
    roughness: float = 0.7
    metallic: float = 0.0
    warmth: float = 0.0

    def pixels(self, mean: Rgb | None = None) -> Array:
        """Returns the pattern as uint8 RGB, tinted to the colour `mean` if that is given."""
        levels = ((self.shade + 1) * (_SHADE_LEVELS / 2)).clip(0, _SHADE_LEVELS - 1)
        entries = levels.astype(np.uint16)
        entries += np.asarray(self.regions, np.uint16) * _SHADE_LEVELS

        exponents = np.array([1 - self.warmth, 1, 1 + self.warmth], np.float32)
        palette = np.array(self.palette, np.float32)[:, None]
        table = (palette * _SHADES**exponents).reshape(-1, 3).clip(0, 1)
        if mean is not None:
            # A prime step does not fall in step with stripes.
            counts = np.bincount(entries.ravel()[::7], minlength=len(table))
            table = with_mean(table, counts, mean)
        return (255 * table + 0.5).astype(np.uint8).take(entries, axis=0)

    def material(self, mean: Rgb | None = None) -> Material:
        """Returns the pattern as a material, tinted to the colour `mean` if that is given."""
        texture = Texture(self.pixels(mean), (self.size_m, self.size_m))
        return Material(texture=texture, roughness=self.roughness, metallic=self.metallic)


#: Samples a pattern with a main colour. The int is its size in pixels: 128, 256 or 512.
PatternFamily = Callable[[Sampler, Rgb, int], Pattern]
