"""The furnished rooms, checked on their triangles."""

import dataclasses
import itertools
from functools import partial

import mujoco
import numpy as np
import pytest

from mate_envs.authoring import Role, Room, Rule, Start, Task
from mate_envs.base.errors import InputError
from mate_envs.base.pose import Pose
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import WHITE, Palette
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.option import ROOM_KINDS, LookConfig
from mate_envs.rendering.looks.rooms.apply import PLANS, add_room, planned_lining
from mate_envs.rendering.looks.rooms.extent import Wall, room_extent
from mate_envs.rendering.looks.rooms.lining import Lining, arrange, line_walls
from mate_envs.rendering.looks.rooms.partitions import on_dividers
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.rendering.queries.geom_names import SHELL_PREFIX
from mate_envs.scene.doors import Doorway, Fridge, Partition
from mate_envs.scene.shapes import INVISIBLE_GROUP, box

pytestmark = pytest.mark.slow

ROOMS = [Room(), Room(10, 5.4), Room(8, 7.6), Room(2, 1.5), Room(30, 20, name="hall")]
TAPE_M = 0.001
#: The plain room's ceiling. No task's camera is higher, so nothing can block one.
HEADROOM_M = 2.7
PLANT_REACH_M = 0.38


def task_in(room, *props):
    return Task(
        roles=[Role("only", "Stand.")],
        props=[room, *props],
        starts={"robot_0": Start((0, 0), (0, 0))},
        milestones=[Rule("never", lambda world: world.fallen("robot_0"))],
        failures=[],
        time_limit_s=1,
    )


def looks_of(kind, room, count):
    config = LookConfig(kind if kind in ROOM_KINDS else "unseen")
    task = task_in(room)
    looks = (Look(config, task, seed) for seed in itertools.count(int(10 * room.length_m)))
    return list(itertools.islice((look for look in looks if look.room == kind), count))


def furnished(look):
    room = look.task.props[0]
    editor = SceneEditor(mujoco.MjSpec())
    room.build(editor.spec.worldbody.add_body(name=room.name), editor.spec)
    add_room(editor, look)
    return editor


def corners_of(parts):
    return np.concatenate([part.mesh.vertices[part.mesh.faces] for part in parts])


def colliding_pot(editor):
    [pot] = [
        geom
        for geom in editor.spec.geoms
        if geom.contype and geom.type == mujoco.mjtGeom.mjGEOM_CYLINDER
    ]
    return pot


@pytest.mark.parametrize("kind", PLANS)
def test_what_is_shown_agrees_with_what_collides(kind):
    for look in (look for room in ROOMS for look in looks_of(kind, room, 3)):
        [room] = look.task.props
        editor = furnished(look)
        corners = corners_of(editor.parts)
        x, y = room.length_m / 2, room.width_m / 2
        reaches_in = (corners.max(axis=1) > (-x, -y, TAPE_M / 2)).all(axis=1)
        reaches_in &= (corners.min(axis=1) < (x, y, HEADROOM_M)).all(axis=1)
        inside = corners[reaches_in].reshape(-1, 3)

        pot = colliding_pot(editor)
        radii = np.linalg.norm(inside[:, :2] - pot.fromto[:2], axis=1)
        assert radii.max() < PLANT_REACH_M, look
        is_rim = (np.abs(radii - pot.size[0]) < 0.01) & (np.abs(inside[:, 2] - 0.35) < 0.2)
        assert is_rim.sum() >= 12, look

        extent = room_extent(look)
        assert (np.abs(corners[..., :2] - extent.centre) < np.add(extent.half_size_m, 1e-6)).all()
        assert -0.01 < corners[..., 2].min() < corners[..., 2].max() < extent.height_m + 1e-6
        assert len(editor.parts) <= 150, look
        assert len(corners) <= 14_000, look


