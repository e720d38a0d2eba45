"""The rooms of looks: floor, walls and furniture."""

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor


def add_room(editor: SceneEditor, look: Look) -> None:
    """Show the room of the `look` in place of the plain one."""
