"""Real shapes and materials for a task's props."""

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor


def add_skins(editor: SceneEditor, look: Look) -> None:
    """Show the task's props in the shapes and materials of the `look`."""