@pytest.mark.parametrize("kind", PLANS)
def test_pieces_do_not_overlap(kind):
    for look in (look for room in ROOMS for look in looks_of(kind, room, 2)):
        palette = Palette(look, PLANS[kind].scheme)
        bounds = []
        for wall in room_extent(look).walls:
            lining = planned_lining(look, palette, wall)
            for piece, y in arrange(wall, lining, look.sampler(wall.side)):
                placed = Builder()
                piece.add_to(placed.at(wall.origin, wall.yaw).at((0, y, 0)))
                vertices = np.vstack([mesh.vertices for [mesh] in placed.parts.values()])
                bounds.append((vertices.min(axis=0), vertices.max(axis=0)))
        low, high = np.swapaxes(bounds, 0, 1)
        overlaps = (np.minimum(high, high[:, None]) - np.maximum(low, low[:, None]) > 1e-6).all(2)
        assert np.array_equal(overlaps, np.eye(len(bounds))), look


@pytest.mark.parametrize("kind", PLANS)
def test_every_planned_family_is_shallow_enough_for_its_wall(kind):
    [look] = looks_of(kind, Room(), 1)
    plan = PLANS[kind]
    palette = Palette(look, plan.scheme)
    margins = room_extent(look).margins
    rows = [(plan.front, margins.front), *((row, margins.back) for row in plan.backs)]
    rows += [(row, margins.sides) for row in plan.sides]
    sampler = look.sampler("test")
    for row, margin_m in rows:
        for family in dict.fromkeys([*row.main, *row.flanks, *row.fillers, *row.hung]):
            for _ in range(8):
                kit = Kit(sampler, palette)
                family(kit)
                assert kit.piece().depth_m <= margin_m, family.__name__


@pytest.mark.parametrize("kind", PLANS)
def test_a_seed_gives_one_room_and_another_seed_another(kind):
    look, other_look = looks_of(kind, Room(), 2)
    first, again, other = (furnished(each) for each in (look, look, other_look))
    assert np.array_equal(corners_of(first.parts), corners_of(again.parts))
    assert not np.array_equal(corners_of(first.parts), corners_of(other.parts))
    first_model, model_again = first.spec.compile(), again.spec.compile()
    assert np.array_equal(first_model.mat_rgba, model_again.mat_rgba)
    assert np.array_equal(first_model.tex_data, model_again.tex_data)


def test_the_shell_replaces_the_plain_room_and_is_seen_from_inside_only():
    [look] = looks_of("ward", Room(), 1)
    editor = furnished(look)
    shown = [geom for geom in editor.spec.geoms if geom.group != INVISIBLE_GROUP]
    assert len(shown) == len(editor.parts)

    corners = corners_of(part for part in editor.parts if part.geom.name.startswith(SHELL_PREFIX))
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
    volumes = np.vecdot(areas, (0, 0, 1) - corners[:, 0]) / 3
    extent = room_extent(look)
    assert (volumes > 0).all()
    assert volumes.sum() == pytest.approx(4 * np.prod(extent.half_size_m) * extent.height_m)


@pytest.mark.parametrize("yaw", [0, 0.3, np.pi / 2, np.pi])
@pytest.mark.parametrize("divider", [Doorway, Partition])
def test_no_furniture_stands_in_a_wall_that_divides_the_room(divider, yaw):
    pose = Pose(0.6, 0.2, yaw)
    task = task_in(Room(10, 5.4), divider("divider", pose, wall_m=14))
    for kind in ROOM_KINDS:
        look = Look(LookConfig(kind), task, 0)
        editor = SceneEditor(mujoco.MjSpec())
        editor.spec.worldbody.add_body(name="room")
        line_walls(editor, look, partial(planned_lining, look, Palette(look, PLANS[kind].scheme)))
        ahead_m = (corners_of(editor.parts)[..., :2] - pose[:2]) @ (np.cos(yaw), np.sin(yaw))
        is_before = ahead_m.max(axis=1) < 0
        is_behind = ahead_m.min(axis=1) > 0.1
        assert (is_before | is_behind).all()
        assert is_before.any() and is_behind.any()


