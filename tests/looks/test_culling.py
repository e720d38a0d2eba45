"""What makes the images of a look cheap does not show in them."""

import numpy as np

from mate_envs.rendering import visual_model
from mate_envs.rendering.looks.lighting.lights import sample_lighting
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_envs.robot import g1


def test_culling_keeps_what_casts_a_shadow_into_the_view(env, monkeypatch):
    looks = [Look(look_config("random"), env.task, seed) for seed in range(200)]
    with_shadow_maps = [look for look in looks if sample_lighting(look).has_shadow_map]
    options = RenderOptions(camera_faults=False)
    renderers = [Renderer(env.simulation.source, options, look) for look in with_shadow_maps[:3]]
    cameras = [f"{agent}/{name}" for agent in env.agents for name in g1.CAMERAS]

    def images_and_geoms():
        images = []
        geoms = 0
        for renderer in renderers:
            renderer.pose(*env.simulation.pose)
            for camera in cameras:
                images.append(renderer.rgb(camera, (48, 64)))
                geoms += (renderer.model.geom_group < 3).sum()
        return images, geoms

    culled_images, culled_geoms = images_and_geoms()
    monkeypatch.setattr(visual_model, "in_view", lambda model, *_: np.ones(model.ngeom, bool))
    images, geoms = images_and_geoms()
    np.testing.assert_array_equal(culled_images, images)
    assert culled_geoms < 0.8 * geoms
