"""The rooms of looks: floor, walls and furniture."""

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.rooms.extent import room_extent
from mate_envs.rendering.looks.rooms.shell import add_shell


def add_room(editor: SceneEditor, look: Look) -> None:
    """Show the room of the `look` in place of the plain one."""
    if look.has_plain_room:
        return
    extent = room_extent(look)
    editor.hide(editor.spec.body(extent.room.name))
    add_shell(editor, look, extent)
