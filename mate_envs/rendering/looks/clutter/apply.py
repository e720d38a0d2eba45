"""Small things that lie on a task's tables."""

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor


def add_clutter(editor: SceneEditor, look: Look) -> None:
    """Put the clutter of the `look` on the task's tables."""
