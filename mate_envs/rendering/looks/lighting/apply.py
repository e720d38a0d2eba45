"""The lights and shadows of looks."""

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor


def add_lighting(editor: SceneEditor, look: Look) -> None:
    """Light the scene, once everything else of the `look` is in it."""
