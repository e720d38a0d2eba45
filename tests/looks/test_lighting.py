"""Painted shadows lie where the light puts them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mate_envs.rendering.looks.apply import apply_look
from mate_envs.rendering.looks.lighting.lights import sample_lighting
from mate_envs.rendering.looks.lighting.occlusion import ShadowImage
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.option import LookConfig
from mate_envs.rendering.queries.geom_names import SHADOW_PREFIX
from mate_envs.rendering.visual_model import VisualModel

PIXEL_M = 0.02


@given(height=st.floats(0.1, 1), slant=st.tuples(st.floats(-1, 1), st.floats(-1, 1)))
def test_a_shadow_has_the_area_of_its_caster_and_lies_along_the_light(height, slant):
    triangle = np.array([[(-0.3, -0.2, height), (0.3, -0.2, height), (0, 0.4, height)]])
    image = ShadowImage((4, 3), PIXEL_M)
    image.add_cast_shadows(triangle, np.array([*slant, -1]), strength=1)
    darkness = image.pixels()[..., 3] / 255

    one_row_m2 = 0.6 * PIXEL_M
    assert darkness.sum() * PIXEL_M**2 == pytest.approx(0.18, abs=1.1 * one_row_m2)
    rows, columns = np.indices(darkness.shape) + 0.5
    x = np.average(columns, weights=darkness) * PIXEL_M - 2
    y = 1.5 - np.average(rows, weights=darkness) * PIXEL_M
    assert (x, y) == pytest.approx(height * np.array(slant), abs=PIXEL_M)


@pytest.mark.parametrize("room", ["office", "lab", "ward"])
def test_only_clutter_darkens_a_table_in_the_middle_of_a_room(env, room):
    name = SHADOW_PREFIX + "table/midway_table"

    def darkest(clutter, seed):
        editor = SceneEditor(env.simulation.source.spec())
        apply_look(editor, Look(LookConfig(room, clutter), env.task, seed))
        [decal] = [part for part in editor.parts if part.geom.name == name]
        return decal.material.texture.pixels[..., 3].max()

    assert [darkest(0, seed) for seed in range(4)] == [0] * 4
    assert darkest(4, 0) > 50


def test_an_objects_patch_lies_on_what_is_below_it_and_fades_as_it_rises(env):
    visual = VisualModel(env.simulation.source, look=Look(LookConfig("lab"), env.task, 0))
    patch = visual.model.geom(SHADOW_PREFIX + "under/bottle")
    qpos, *marks = env.simulation.pose
    address = env.model.joint("bottle").qposadr[0]

    def patch_under(position):
        moved = qpos.copy()
        moved[address : address + 3] = position
        visual.pose(moved, *marks)
        return visual.data.geom_xpos[patch.id].copy(), patch.rgba[3]

    on_table, standing = patch_under((0.1, 0.2, 0.78))
    over_table, lifted = patch_under((0.1, 0.2, 0.95))
    over_floor, _ = patch_under((0.4, 0.2, 0.95))
    assert on_table == pytest.approx((0.1, 0.2, 0.78), abs=0.005)
    assert over_table == pytest.approx(on_table, abs=0.001)
    assert over_floor == pytest.approx((0.4, 0.2, 0), abs=0.005)
    assert lifted < standing / 3


def test_random_lights_come_from_all_sides_and_are_dim_or_bright(env):
    lights = [sample_lighting(Look(LookConfig("random"), env.task, seed)) for seed in range(100)]
    assert len({tuple(np.sign(light.key.direction[:2])) for light in lights}) == 4
    brightness = [light.ambient.mean() + light.key.colour.mean() for light in lights]
    assert max(brightness) > 1.7 * min(brightness)
    assert {light.has_shadow_map for light in lights} == {True, False}
