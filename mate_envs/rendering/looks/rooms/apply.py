"""The rooms of looks: floor, walls and furniture."""

import math
from collections.abc import Sequence
from functools import partial

from mate_envs.rendering.looks.furniture import kitchen, lab
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import Palette
from mate_envs.rendering.looks.furniture.parts import Family
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.rooms import finishes, partitions, unseen_plans, usual_plans
from mate_envs.rendering.looks.rooms.extent import RoomExtent, Wall, room_extent
from mate_envs.rendering.looks.rooms.lining import Lining, add_pieces, arrange, line_walls
from mate_envs.rendering.looks.rooms.own_lining import own_lining
from mate_envs.rendering.looks.rooms.plain_room import change_plain_room
from mate_envs.rendering.looks.rooms.plan import Plan, Row
from mate_envs.rendering.looks.rooms.shell import add_shell
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.scene.doors import Fridge
from mate_envs.scene.room import PLANT_INSET_M, Room

PLANS = usual_plans.PLANS | unseen_plans.PLANS

#: How much of each wall is furnished at most. The `scene` camera sees the back.
_FURNISHED_M = {"back": 10.0, "left": 5.0, "right": 5.0, "front": 4.5}
_TRIANGLES = {"back": 5700, "left": 2300, "right": 2300, "front": 1500}
#: A row's fillers are offered once for each such length of wall. Cabinets may repeat, but two
#: equal plants side by side look wrong.
_FITTED_ROUND_M = 2.0
_LOOSE_ROUND_M = 9.0
_DADO_CHANCE = 0.5
_FRIDGES = (kitchen.refrigerator, lab.sample_fridge)


def _shuffled(families: Sequence[Family], sampler: Sampler) -> list[Family]:
    return [families[i] for i in sampler.rng.permutation(len(families))]


def _modelled(sampler: Sampler, palette: Palette, family: Family) -> Piece:
    kit = Kit(sampler, palette)
    family(kit)
    return kit.piece()


def _row(look: Look, plan: Plan, wall: Wall) -> Row:
    sampler = look.sampler("rows")
    back = sampler.choice(plan.backs)
    left, right = plan.sides if sampler.chance(0.5) else reversed(plan.sides)
    return {"back": back, "left": left, "right": right, "front": plan.front}[wall.side]


def planned_lining(look: Look, palette: Palette, wall: Wall) -> Lining:
    """Returns what the plan of the `look` offers a `wall`, in the materials of the `palette`."""
    row = _row(look, PLANS[look.room], wall)
    sampler = look.sampler(f"{wall.side} furniture {wall.stretch}")
    model = partial(_modelled, sampler, palette)
    rounds = math.ceil(wall.length_m / (_FITTED_ROUND_M if row.is_fitted else _LOOSE_ROUND_M))
    groups = [row.main, row.flanks, *[row.fillers] * rounds]
    families = [family for group in groups for family in _shuffled(group, sampler)]
    if any(isinstance(prop, Fridge) for prop in look.task.props):
        # The instruction says "the fridge", so the room must not show another.
        families = [family for family in families if family not in _FRIDGES]
    return Lining(
        standing=map(model, families),
        hung=map(model, row.hung),
        gap_m=(0, 0) if row.is_fitted else (0.04, 0.2),
        most_m=_FURNISHED_M[wall.side],
        most_triangles=_TRIANGLES[wall.side],
    )


def _lining(look: Look, palette: Palette, wall: Wall) -> Lining:
    planned = planned_lining(look, palette, wall)
    return own_lining(look, wall, planned.hung) if look.config.has_large_furniture else planned


def _add_finishes(editor: SceneEditor, look: Look, extent: RoomExtent, palette: Palette) -> None:
    plan = PLANS[look.room]
    room = extent.room
    sampler = look.sampler("finishes")
    # Each of these is culled by itself.
    trims, lamps, floor, corner = (Kit(sampler, palette) for _ in range(4))
    # Nothing covers a floor or walls that the user has given.
    has_dado = not plan.is_homely and look.config.walls is None and sampler.chance(_DADO_CHANCE)
    for wall in extent.walls:
        finishes.trim(trims, extent, wall, plan.is_homely, has_dado)
    finishes.ceiling_lamps(lamps, extent, plan.is_homely)
    if look.config.floor is None and sampler.chance(plan.rug_chance):
        finishes.rug(floor, extent)
    if look.config.floor is None and plan.has_safety_line:
        finishes.safety_line(floor, extent)
    x = room.length_m / 2 - PLANT_INSET_M
    y = room.width_m / 2 - PLANT_INSET_M
    sampler.choice(plan.corner)(corner.at(x, y, yaw=sampler.uniform(-3, -1.7)))
    for kit in (trims, lamps, floor, corner):
        editor.add(editor.spec.body(room.name), kit.thing())


def _decorate_dividers(editor: SceneEditor, look: Look, room: Room, palette: Palette) -> None:
    sampler = look.sampler("doorways")
    for divider in partitions.dividers(look.task):
        kit = Kit(sampler, palette)
        partitions.beam(kit, divider)
        editor.add(editor.spec.body(room.name), kit.thing())
        for wall, row in zip(partitions.faces(divider, room), PLANS[look.room].sides, strict=False):
            lining = Lining((), map(partial(_modelled, sampler, palette), row.hung))
            add_pieces(editor, room.name, wall, arrange(wall, lining, sampler))


def add_room(editor: SceneEditor, look: Look) -> None:
    """Show the room of the `look` in place of the plain one."""
    if look.has_plain_room:
        change_plain_room(editor, look)
        return
    extent = room_extent(look)
    editor.hide(editor.spec.body(extent.room.name))
    add_shell(editor, look, extent)
    palette = Palette(look, PLANS[look.room].scheme)
    _decorate_dividers(editor, look, extent.room, palette)
    _add_finishes(editor, look, extent, palette)
    line_walls(editor, look, partial(_lining, look, palette))
