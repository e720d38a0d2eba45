"""Changes the plain room, where a look with that base names something."""

from functools import partial

import mujoco

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import measure, rotation
from mate_envs.rendering.looks.rooms.extent import room_extent
from mate_envs.rendering.looks.rooms.lining import line_walls
from mate_envs.rendering.looks.rooms.own_lining import own_lining
from mate_envs.scene.loads import TeamTable
from mate_envs.scene.props import Table
from mate_envs.scene.shapes import INVISIBLE_GROUP


def _enlarge(room: mujoco.MjsBody, margin_m: float) -> None:
    """Move the rendered walls back, so that furniture stands where no robot can walk."""
    for geom in room.geoms:
        if geom.type == mujoco.mjtGeom.mjGEOM_PLANE:
            geom.size[:2] += margin_m
    for wall in room.bodies:
        wall.pos -= margin_m * rotation(wall.quat)[:, 0]
        face, _, skirting, *_ = wall.geoms
        face.size[1] += margin_m
        skirting.size[1] += margin_m


def _cover_floor(editor: SceneEditor, room: mujoco.MjsBody, material: Material) -> None:
    plane = editor.spec.geom("floor")
    plane.group = INVISIBLE_GROUP
    half_length, half_width, _ = plane.size
    thing = Builder()
    thing.sheet(2 * half_length, 2 * half_width, plane.pos, material)
    editor.add(room, thing)


def _cover_wall(editor: SceneEditor, wall: mujoco.MjsBody, material: Material) -> None:
    plane = wall.geoms[0]
    plane.group = INVISIBLE_GROUP
    half_height, half_length, _ = plane.size
    thing = Builder()
    thing.panel(2 * half_length, 2 * half_height, plane.pos, material)
    editor.add(wall, thing)


def _cover_tables(editor: SceneEditor, look: Look) -> None:
    material = surfaces.table_top(look)
    for prop in look.task.props:
        body = editor.spec.body(prop.name)
        # The top of a subclass with its own `build` could be anywhere.
        if type(prop).build in (Table.build, TeamTable.build) and body is not None:
            top = measure(body)[0]
            body.geoms[0].group = INVISIBLE_GROUP
            thing = Builder()
            thing.box(top.size.tolist(), top.centre.tolist(), material)
            editor.add(body, thing)


def change_plain_room(editor: SceneEditor, look: Look) -> None:
    """Give the `editor`'s scene the floor, walls, tables and furniture that the `look` names."""
    config = look.config
    if config.tables:
        _cover_tables(editor, look)
    if not (config.floor or config.walls or config.has_large_furniture):
        return
    extent = room_extent(look)
    room = editor.spec.body(extent.room.name)
    if config.has_large_furniture:
        _enlarge(room, extent.margins.back)
        line_walls(editor, look, partial(own_lining, look))
    if config.floor:
        _cover_floor(editor, room, surfaces.floor(look))
    if config.walls:
        material = surfaces.walls(look)
        for wall in room.bodies:
            _cover_wall(editor, wall, material)
