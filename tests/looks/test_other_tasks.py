"""Looks with tasks that are not quite the built-in ones."""

import pickle
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pytest

from mate_envs.authoring import Can, Pose, Table, on_table
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.queries.geom_names import SHADOW_PREFIX
from mate_envs.rendering.queries.labels import geom_labels, segmentation_names
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.scene.build import build_scene

KITCHEN = look_config("kitchen")
ASIDE = Pose(0, 1.5, 0)


def scene_image(renderers, env, look):
    renderer = renderers.renderer(env.simulation.source, env.simulation.pose, look)
    return renderer.rgb("scene", (96, 128))


def test_a_renderer_is_not_reused_for_another_task_with_the_same_scene(env):
    roles = [replace(role, instruction="Bring the orange bottle.") for role in env.task.roles]
    look = Look(KITCHEN, env.task, seed=0)
    with_own_colours = replace(look, task=replace(env.task, roles=roles))
    with closing(RendererCache()) as used, closing(RendererCache()) as fresh:
        first = scene_image(used, env, look)
        expected = scene_image(fresh, env, with_own_colours)
        assert (first != expected).any()
        np.testing.assert_array_equal(scene_image(used, env, with_own_colours), expected)


def test_a_pickled_look_gives_the_same_image(env):
    look = Look(look_config("random"), env.task, seed=3, copy=1)
    with closing(RendererCache()) as renderers:
        sent = scene_image(renderers, env, pickle.loads(pickle.dumps(look)))
        np.testing.assert_array_equal(sent, scene_image(renderers, env, look))


def test_a_stored_scene_is_shown_after_its_task_has_got_more_props(env):
    props = [*env.task.props, Table("new_table", ASIDE, 0.7), Can("new_can")]
    starts = {**env.task.starts, "new_can": on_table(ASIDE, 0.7)}
    edited = replace(env.task, props=props, starts=starts)
    before = VisualModel(env.simulation.source, look=Look(KITCHEN, env.task, seed=0))
    after = VisualModel(env.simulation.source, look=Look(KITCHEN, edited, seed=0))
    assert after.model.ngeom == pytest.approx(before.model.ngeom, rel=0.1)


class Desk(Table):
    pass


def test_a_subclass_of_table_gets_shadows_too(env):
    task = replace(env.task, props=[*env.task.props, Desk("desk", ASIDE, 0.7)])
    visual = VisualModel(build_scene(task.agents, task.props), look=Look(KITCHEN, task, seed=0))
    assert visual.model.geom(f"{SHADOW_PREFIX}table/desk").pos[2] == pytest.approx(0.7, abs=0.01)


@dataclass(frozen=True)
class Block:
    name: str

    def build(self, body, spec):
        body.add_geom(name=f"{self.name}/floor", size=(0.1, 0, 0), pos=(0, 1.5, 0.1))


def test_a_prop_may_be_named_like_a_part_of_a_look(env):
    blocks = [Block("shadow"), Block("shell")]
    task = replace(env.task, props=[*env.task.props, *blocks])
    visual = VisualModel(build_scene(task.agents, task.props), look=Look(KITCHEN, task, seed=0))
    visual.hide_painted_shadows()
    for block in blocks:
        geom = visual.model.geom(f"{block.name}/floor")
        assert geom.group[0] == 0
        assert segmentation_names(visual.model)[geom_labels(visual.model)[geom.id]] == block.name