def test_only_flat_things_hang_on_the_wall_of_a_doorway():
    doorway = Doorway("doorway", Pose(0.6, 0, 0))
    for kind in ROOM_KINDS:
        editor = furnished(Look(LookConfig(kind), task_in(Room(10, 5.4), doorway), 0))
        x, y, z = corners_of(editor.parts).reshape(-1, 3).T
        is_inside = (np.abs(x) < 4) & (np.abs(y) < 2.7) & (z > TAPE_M) & (z < HEADROOM_M - 1e-6)
        assert is_inside.any()
        assert (np.abs(x[is_inside] - 0.575) < 0.026).all()
        assert (np.abs(y[is_inside]) > doorway.opening_m / 2).all()


@pytest.mark.parametrize("divider", [Doorway, Partition])
def test_all_that_hangs_on_an_inner_wall_is_kept_from_casting_a_shadow(divider):
    task = task_in(Room(10, 5.4), divider("divider", Pose(0.6, 0.2, 0.3)))
    for kind in ROOM_KINDS:
        corners = corners_of(furnished(Look(LookConfig(kind), task, 0)).parts)
        x, y, z = corners.mean(axis=1).T
        hangs = (np.abs(x) < 4) & (np.abs(y) < 2.6) & (z > TAPE_M) & (z < HEADROOM_M)
        assert hangs.any()
        assert on_dividers(task, corners[hangs]).all()
        assert not on_dividers(task, corners[np.abs(x) > 4]).any()


def test_a_task_with_a_fridge_gets_a_kitchen_without_one():
    def pieces_offered(*props):
        look = Look(LookConfig("kitchen"), task_in(Room(), *props), 0)
        back = room_extent(look).walls[0]
        return list(planned_lining(look, Palette(look, PLANS["kitchen"].scheme), back).standing)

    assert len(pieces_offered(Fridge("fridge", Pose(0, 1, 0)))) == len(pieces_offered()) - 1


def block(width, depth, bottom, top):
    thing = Builder()
    thing.box((depth, width, top - bottom), (3, -2, (bottom + top) / 2), WHITE)
    return Piece.of(thing)


def test_a_wall_takes_pieces_from_an_endless_source_and_leaves_out_misfits():
    wall = Wall("back", (0, 0, 0), 0, length_m=5, depth_m=0.6)
    sampler = Sampler(np.random.default_rng(0))
    chest = block(1, 0.5, 0, 0.8)
    picture = block(0.6, 0.03, 1.4, 2)
    misfits = [block(1, 0.7, 0, 1), block(6, 0.5, 0, 1)]
    standing = itertools.chain(misfits, itertools.repeat(chest))
    placed = arrange(wall, Lining(standing, itertools.repeat(picture), gap_m=(0, 0)), sampler)
    chests = [y for piece, y in placed if piece is chest]
    pictures = [y for piece, y in placed if piece is picture]
    assert np.diff(chests) == pytest.approx([1, 1, 1])
    assert set(chests) <= set(pictures)
    assert len(placed) == len(chests) + len(pictures)
    assert arrange(wall, Lining(itertools.cycle(misfits)), sampler) == []


@dataclasses.dataclass(frozen=True)
class RoomWithPillar(Room):
    def build(self, body, spec):
        super().build(body, spec)
        box(body, (0.3, 0.3, 2.7), (1, 1, 1.35), (1, 1, 1))


def test_a_room_of_the_users_own_is_never_hidden():
    task = task_in(RoomWithPillar())
    with pytest.raises(InputError, match="builds its room in its own way"):
        furnished(Look(LookConfig("kitchen"), task, 0))
    assert furnished(Look(LookConfig("plain", clutter=2), task, 0)).parts == []
