"""Gives a scene its look."""

from dataclasses import replace

from mate_envs.rendering.looks.clutter.apply import add_clutter
from mate_envs.rendering.looks.lighting.apply import add_lighting
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.rooms.apply import add_room
from mate_envs.rendering.looks.skins.apply import add_skins
from mate_envs.rendering.queries.geom_names import CLUTTER_PREFIX


def apply_look(editor: SceneEditor, look: Look) -> None:
    """Add everything that the `look` shows to the scene of the `editor`."""
    look = replace(look, task=look.task.as_built(editor.spec))
    add_room(editor, look)
    add_skins(editor, look)
    first_of_clutter = len(editor.parts)
    add_clutter(editor, look)
    for number, part in enumerate(editor.parts[first_of_clutter:]):
        part.geom.name = f"{CLUTTER_PREFIX}{number}"  # for segmentation images
    add_lighting(editor, look)
