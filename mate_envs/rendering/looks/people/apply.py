"""Adds the people of a look to a scene."""

import mujoco

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.people.appearance import Appearance, sample_appearance
from mate_envs.rendering.looks.people.body import model_person


def add_modelled_person(editor: SceneEditor, look: Look, agent: str) -> list[mujoco.MjsGeom]:
    """Add a person to a robot's links. A random look samples the clothes and the build.

    Args:
        editor: The scene.
        look: Its look.
        agent: The robot's name.

    Returns:
        The new geoms.
    """
    sampler = look.sampler(f"person of {agent}")
    person = sample_appearance(sampler) if look.is_randomized else Appearance()
    geoms = []
    for link, thing in model_person(person).items():
        geoms += editor.add(editor.spec.body(f"{agent}/{link}"), thing)
    return geoms
