"""A colour that an instruction names is the colour in the image, and nothing else gives it away."""

import colorsys
import dataclasses

import numpy as np
import pytest

import mate_envs
from mate_envs.authoring import Role
from mate_envs.rendering.looks.clutter.apply import lay_clutter
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.looks.wording import instruction_words
from mate_envs.scene.build import build_scene
from mate_envs.suite.coke_in_fridge import coke_in_fridge
from mate_envs.suite.stow_in_drawer import OBJECTS, stow_in_drawer
from tests.looks.helpers import posed

pytestmark = pytest.mark.slow

#: The hues that people call by these words, in degrees.
HUES_DEG = {
    "red": (-20, 20),
    "yellow": (38, 72),
    "green": (85, 165),
    "blue": (195, 250),
    "purple": (255, 320),
}
LOOKS = ("plain", "random", "unseen", "kitchen")
SIZE = (48, 64)


def has_colour(rgb, word):
    hue, saturation, _ = colorsys.rgb_to_hsv(*rgb)
    low, high = HUES_DEG[word]
    return saturation > 0.4 and (360 * hue - low) % 360 < high - low


def shown_share(renderer, prop, word):
    """The share of a prop's colourful pixels that have a colour, seen from its table's edge."""
    camera = renderer.model.camera("scene")
    camera.pos = renderer.data.body(prop).xpos + (-0.25, 0, 0.3)
    camera.quat = (0.653, 0.271, -0.271, -0.653)
    renderer.pose(renderer.data.qpos.copy(), renderer.data.mocap_pos, renderer.data.mocap_quat)
    labels = renderer.segmentation("scene", SIZE)
    pixels = renderer.rgb("scene", SIZE)[labels == renderer.segmentation_names.index(prop)] / 255
    colourful = pixels[np.ptp(pixels, axis=1) > 0.4 * pixels.max(axis=1)]
    assert len(colourful) > 0.2 * len(pixels) > 10
    return np.mean([has_colour(pixel, word) for pixel in colourful])


@pytest.mark.parametrize("look", LOOKS)
def test_each_object_has_the_colour_that_an_instruction_would_call_it(look):
    env = mate_envs.parallel_env("StowInDrawer", randomize=1)
    for seed in range(3 * LOOKS.index(look), 3 * LOOKS.index(look) + 3):
        env.reset(seed=seed)
        words = env.task.field_words(env.simulation.randomization)
        assert words["wanted"] in env.instruction("robot_1")
        renderer = posed(env, look, seed, people=False)
        for prop in OBJECTS:
            assert shown_share(renderer, prop, words[prop].split()[0]) > 0.85, (seed, words[prop])
        renderer.close()


def saying(sentence):
    return dataclasses.replace(coke_in_fridge(), roles=[Role("waiter", sentence)] * 2)


def fetch_the_red_can():
    return saying("Fetch the red can.")


@pytest.mark.parametrize("look", ["plain", "random"])
def test_the_red_can_of_a_fixed_sentence_stays_red(look, own_registry):
    mate_envs.register_task("tests/FetchTheRedCan-v0", fetch_the_red_can)
    env = mate_envs.parallel_env("FetchTheRedCan", randomize=1)
    for seed in range(3):
        env.reset(seed=seed)
        renderer = posed(env, look, seed, people=False)
        assert shown_share(renderer, "can", "red") > 0.85
        renderer.close()


def test_no_clutter_is_the_red_one():
    def red_materials(sentence):
        task = saying(sentence)
        spec = build_scene([], task.props).spec()
        config = look_config({"clutter": 10})
        tops = [lay_clutter(SceneEditor(spec), Look(config, task, seed)) for seed in range(6)]
        materials = [each for top in tops for each in top["pickup_table"].clutter.parts]
        assert len(materials) > 10
        return sum(has_colour(material.colour[:3], "red") for material in materials)

    assert red_materials("Fetch the can.") > 0
    assert red_materials("Fetch the red one.") == 0


def test_the_clutter_that_is_left_out_does_not_show_which_object_is_named():
    task = stow_in_drawer()
    kinds = dict(zip(OBJECTS, ("soda_can", "shampoo_bottle", "juice_carton"), strict=True))
    fixed = {"size_m": [0.05, 0.05, 0.15], "mass_kg": 0.2, "colour": [0.8, 0.1, 0.1]}
    objects = {name: {"kind": kind, **fixed} for name, kind in kinds.items()}
    spec = build_scene([], task.props, {"objects": objects}).spec()
    assert {"can", "bottle", "carton"} <= instruction_words(task, spec)
