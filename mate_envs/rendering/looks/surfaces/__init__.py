"""Sampled materials, by what they are for."""

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.sampler import Rgb, Sampler


def wood(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Wood for furniture."""
    return Material(colour or sampler.colour())


def stone(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """A worktop's stone."""
    return Material(colour or sampler.colour())


def tiles(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Tiles for a wall."""
    return Material(colour or sampler.colour())


def cloth(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Upholstery, curtains or bedding."""
    return Material(colour or sampler.colour())


def paint(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Paint."""
    return Material(colour or sampler.colour())


def metal(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Bare metal."""
    return Material(colour or sampler.colour())


def plastic(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Plastic."""
    return Material(colour or sampler.colour())


def cardboard(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Cardboard."""
    return Material(colour or sampler.colour())


def rug(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """A whole rug, as a picture."""
    return Material(colour or sampler.colour())


def poster(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """A picture for a wall."""
    return Material(colour or sampler.colour())


def screen(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """What a monitor shows."""
    return Material(colour or sampler.colour())


def outdoors(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """The view through a window."""
    return Material(colour or sampler.colour())


def label(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """A product's label, as a picture."""
    return Material(colour or sampler.colour())


def floor(look: Look) -> Material:
    """The floor of the `look`."""
    return Material(look.sampler("floor").colour())


def walls(look: Look) -> Material:
    """The walls of the `look`."""
    return Material(look.sampler("walls").colour())


def table_top(look: Look) -> Material:
    """The table_top of the `look`."""
    return Material(look.sampler("table_top").colour())
