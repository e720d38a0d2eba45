"""The large surfaces: floor, walls and table tops."""

from dataclasses import replace

import numpy as np

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.own.photos import Photos
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces import finishes
from mate_envs.rendering.looks.surfaces.colours import EXTREMES, mix, sample_colour, unlike_marks
from mate_envs.rendering.looks.surfaces.finishes import Finish
from mate_envs.rendering.looks.surfaces.pattern import Pattern

#: The share of a randomised look's surfaces that have extreme colours.
_EXTREME_SHARE = 0.4
_TABLECLOTH_SHARE = 0.3
_OWN_ROUGHNESS = 0.85  # a photograph has its highlights in it already


def _extreme(sampler: Sampler, finish: Finish) -> Pattern:
    """A pattern in any colour, with more contrast and at another scale."""
    main = sample_colour(sampler, EXTREMES)
    pattern = finish.family(sampler, main, finish.size)
    distances = np.linalg.norm(np.subtract(pattern.palette, main), axis=1)
    if distances.any() and sampler.chance(0.5):
        second = sample_colour(sampler, EXTREMES)
        shares = (distances / distances.max()).tolist()
        pattern = replace(pattern, palette=[mix(main, second, share) for share in shares])
    shade = pattern.shade * sampler.uniform(1, 2.2)
    return replace(pattern, shade=shade, size_m=pattern.size_m * sampler.uniform(0.6, 1.6))


def _pattern(look: Look, sampler: Sampler, finish: Finish) -> Pattern:
    if look.is_randomized and sampler.chance(_EXTREME_SHARE):
        return _extreme(sampler, finish)
    return finish.family(sampler, sample_colour(sampler, finish.tones), finish.size)


def _under_marks(pattern: Pattern) -> Material:
    """The material of a surface on which goal marks must stand out."""
    return replace(pattern, palette=[unlike_marks(colour) for colour in pattern.palette]).material()


def _own(surface: Photos | Rgb, sampler: Sampler) -> Material:
    if isinstance(surface, Photos):
        return Material(texture=surface.sample(sampler), roughness=_OWN_ROUGHNESS)
    return Material(surface, roughness=_OWN_ROUGHNESS)


def floor(look: Look) -> Material:
    """Returns the floor of the `look`."""
    sampler = look.sampler("floor")
    if look.config.floor:
        return _own(look.config.floor, sampler)
    return _under_marks(_pattern(look, sampler, sampler.choice(finishes.FLOORS[look.room])))


def walls(look: Look) -> Material:
    """Returns the walls of the `look`."""
    sampler = look.sampler("walls")
    if look.config.walls:
        return _own(look.config.walls, sampler)
    return _pattern(look, sampler, sampler.choice(finishes.WALLS[look.room])).material()


def table_top(look: Look, table: str = "") -> Material:
    """Returns the bare top of a table in the `look`. Each name of a `table` gives another."""
    sampler = look.sampler(f"table top {table}")
    if look.config.tables:
        return _own(look.config.tables, sampler)
    return _under_marks(_pattern(look, sampler, sampler.choice(finishes.TABLE_TOPS[look.room])))


def tablecloth(look: Look, table: str = "") -> Material | None:
    """Returns the cloth on a table in the `look`, if it has one. Each `table` gives another."""
    sampler = look.sampler(f"tablecloth {table}")
    may_have_one = look.is_randomized or look.room in finishes.ROOMS_WITH_TABLECLOTHS
    if look.config.tables or not may_have_one or not sampler.chance(_TABLECLOTH_SHARE):
        return None
    return _under_marks(_pattern(look, sampler, sampler.family(finishes.TABLECLOTHS)))
