"""An object's skin is where its colliders are, whatever the look's seed."""

import numpy as np
import pytest

import mate_envs
from mate_envs.authoring import Role, Rule, Start, Task
from mate_envs.rendering.looks.apply import apply_look
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.looks.skins.apply import add_skins
from mate_envs.scene.build import build_scene
from mate_envs.scene.objects.items import UNSEEN_NAMES, USUAL_NAMES, Item, item_in
from mate_envs.scene.shapes import INVISIBLE_GROUP


def skin_of(editor, name):
    """The prop's new parts, without the shadow that is below its base."""
    parts = [part for part in editor.parts if part.geom.parent.name == name]
    return [part for part in parts if part.mesh.vertices[:, 2].max() > 0.002]


def assert_fits(editor, name):
    size_m = item_in(editor.spec, name).size_m
    vertices = np.concatenate([part.mesh.vertices for part in skin_of(editor, name)])
    assert np.ptp(vertices, axis=0) == pytest.approx(size_m, abs=0.004), name


@pytest.mark.parametrize("base", ["kitchen", "unseen"])
def test_each_kind_has_a_skin_of_its_own_size(base):
    items = [Item(kind, kind) for kind in (*USUAL_NAMES, *UNSEEN_NAMES)]
    starts = {"robot_0": Start((0, 0), (0, 0))}
    fallen = Rule("fallen", lambda world: world.fallen("robot_0"))
    task = Task([Role("watcher", "Watch.")], items, starts, [fallen], [], 1)
    smaller = {"size": {item.name: 0.92 for item in items}}
    editor = SceneEditor(build_scene(task.agents, items, smaller).spec())
    plain_geoms = [geom for item in items for geom in editor.spec.body(item.name).geoms]
    add_skins(editor, Look(look_config(base), task, seed=0))
    editor.spec.compile()
    assert {geom.group for geom in plain_geoms} == {INVISIBLE_GROUP}
    for item in items:
        assert_fits(editor, item.name)
        skin = skin_of(editor, item.name)
        assert sum(len(part.mesh.faces) for part in skin) < 1500
        if any(part.label for part in item.form.parts):
            assert any(part.material.texture for part in skin), item.name


def test_the_scene_and_not_the_looks_seed_says_what_a_random_object_is():
    env = mate_envs.parallel_env("BottleRelay", object="random")
    for seed in range(3):
        env.reset(seed=seed)
        editor = SceneEditor(env.simulation.source.spec())
        apply_look(editor, Look(look_config("office"), env.task, seed=99))
        assert_fits(editor, "bottle")
        as_built = env.task.as_built(editor.spec)
        assert as_built.role("robot_0").instruction == env.instruction("robot_0")
