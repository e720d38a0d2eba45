"""What a task's instructions say, so that a look shows nothing that makes them ambiguous.

All wordings count, so that the option `wording` changes no image.
"""

import colorsys
import re
from collections.abc import Collection

import mujoco
import numpy as np

from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.scene.objects.items import Item
from mate_envs.scene.shapes import Vector
from mate_envs.sim.colour_words import COLOUR_WORDS
from mate_envs.sim.task import Task

#: A colour with less saturation, or with less value, is a shade of grey.
_GREYISH = 0.2
_NEAR_HUE = 0.07
_NEAR_VALUE = 0.3
#: A texture is tested at every so many pixels, and has a colour if this share of them do.
_PIXEL_STEP = 16
_MAIN_SHARE = 0.2


def _resembles(colour: Vector, named: Vector) -> bool:
    hue, saturation, value = colorsys.rgb_to_hsv(*colour)
    named_hue, named_saturation, named_value = colorsys.rgb_to_hsv(*named)
    is_grey = min(saturation, value) < _GREYISH
    if named_saturation < _GREYISH:
        return is_grey and abs(value - named_value) < _NEAR_VALUE
    return not is_grey and abs((hue - named_hue + 0.5) % 1 - 0.5) < _NEAR_HUE


def could_be_called(material: Material, colour_words: Collection[str]) -> bool:
    """Returns whether a person could describe the `material` by one of the `colour_words`."""
    colours = np.array([material.colour[:3]])
    if material.texture:
        pixels = material.texture.pixels[::_PIXEL_STEP, ::_PIXEL_STEP, :3]
        colours = colours * pixels.reshape(-1, 3) / 255
    return any(
        np.mean([_resembles(colour, COLOUR_WORDS[word]) for colour in colours]) > _MAIN_SHARE
        for word in colour_words
    )


def instruction_words(task: Task, spec: mujoco.MjSpec) -> set[str]:
    """List the words of an episode's instructions, in all their wordings.

    The nouns of all `Item`s count too. If a look left out only clutter of the named kind, the
    clutter would show which object is named.

    Args:
        task: The episode's task.
        spec: Its scene, which says what kind of object a field such as `{bottle}` stands for.

    Returns:
        The words in lower case. A word that may be a plural is listed without its ending too.
    """
    built = task.as_built(spec)
    nouns = [prop.noun for prop in built.props if isinstance(prop, Item)]
    text = " ".join([*built.all_wordings, *nouns])
    words = re.findall(r"[^\W\d_]+", text.lower())
    return {word.removesuffix(ending) for word in words for ending in ("", "s", "es")}
