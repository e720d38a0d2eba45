"""The materials and shapes that the families of clutter share."""

import colorsys
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.sampler import Rgb, Sampler

ORIGIN = (0, 0, 0)
WHITE = Material((0.95, 0.94, 0.91), roughness=0.5)
BLACK = Material((0.09, 0.09, 0.1), roughness=0.4)
GREY = Material((0.5, 0.51, 0.53), roughness=0.6)
STEEL = Material((0.76, 0.77, 0.8), roughness=0.3, metallic=1)
GLASS = Material((0.8, 0.88, 0.92, 0.4), roughness=0.1)
TAN = Material((0.76, 0.58, 0.36), roughness=0.8)
BROWN = Material((0.27, 0.15, 0.08), roughness=0.5)
RED = Material((0.75, 0.13, 0.1), roughness=0.4)
ORANGE = Material((0.95, 0.52, 0.08), roughness=0.5)
YELLOW = Material((0.95, 0.8, 0.2), roughness=0.5)
LEAF = Material((0.3, 0.42, 0.18), roughness=0.6)

_ACCENTS = 4
_COMMON_HUES = (-0.08, 0.74)  # few things are magenta
#: A colour whose hue is this near a mark's is made greyish.
_NEAR_HUE = 0.11
_GREYISH = 0.22


class Kit:
    """What one episode's clutter is made of. It has few materials, since each is a geom.

    Args:
        sampler: Samples colours and sizes.
        mark_colours: The colours of goal marks, which no sampled colour may resemble.
    """

    def __init__(self, sampler: Sampler, mark_colours: Sequence[Sequence[float]]) -> None:
        self.sampler = sampler
        self._mark_hues = [colorsys.rgb_to_hsv(*colour[:3])[0] for colour in mark_colours]
        self._accents = [Material(self._sample_colour(), roughness=0.45) for _ in range(_ACCENTS)]

    def _sample_colour(self) -> Rgb:
        colour = self.sampler.colour(_COMMON_HUES, saturation=(0.45, 0.9), value=(0.4, 0.9))
        hue, _, value = colorsys.rgb_to_hsv(*colour)
        is_near = any(abs((hue - mark + 0.5) % 1 - 0.5) < _NEAR_HUE for mark in self._mark_hues)
        return colorsys.hsv_to_rgb(hue, _GREYISH, value) if is_near else colour

    def accent(self, *others: Material) -> Material:
        """Returns one of the episode's colours, or one of the `others`."""
        return self.sampler.choice([*self._accents, *others])

    @cached_property
    def label(self) -> Material:
        """A product's label. It may have any colour in it, so it is only for upright faces."""
        return surfaces.label(self.sampler, self._sample_colour())


#: Models one thing.
Family = Callable[[Builder, Kit], None]


def slab(thing: Builder, size: Sequence[float], z: float, material: Material) -> None:
    """Add to the `thing` a box of that `size` and `material`, with its underside at `z`."""
    thing.box(size, (0, 0, z + size[2] / 2), material)


def disc(
    thing: Builder, radius: float, height: float, base: Sequence[float], material: Material
) -> None:
    """Add to the `thing` a cylinder of that `radius`, `height` and `material` on its `base`."""
    sides = 12 if radius > 0.02 else 8
    thing.lathe([(radius, 0), (radius, height), (0, height)], base, material, sides)


def along_x(thing: Builder, z: float) -> Builder:
    """Returns a frame of the `thing` at the height `z`, in which a lathe's axis lies along x."""
    return thing.at((0, 0, z), pitch=np.pi / 2)


def vessel(
    thing: Builder, foot_radius: float, rim_radius: float, height: float, material: Material
) -> None:
    """Add an open, straight-sided vessel.

    Args:
        thing: What it is added to.
        foot_radius: Its radius at the bottom.
        rim_radius: Its radius at the top.
        height: Its height.
        material: Its material.
    """
    outside = [(foot_radius, 0), (rim_radius, height)]
    inside = [(rim_radius - 0.003, height), (foot_radius - 0.003, 0.004), (0, 0.004)]
    thing.lathe(outside + inside, ORIGIN, material)


def ring(radius: float, count: int, start: float = 0.0, end: float = 2 * np.pi) -> Array:
    """Returns `count` points (x, y) at that `radius`, from the angle `start` to `end`."""
    angles = np.linspace(start, end, count)
    return radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
