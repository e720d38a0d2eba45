"""How a kind of object is described: as convex parts, whose sizes are shares of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.scene.shapes import Vector

#: (low, high)
Range = tuple[float, float]
Rgb = tuple[float, float, float]

_SIDES = 16
_ANGLES = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1) / 2
_SQUARE = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)]) / 2
_TRIANGLE = np.array([(2 / 3, 0), (-1 / 3, 0.5), (-1 / 3, -0.5)])
_LABEL_M = 0.0006  # how far a label stands off its part


class Outline(Enum):
    """The shape of a part as seen from above. A round one is a circle on an oblong object too."""

    ROUND = auto()
    OVAL = auto()
    RECTANGLE = auto()
    TRIANGLE = auto()


_CORNERS = {
    Outline.ROUND: _CIRCLE,
    Outline.OVAL: _CIRCLE,
    Outline.RECTANGLE: _SQUARE,
    Outline.TRIANGLE: _TRIANGLE,
}


class Finish(Enum):
    """What a part is made of. The first six have the object's colour."""

    PRINTED = auto()
    PLASTIC = auto()
    CLEAR = auto()
    GLASS = auto()
    GLAZE = auto()
    WOOD = auto()
    STEEL = auto()
    WHITE = auto()
    BLACK = auto()
    ACCENT = auto()


class Ring(NamedTuple):
    """A level slice of a part. Each number is a share of the object's size.

    Attributes:
        height: Its height.
        width: Its size along x.
        length: Its size along y, if that is another share than `width`.
    """

    height: float
    width: float
    length: float | None = None


@dataclass(frozen=True)
class Part:
    """A convex piece of an object.

    Attributes:
        finish: What it is made of.
        rings: Its slices, from the bottom up.
        outline: The shape of each slice.
        label: Between which shares of the object's height a label goes round it.
        is_solid: Whether it collides and has mass. Small details do not.
        shift: How far its axis lies along x, as a share of the object's width.
    """

    finish: Finish
    rings: Sequence[Ring]
    outline: Outline = Outline.ROUND
    label: Range | None = None
    is_solid: bool = True
    shift: float = 0.0

    def slices(self, size_m: Vector) -> Array:
        """Returns each ring's size along x and y and its height, in an object of `size_m`."""
        width_m, length_m, height_m = size_m
        if self.outline is Outline.ROUND:
            length_m = width_m
        shares = [(ring.width, ring.length or ring.width, ring.height) for ring in self.rings]
        return np.multiply(shares, (width_m, length_m, height_m))

    def label_slices(self, size_m: Vector) -> Array:
        """As `slices`, for the label of this part in an object of `size_m`."""
        assert self.label is not None
        widths, lengths, heights = self.slices(size_m).T
        low, high = np.multiply(self.label, size_m[2])
        levels = np.array([low, *heights[(heights > low) & (heights < high)], high])
        sizes = [np.interp(levels, heights, values) + 2 * _LABEL_M for values in (widths, lengths)]
        return np.stack([*sizes, levels], axis=1)

    def corners(self, slices: Array) -> Array:
        """Returns the corners of some `slices` around the part's axis, as (slices, corners, 3)."""
        flat = _CORNERS[self.outline] * slices[:, None, :2]
        heights = np.broadcast_to(slices[:, None, 2:], (*flat.shape[:2], 1))
        return np.concatenate([flat, heights], axis=-1)

    def volume_and_height(self, size_m: Vector) -> tuple[float, float]:
        """Returns its volume in m³, and its centroid's height, in an object of `size_m`."""
        widths, lengths, heights = self.slices(size_m).T
        x, y = _CORNERS[self.outline].T
        unit_area = np.sum(x * np.roll(y, -1) - y * np.roll(x, -1)) / 2
        levels = np.linspace(heights[0], heights[-1], 41)[1::2]
        areas = unit_area * np.interp(levels, heights, widths) * np.interp(levels, heights, lengths)
        return float(areas.mean() * np.ptp(heights)), float(np.average(levels, weights=areas))


def part(
    finish: Finish,
    *rings: tuple[float, float] | tuple[float, float, float],
    outline: Outline = Outline.ROUND,
    label: Range | None = None,
) -> Part:
    """Returns a solid `Part` of that `finish`, `outline` and `label`, with `rings` as tuples."""
    return Part(finish, tuple(Ring(*ring) for ring in rings), outline, label)


def detail(
    finish: Finish,
    heights: Range,
    width: float,
    length: float | None = None,
    outline: Outline = Outline.ROUND,
    shift: float = 0.0,
) -> Part:
    """Make a straight part that is only seen, such as a rim. It stands out by a few mm at most.

    Args:
        finish: What it is made of.
        heights: Its bottom and its top, as shares of the object's height.
        width: As for a `Ring`.
        length: As for a `Ring`.
        outline: Its shape from above.
        shift: As for a `Part`.

    Returns:
        The part.
    """
    rings = tuple(Ring(height, width, length) for height in heights)
    return Part(finish, rings, outline, is_solid=False, shift=shift)


@dataclass(frozen=True)
class Kind:
    """A kind of object. It stands on the origin, and is thinnest along x.

    Attributes:
        name: Its name, which with spaces for `_` is also what instructions call it.
        parts: Its shape.
        width_m: The range of its size along x.
        height_m: The range of its height.
        kg_per_litre: The range of its mass by its outer volume, from nearly empty to full.
        colours: Its usual main colours.
        oblong: The range of its size along y, as a multiple of its width.
    """

    name: str
    parts: Sequence[Part]
    width_m: Range
    height_m: Range
    kg_per_litre: Range
    colours: Sequence[Rgb]
    oblong: Range = (1.0, 1.0)

    @property
    def solids(self) -> list[Part]:
        """The parts that collide."""
        return [each for each in self.parts if each.is_solid]

    def litres(self, size_m: Vector) -> float:
        """Returns the outer volume of an object of this kind and of `size_m`."""
        return 1000 * sum(each.volume_and_height(size_m)[0] for each in self.solids)
