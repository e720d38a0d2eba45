"""Labels of products, with their names in the middle. Each function is a `PictureFamily`."""

from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces.colours import (
    CHALK,
    companion,
    contrasting,
    darker,
    mix,
)
from mate_envs.rendering.looks.surfaces.patterns.parts import (
    barcode,
    invented_word,
    skyline,
    small_print,
)
from mate_envs.rendering.looks.surfaces.picture import Picture

_LABEL_PX = (192, 96)


def banded_label(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a label with its name on a band."""
    picture = Picture(_LABEL_PX, colour)
    band = sampler.choice((contrasting(colour), companion(sampler, colour)))
    picture.rectangle((0, 0.26, 1, 0.64), band)
    picture.rectangle((0, 0.06, 1, 0.1), band)
    picture.text(invented_word(sampler), (0.3, 0.29, 0.7, 0.62), contrasting(band))
    small_print(sampler, picture, (0.38, 0.72, 0.66, 0.94), 3, contrasting(colour, 0.8))
    barcode(sampler, picture, (0.04, 0.7, 0.18, 0.94))
    return picture


def badge_label(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a label with its name on a round badge."""
    picture = Picture(_LABEL_PX, colour)
    badge = contrasting(colour)
    picture.disc((0.5, 0.5), 0.44, companion(sampler, colour))
    picture.disc((0.5, 0.5), 0.37, badge)
    picture.text(invented_word(sampler), (0.34, 0.36, 0.66, 0.64), contrasting(badge))
    small_print(sampler, picture, (0.8, 0.2, 0.96, 0.85), 7, contrasting(colour, 0.7))
    barcode(sampler, picture, (0.05, 0.6, 0.19, 0.86))
    return picture


def fruit_label(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a label with its name above fruit and a wave."""
    picture = Picture(_LABEL_PX, colour)
    picture.polygon(skyline(sampler, 0.72, 0.07), mix(colour, CHALK, 0.65))
    fruit = sampler.colour((-0.04, 0.15), (0.7, 0.9), (0.8, 0.95))
    for x, y in ((0.44, 0.68), (0.57, 0.66), (0.5, 0.76)):
        picture.disc((x, y), 0.15, darker(fruit, 0.25))
        picture.disc((x - 0.006, y - 0.015), 0.125, fruit)
    picture.text(invented_word(sampler), (0.29, 0.1, 0.71, 0.46), contrasting(colour))
    small_print(sampler, picture, (0.04, 0.12, 0.2, 0.55), 5, contrasting(colour, 0.7))
    return picture
