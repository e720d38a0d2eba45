"""What a policy finds in the real head image, and whether that is what it finds in simulation."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from itertools import cycle
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mate_envs.base.arrays import Array
from mate_envs.base.errors import MateError

#: An x and a y from -1 (left, top) to 1.
Point = tuple[float, float]
#: By prop or robot: the keypoints that were found.
Sightings = dict[str, list[Point]]

#: A single point at the edge of the simulated image may well lie outside the real one.
_CLEARLY_IN_VIEW = 2
_COLOURS = ("yellow", "cyan", "magenta", "orange", "white", "lime", "pink", "red")
_DOT_RADIUS_PX = 6
_TEXT_PX = 18


class Finder(NamedTuple):
    """The part of a policy that finds things.

    Attributes:
        image_shape: The height and the width of the images that it takes.
        locate: Takes a uint8 image to the place of each keypoint, or None, by `<prop>/<point>`.
    """

    image_shape: tuple[int, int]
    locate: Callable[[Array], Mapping[str, Point | None]]

    def sightings(self, image: Array) -> Sightings:
        """Returns what it finds in `image`. A prop of which it finds nothing has an empty list."""
        by_owner: Sightings = defaultdict(list)
        for name, point in self.locate(image).items():
            by_owner[name.partition("/")[0]] += [point] if point else []
        return dict(by_owner)


def marked(image: Array, sightings: Sightings) -> Array:
    """Returns a copy of `image` with a dot on each of the `sightings`, and a legend."""
    picture = Image.fromarray(image)
    pen = ImageDraw.Draw(picture)
    font = ImageFont.load_default(_TEXT_PX)
    found = [owner for owner, points in sightings.items() if points]
    for line, (owner, colour) in enumerate(zip(found, cycle(_COLOURS))):
        for x, y in sightings[owner]:
            centre = np.array([x + 1, y + 1]) / 2 * picture.size
            box = [*(centre - _DOT_RADIUS_PX), *(centre + _DOT_RADIUS_PX)]
            pen.ellipse(box, fill=colour, outline="black", width=2)
        corner = (8, 6 + line * (_TEXT_PX + 4))
        pen.text(corner, owner, colour, font, stroke_width=2, stroke_fill="black")
    return np.array(picture)


def verdict(real: Sightings, simulated: Sightings, robots: Collection[str]) -> str:
    """Say what a policy finds in the real image.

    Args:
        real: What it finds there.
        simulated: What it finds in the simulated image of the same place.
        robots: The robots' names. Their hands come and go, so none is missed.

    Returns:
        Which props it finds, and which not.

    Raises:
        MateError: It misses a prop that it finds in the simulated image.
    """
    props = [owner for owner in real if owner not in robots]
    found = ", ".join(prop for prop in props if real[prop]) or "nothing"
    absent = [prop for prop in props if not real[prop]]
    missed = [prop for prop in absent if len(simulated[prop]) >= _CLEARLY_IN_VIEW]
    if missed:
        raise MateError(
            f"It finds {found}, but misses {', '.join(missed)}, which it finds in the simulated "
            "image. Check --at, the light and the marks, or fine-tune it for this room: "
            "see docs/how_to/robust_policy.md."
        )
    return f"It finds {found}." + (f" Not found: {', '.join(absent)}." if absent else "")
