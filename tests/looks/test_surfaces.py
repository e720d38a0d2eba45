"""The procedural textures."""

import colorsys
import inspect

import numpy as np
import pytest

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import ROOM_KINDS, LookConfig
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.rendering.looks.surfaces import finishes, materials, noise
from mate_envs.tasks.rules import BLUE, GREEN

PURPOSES = [
    function
    for name, function in inspect.getmembers(materials, inspect.isfunction)
    if name in surfaces.__all__
]
FINISHES = {
    (finish.family.__name__, finish.size): finish
    for group in (
        *finishes.FLOORS.values(),
        *finishes.WALLS.values(),
        *finishes.TABLE_TOPS.values(),
        finishes.TABLECLOTHS.usual,
        finishes.TABLECLOTHS.unseen,
    )
    for finish in group
}


def sampler(seed, unseen=False):
    return Sampler(np.random.default_rng(seed), unseen)


def colours_of(material):
    """Some of its pixels, from 0 to 1."""
    if material.texture is None:
        return np.array([material.colour])
    return material.texture.pixels.reshape(-1, 3)[::11] / 255 * material.colour


def looks(base, count):
    return [Look(LookConfig(base), None, seed) for seed in range(count)]


@pytest.mark.parametrize("unseen", [False, True])
@pytest.mark.parametrize("purpose", PURPOSES, ids=lambda purpose: purpose.__name__)
def test_a_material_has_the_mean_colour_that_is_asked_for(purpose, unseen):
    wanted = [(0, 0, 0), (1, 1, 1), (0.8, 0.15, 0.1), (0.3, 0.25, 0.2), (0.9, 0.8, 0.3)]
    for seed, colour in enumerate(wanted * 2):
        mean = colours_of(purpose(sampler(seed, unseen), colour)).mean(axis=0)
        assert mean == pytest.approx(colour, abs=0.03)


@pytest.mark.parametrize("finish", FINISHES.values(), ids=map(str, FINISHES))
def test_a_pattern_has_no_seam_where_it_repeats(finish):
    for seed in range(3):
        pixels = finish.family(sampler(seed), (0.6, 0.4, 0.3), finish.size).pixels().astype(int)
        assert pixels.std(axis=(0, 1)).min() > 0
        for image in (pixels, pixels.swapaxes(0, 1)):
            jumps = np.abs(image - np.roll(image, 1, axis=0)).mean(axis=(1, 2))
            # A joint may lie on the edge, but no jump that the inside does not have.
            assert jumps[0] <= 1.25 * jumps[1:].max() + 0.5


def test_a_surface_depends_on_its_seed_and_not_on_earlier_ones():
    def floors(some_looks):
        return {look.seed: surfaces.floor(look).texture.pixels.tobytes() for look in some_looks}

    forwards = floors(looks("random", 12))
    for bank in (noise._noise, noise._grain, noise._chips):
        bank.cache_clear()
    assert floors(reversed(looks("random", 12))) == forwards
    assert len(set(forwards.values())) == 12


@pytest.mark.parametrize("base", ["random", "unseen"])
def test_randomised_tables_are_dark_bright_coloured_and_patterned(base):
    tops = [surfaces.tablecloth(look) or surfaces.table_top(look) for look in looks(base, 120)]
    samples = [colours_of(top) for top in tops]
    means = np.array([colours.mean(axis=0) for colours in samples])
    contrasts = np.array([colours.mean(axis=1).std() for colours in samples])
    assert (means.max(axis=1) < 0.3).mean() > 0.05
    assert (means.min(axis=1) > 0.7).mean() > 0.05
    assert (np.ptp(means, axis=1) > 0.35).mean() > 0.05
    assert (contrasts > 0.15).mean() > 0.05


@pytest.mark.parametrize("base", ["random", "unseen", *ROOM_KINDS])
def test_nothing_under_a_goal_mark_has_its_colour(base):
    for look in looks(base, 40 if base in ("random", "unseen") else 5):
        rug = surfaces.rug(look.sampler("rug"))
        for material in (
            surfaces.floor(look),
            surfaces.table_top(look),
            surfaces.tablecloth(look),
            rug,
        ):
            if material is not None:
                distances = np.linalg.norm(colours_of(material)[:, None] - [BLUE, GREEN], axis=2)
                assert (distances < 0.2).mean() < 0.001


def test_named_rooms_have_quiet_walls():
    for kind in ROOM_KINDS:
        for look in looks(kind, 8):
            mean = colours_of(surfaces.walls(look)).mean(axis=0)
            _, saturation, value = colorsys.rgb_to_hsv(*mean)
            assert saturation < 0.65
            assert value > 0.28


def test_tables_differ_by_name():
    [look] = looks("kitchen", 1)
    first, again, other = (surfaces.table_top(look, name).texture.pixels for name in "aab")
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
