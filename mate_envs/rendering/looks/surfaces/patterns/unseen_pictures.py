"""Pictures for `look="unseen"`. Each function is a `PictureFamily`."""

import numpy as np

from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces.colours import (
    CHALK,
    companion,
    contrasting,
    darker,
    mix,
    ramp,
)
from mate_envs.rendering.looks.surfaces.patterns.parts import (
    invented_word,
    skyline,
)
from mate_envs.rendering.looks.surfaces.picture import WHOLE, Picture


def triangle_print(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a mosaic of triangles."""
    picture = Picture((128, 128), CHALK)
    inks = (colour, companion(sampler, colour), darker(colour, 0.5), mix(colour, CHALK, 0.6))
    count = sampler.integer(3, 5)
    for column, row in np.ndindex(count, count):
        corners = [((column + x) / count, (row + y) / count) for x, y in np.ndindex(2, 2)]
        del corners[sampler.integer(0, 3)]
        picture.polygon(corners, sampler.choice(inks))
    return picture


def botanical_print(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a print of a twig with leaves."""
    picture = Picture((128, 128), mix(CHALK, colour, 0.15))
    picture.line([(0.5, 0.92), (0.5, 0.16)], darker(colour, 0.5), 2)
    for y in np.linspace(0.8, 0.22, sampler.integer(4, 7)).tolist():
        for side in (-1, 1):
            reach = side * (0.12 + 0.3 * y) * sampler.uniform(0.8, 1)
            middle = 0.5 + reach / 2
            leaf = [(0.5, y), (middle, y - 0.11), (0.5 + reach, y - 0.12), (middle, y - 0.01)]
            picture.polygon(leaf, darker(colour, sampler.uniform(0, 0.4)))
    return picture


def menu_screen(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a screen with a heading and rows of icons."""
    picture = Picture((160, 96), darker(colour, 0.6))
    picture.text(invented_word(sampler), (0.06, 0.04, 0.42, 0.24), CHALK)
    for column, row in np.ndindex(5, 2):
        centre = (0.14 + 0.18 * column, 0.44 + 0.34 * row)
        picture.disc(centre, 0.12, sampler.colour(value=(0.7, 1)))
        picture.disc(centre, 0.04, CHALK)
    return picture


def sea_view(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a beach and sails under a sky of that colour."""
    picture = Picture((256, 192), colour)
    horizon = sampler.uniform(0.45, 0.6)
    picture.gradient((0, 0, 1, horizon), colour, (0.98, 0.92, 0.85))
    picture.gradient((0, horizon, 1, 1), mix(colour, (0.1, 0.3, 0.45), 0.7), (0.5, 0.78, 0.78))
    picture.polygon(skyline(sampler, 0.86, 0.02), CHALK)
    picture.polygon(skyline(sampler, 0.9, 0.02), (0.88, 0.8, 0.64))
    for x in sampler.rng.random(3).tolist():
        y = horizon + sampler.uniform(0.02, 0.1)
        picture.polygon([(x, y), (x + 0.04, y), (x + 0.03, y - 0.09)], CHALK)
    return picture


def mountain_view(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns snowy peaks and firs under a sky of that colour."""
    picture = Picture((256, 192), colour)
    picture.gradient(WHOLE, colour, (1, 1, 1))
    for x in sampler.rng.random(5).tolist():
        y = sampler.uniform(0.22, 0.5)
        picture.polygon([(x, y), (x + 0.6, y + 0.8), (x - 0.6, y + 0.8)], (0.88, 0.9, 0.95))
        shaded_side = [(x, y), (x + 0.6, y + 0.8), (x + 0.1, y + 0.8)]
        picture.polygon(shaded_side, mix(colour, (0.4, 0.42, 0.5), 0.7))
    for tone in ramp((0.35, 0.46, 0.45), (0.12, 0.25, 0.2), 36):
        x = sampler.uniform(0, 1)
        picture.polygon([(x, sampler.uniform(0.62, 0.85)), (x + 0.06, 1), (x - 0.06, 1)], tone)
    return picture


def sunburst_label(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a label with rays behind its name."""
    picture = Picture((192, 96), colour)
    ray_colour = mix(colour, companion(sampler, colour), 0.7)
    angles = np.linspace(0, 2 * np.pi, 2 * sampler.integer(7, 12), endpoint=False)
    for ray in angles.reshape(-1, 2):
        tips = [(0.5 + np.cos(angle), 0.5 + 2 * np.sin(angle)) for angle in ray]
        picture.polygon([(0.5, 0.5), *tips], ray_colour)
    picture.polygon([(0.24, 0.5), (0.5, 0.1), (0.76, 0.5), (0.5, 0.9)], contrasting(colour))
    picture.text(invented_word(sampler), (0.35, 0.37, 0.65, 0.64), colour)
    return picture


def slashed_label(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a label with slanted bars beside its name."""
    picture = Picture((192, 96), colour)
    ink = companion(sampler, colour)
    for x in (-0.08, 0.03, 0.14, 0.74, 0.85, 0.96):
        picture.polygon([(x, 1), (x + 0.06, 1), (x + 0.16, 0), (x + 0.1, 0)], ink)
    picture.text(invented_word(sampler), (0.32, 0.2, 0.72, 0.56), contrasting(colour))
    picture.text(str(sampler.integer(12, 990)), (0.42, 0.62, 0.58, 0.84), contrasting(colour))
    return picture
