"""Chooses the skin of each of a task's props."""

import mujoco

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.skins import (
    bed,
    blocks,
    crates,
    doors,
    drawers,
    drinks,
    fixtures,
    fridge,
    loads,
    marks,
    objects,
    obstacles,
    tables,
    vessels,
)
from mate_envs.rendering.looks.skins.finishes import Finishes
from mate_envs.rendering.looks.skins.target import Skin, SkinTarget
from mate_envs.scene.beads import Bead
from mate_envs.scene.bins import Bin
from mate_envs.scene.blocks import Box, Cube
from mate_envs.scene.crates import Ball, Crate
from mate_envs.scene.doors import Door, Doorway, Fridge, Partition
from mate_envs.scene.drawers import Cabinet, Drawer
from mate_envs.scene.fixtures import Button, Shelf
from mate_envs.scene.loads import Bed, Cart, TeamTable
from mate_envs.scene.objects.items import Item
from mate_envs.scene.obstacles import Obstacle
from mate_envs.scene.props import Bottle, Can, Lane, Prop, Spot, Table
from mate_envs.scene.vessels import Cup, CupHolder, OpenBottle

#: The skin of each class of prop. Other props are shown as they are simulated.
SKINS: dict[type, Skin] = {
    Ball: crates.ball,
    Bead: vessels.bead,
    Bed: bed.bed,
    Bin: loads.wheeled_bin,
    Bottle: drinks.bottle,
    Box: blocks.box,
    Button: fixtures.button,
    Cabinet: drawers.cabinet,
    Can: drinks.can,
    Cart: loads.cart,
    Crate: crates.crate,
    Cube: blocks.cube,
    Cup: vessels.cup,
    CupHolder: vessels.cup_holder,
    Door: doors.door,
    Doorway: doors.doorway,
    Drawer: drawers.drawer,
    Fridge: fridge.fridge,
    Item: objects.item,
    Lane: marks.taped,
    OpenBottle: vessels.open_bottle,
    Partition: doors.partition,
    Obstacle: obstacles.obstacle,
    Shelf: fixtures.shelf,
    Spot: marks.taped,
    Table: tables.table,
    TeamTable: loads.team_table,
}


def _skin_of(prop: Prop) -> Skin | None:
    """A subclass inherits a skin, unless it overrides a method that makes the geoms."""
    for base in type(prop).__mro__:
        if base in SKINS:
            methods = [name for name in vars(base) if name.startswith(("build", "_add_"))]
            is_inherited = all(getattr(type(prop), name) is getattr(base, name) for name in methods)
            return SKINS[base] if is_inherited else None
    return None


def _geom_types(body: mujoco.MjsBody) -> list[mujoco.mjtGeom]:
    return [geom.type for geom in body.find_all("geom")]


def _is_built_by(body: mujoco.MjsBody, prop: Prop) -> bool:
    """A stored episode has its own scene, and its task may have been edited since."""
    scratch = mujoco.MjSpec()
    expected = scratch.worldbody.add_body(name=prop.name)
    prop.build(expected, scratch)
    return _geom_types(body) == _geom_types(expected)


def add_skins(editor: SceneEditor, look: Look) -> None:
    """Show the task's props in the `editor`'s scene in the shapes and materials of the `look`."""
    if look.has_plain_room:
        return
    finishes = Finishes(look)
    for prop in look.task.props:
        skin = _skin_of(prop)
        body = editor.spec.body(prop.name)
        if skin is not None and body is not None and _is_built_by(body, prop):
            sampler = look.sampler(f"skin of {prop.name}")
            skin(SkinTarget(editor, look, prop, body, sampler, finishes))
