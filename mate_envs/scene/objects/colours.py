"""The colours by which an instruction tells objects apart."""

import math

from mate_envs.base.errors import Names
from mate_envs.scene.objects.form import Rgb
from mate_envs.scene.shapes import Vector

#: Their hues are so far apart that warm light or a camera's white balance does not mix them up.
NAMED_COLOURS = Names[Rgb](
    "colour",
    {
        "red": (0.8, 0.08, 0.08),
        "yellow": (0.92, 0.84, 0.1),
        "green": (0.1, 0.6, 0.18),
        "blue": (0.1, 0.32, 0.85),
        "purple": (0.5, 0.14, 0.66),
    },
)
COLOUR_NAMES = tuple(NAMED_COLOURS)


def name_of_colour(colour: Vector) -> str:
    """Returns the name of the nearest of `NAMED_COLOURS` to the RGB `colour`."""
    return min(NAMED_COLOURS, key=lambda name: math.dist(NAMED_COLOURS[name], colour))
