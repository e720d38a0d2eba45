"""Lights a look's room."""

from mate_envs.rendering.looks.lighting.baked import add_baked_shadows
from mate_envs.rendering.looks.lighting.contact import add_contact_shadows
from mate_envs.rendering.looks.lighting.lights import sample_lighting, set_lights
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.rooms.extent import room_extent


def add_lighting(editor: SceneEditor, look: Look) -> None:
    """Light the scene, once everything else of the `look` is in it."""
    if look.has_plain_room:
        return
    extent = room_extent(look)
    lighting = sample_lighting(look)
    set_lights(editor.spec.body(extent.room.name), editor.spec, lighting)
    add_baked_shadows(editor, look, extent, lighting)
    add_contact_shadows(editor, look)
