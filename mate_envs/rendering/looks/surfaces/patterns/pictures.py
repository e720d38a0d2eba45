"""Posters, screens and views. Each function is a `PictureFamily`."""

import numpy as np

from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces.colours import (
    CHALK,
    INK,
    companion,
    contrasting,
    darker,
    mix,
    ramp,
)
from mate_envs.rendering.looks.surfaces.patterns.parts import (
    invented_word,
    skyline,
    small_print,
)
from mate_envs.rendering.looks.surfaces.picture import WHOLE, Picture

_POSTER_PX = (128, 128)
_SCREEN_PX = (160, 96)
_VIEW_PX = (256, 192)


def landscape_print(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a print of hills under a low sun."""
    picture = Picture(_POSTER_PX, CHALK)
    haze = mix(companion(sampler, colour), CHALK, 0.6)
    picture.gradient(WHOLE, mix(colour, CHALK, 0.55), haze)
    picture.disc((sampler.uniform(0.2, 0.8), sampler.uniform(0.2, 0.4)), 0.1, (0.98, 0.9, 0.7))
    for ridge, tone in enumerate(ramp(mix(colour, haze, 0.55), darker(colour, 0.55), 4)):
        picture.polygon(skyline(sampler, 0.47 + 0.13 * ridge, 0.07), tone)
    return picture


def abstract_print(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a print of discs and blocks."""
    picture = Picture(_POSTER_PX, mix(CHALK, colour, 0.1))
    inks = (colour, companion(sampler, colour), companion(sampler, colour), darker(colour, 0.7))
    for shape in range(sampler.integer(4, 7)):
        x, y = sampler.rng.uniform(0.28, 0.72, 2).tolist()
        reach = 0.24 - 0.025 * shape
        ink = inks[shape % len(inks)]
        if sampler.chance(0.55):
            picture.disc((x, y), reach, ink)
        else:
            picture.rectangle((x - 0.6 * reach, y - reach, x + 0.6 * reach, y + reach), ink)
    return picture


def notice(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a poster with a heading, a bar chart and text."""
    picture = Picture(_POSTER_PX, CHALK)
    picture.rectangle((0, 0, 1, 0.24), colour)
    picture.text(invented_word(sampler), (0.14, 0.03, 0.86, 0.22), contrasting(colour))
    inks = (colour, companion(sampler, colour))
    for bar in range(5):
        left = 0.08 + 0.08 * bar
        picture.rectangle((left, sampler.uniform(0.32, 0.56), left + 0.06, 0.64), inks[bar % 2])
    small_print(sampler, picture, (0.55, 0.33, 0.93, 0.66), 6, (0.45, 0.45, 0.47))
    small_print(sampler, picture, (0.08, 0.72, 0.93, 0.94), 4, (0.45, 0.45, 0.47))
    return picture


def desktop_screen(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns a computer's desktop with open windows."""
    picture = Picture(_SCREEN_PX, colour)
    picture.gradient(WHOLE, colour, darker(companion(sampler, colour), 0.4))
    for _ in range(2):
        left = sampler.uniform(0.04, 0.48)
        top = sampler.uniform(0.05, 0.3)
        paper = sampler.choice((CHALK, (0.13, 0.14, 0.17)))
        picture.rectangle((left, top, left + 0.48, top + 0.58), paper)
        picture.rectangle((left, top, left + 0.48, top + 0.06), contrasting(paper, 0.25))
        text = (left + 0.03, top + 0.11, left + 0.45, top + 0.55)
        small_print(sampler, picture, text, 8, mix(contrasting(paper, 0.6), colour, 0.3))
    picture.rectangle((0, 0.94, 1, 1), INK)
    return picture


def traces_screen(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns an instrument's screen with curves and readings."""
    picture = Picture(_SCREEN_PX, darker(colour, 0.85))
    x = np.linspace(0.03, 0.72, 56)
    for trace in range(3):
        ink = sampler.colour(saturation=(0.5, 0.8), value=(0.9, 1))
        pulses = np.sin(x * sampler.uniform(18, 40)) ** sampler.choice((1, 3, 9))
        y = 0.2 + 0.3 * trace
        picture.line(list(zip(x.tolist(), (y - 0.09 * pulses).tolist(), strict=True)), ink)
        picture.text(str(sampler.integer(36, 99)), (0.78, y - 0.12, 0.95, y + 0.12), ink)
    return picture


def park_view(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns lawns and trees under a sky of that colour."""
    picture = Picture(_VIEW_PX, colour)
    haze = mix(colour, (1, 1, 1), 0.8)
    picture.gradient((0, 0, 1, 0.65), colour, haze)
    leaves = sampler.colour((0.16, 0.32), (0.4, 0.6), (0.42, 0.58))
    picture.polygon(skyline(sampler, 0.56, 0.04), mix(leaves, haze, 0.65))
    picture.polygon(skyline(sampler, 0.66, 0.025), mix(leaves, haze, 0.35))
    picture.gradient((0, 0.74, 1, 1), mix(leaves, (0.8, 0.88, 0.55), 0.55), leaves)
    for _ in range(sampler.integer(3, 5)):
        x = sampler.uniform(0, 1)
        crown = sampler.uniform(0.08, 0.17)
        foot = 0.7 + crown
        picture.rectangle((x - 0.007, foot - 2 * crown, x + 0.007, foot), (0.3, 0.25, 0.2))
        for tone in ramp(darker(leaves, 0.35), mix(leaves, (0.85, 0.9, 0.6), 0.3), 14):
            right, down = (crown * sampler.rng.uniform(-0.65, 0.65, 2)).tolist()
            picture.disc((x + 0.7 * right, foot - 1.8 * crown + down), 0.36 * crown, tone)
    return picture


def city_view(sampler: Sampler, colour: Rgb) -> Picture:
    """Returns blocks of flats under a sky of that colour."""
    picture = Picture(_VIEW_PX, colour)
    haze = mix(colour, (1, 1, 1), 0.8)
    picture.gradient((0, 0, 1, 0.8), colour, haze)
    for distance, highest in ((0.7, 0.3), (0.2, 0.45)):
        left = -0.05
        while left < 1:
            right = left + sampler.uniform(0.1, 0.2)
            top = sampler.uniform(highest, highest + 0.3)
            wall = mix(sampler.colour((0.03, 0.12), (0.05, 0.35), (0.5, 0.85)), haze, distance)
            picture.rectangle((left, top, right, 1), wall)
            glass = mix(wall, darker(colour, 0.6), 0.7 * (1 - distance))
            for y in np.arange(top + 0.03, 1, 0.06).tolist():
                picture.rectangle((left + 0.012, y, right - 0.012, y + 0.028), glass)
            for x in np.linspace(left, right, 5)[1:-1].tolist():
                picture.rectangle((x - 0.005, top, x + 0.005, 1), wall)
            left = right + sampler.uniform(0, 0.03)
    return picture
