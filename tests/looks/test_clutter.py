"""Clutter lies on the tables, and out of the task's way."""

import colorsys
import dataclasses
import itertools

import mujoco
import numpy as np
import pytest
import trimesh

import mate_envs
from mate_envs.authoring import Mesh, Pose, Role, Start
from mate_envs.rendering.looks.clutter import apply
from mate_envs.rendering.looks.clutter.catalogue import UNSEEN, USUAL, Size, suitable
from mate_envs.rendering.looks.clutter.things import kitchen
from mate_envs.rendering.looks.clutter.things.parts import Kit
from mate_envs.rendering.looks.clutter.zones import HAND_CLEARANCE_M, needed_zones
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.option import MAX_CLUTTER, ROOM_KINDS, LookConfig
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.rendering.looks.wording import instruction_words
from mate_envs.rendering.renderer import Renderer
from mate_envs.scene.build import build_scene
from mate_envs.scene.props import Spot, Table
from mate_envs.scene.room import Room
from mate_envs.scene.shapes import box
from mate_envs.suite.bottle_relay import bottle_relay
from mate_envs.suite.coke_in_fridge import coke_in_fridge
from mate_envs.tasks.rules import BLUE, GREEN

pytestmark = pytest.mark.slow

WITH_TABLES = ("BottleRelay-v0", "BottleHandoff-v0", "CokeInFridge-v0", "BottleIntoCart-v0")
BASES = ("random", "unseen", *ROOM_KINDS)
#: Points over the whole of a rectangle from -1 to 1.
GRID = np.array(list(itertools.product(np.linspace(-1, 1, 9), repeat=2)))


def tops(source, task, seed, clutter=None):
    config = LookConfig(BASES[seed % len(BASES)], clutter=clutter)
    return apply.lay_clutter(SceneEditor(source.spec()), Look(config, task, seed))


def axes(yaw):
    return np.array([(np.cos(yaw), -np.sin(yaw)), (np.sin(yaw), np.cos(yaw))])


def covered(footprint):
    half_size = (footprint.half_x, footprint.half_y)
    return (GRID * half_size) @ axes(footprint.yaw).T + (footprint.x, footprint.y)


def contains(footprint, points):
    local = (points - (footprint.x, footprint.y)) @ axes(footprint.yaw)
    return (np.abs(local) <= (footprint.half_x + 1e-9, footprint.half_y + 1e-9)).all(axis=1)


def vertices(top):
    return np.concatenate([mesh.vertices for part in top.clutter.parts.values() for mesh in part])


def tables_of(task):
    return {prop.name: prop for prop in task.props if isinstance(prop, Table)}


def start_points(task, table, rng):
    """Sampled starts on a table, in its frame, and how far clutter must stay along x or y."""
    for prop in task.props:
        start = task.starts.get(prop.name)
        if start and start.z == table.height_m:
            places = np.array([table.pose.error_to(start.sample(rng))[:2] for _ in range(150)])
            # An object may be placed up to 0.06 m from a spot. `randomize` shrinks it by up to 8%.
            yield places, 0.06 + 0.036 if isinstance(prop, Spot) else 0.92 * prop.diameter_m / 2


@pytest.mark.parametrize("name", WITH_TABLES)
def test_clutter_lies_on_the_top_apart_from_each_other_and_from_every_start(name):
    env = mate_envs.parallel_env(name, randomize=1, object_scale=1.2, table_height=0.7)
    rng = np.random.default_rng(0)
    tables = tables_of(env.task)
    starts = {key: list(start_points(env.task, table, rng)) for key, table in tables.items()}
    for seed in range(24):
        if seed % 8 == 0:
            env.reset(seed=seed)
        count = (1, 5, MAX_CLUTTER)[seed % 3]
        laid = tops(env.simulation.source, env.task, seed, count)
        assert laid.keys() == tables.keys()
        for key, top in laid.items():
            assert len(top.footprints) == count
            points = vertices(top)
            assert points[:, 2].min() == pytest.approx(0, abs=0.003)
            assert (np.abs(points[:, :2]) < (0.18, 0.45)).all()
            owners = sum(contains(footprint, points[:, :2]) for footprint in top.footprints)
            assert (owners == 1).all()
            for first, second in itertools.permutations(top.footprints, 2):
                assert not contains(first, covered(second)).any()
            ground = np.concatenate([covered(footprint) for footprint in top.footprints])
            assert starts[key]
            for places, clear_m in starts[key]:
                assert np.abs(ground[:, None] - places).max(axis=2).min() > clear_m


@pytest.mark.parametrize("name", ["TeamCarry-v0", "PushHospitalBed-v0"])
def test_a_load_carries_no_clutter(name):
    env = mate_envs.parallel_env(name)
    env.reset(seed=0)
    assert not tops(env.simulation.source, env.task, 0, clutter=5)


def swept_points(name, seed, **options):
    """By table, points of the robots and of the object that an expert episode moves over it."""
    env = mate_envs.parallel_env(name, **options)
    env.reset(seed=seed)
    model = env.simulation.source.compile()
    data = mujoco.MjData(model)
    moves = model.body_dofnum[model.body_rootid[model.geom_bodyid]] == 6
    geoms = np.flatnonzero(moves & ((model.geom_contype | model.geom_conaffinity) > 0))
    offsets = 0.7 * np.array(list(itertools.product((-1, 0, 1), repeat=3)))
    local = model.geom_aabb[geoms, None, :3] + model.geom_aabb[geoms, None, 3:] * offsets
    swept = {key: [] for key in tables_of(env.task)}
    expert = mate_envs.expert(env)
    while env.agents:
        for _ in range(5):
            if env.agents:
                env.advance(expert.act())
        data.qpos = env.simulation.pose[0]
        mujoco.mj_kinematics(model, data)
        turns = data.geom_xmat[geoms].reshape(-1, 3, 3).swapaxes(1, 2)
        in_room = (local @ turns + data.geom_xpos[geoms, None]).reshape(-1, 3)
        for key, found in swept.items():
            points = (in_room - data.body(key).xpos) @ data.body(key).xmat.reshape(3, 3)
            found.append(points[(np.abs(points - (0, 0, 0.1)) < (0.18, 0.45, 0.1)).all(axis=1)])
    return env, {key: np.concatenate(found) for key, found in swept.items()}


def share_touched(env, swept, seeds):
    """The share of things whose bounding box a hand or the object enters."""
    touched = []
    for seed in seeds:
        for key, top in tops(env.simulation.source, env.task, seed, clutter=5).items():
            points = vertices(top)
            for footprint in top.footprints:
                height = points[contains(footprint, points[:, :2]), 2].max()
                below_its_top = swept[key][swept[key][:, 2] < height]
                touched.append(contains(footprint, below_its_top[:, :2]).any())
    return np.mean(touched)


@pytest.mark.parametrize("name", WITH_TABLES)
def test_the_experts_hands_and_objects_seldom_pass_through_clutter(name):
    env, swept = swept_points(name, seed=7)
    assert env.info()["is_success"]
    assert all(len(points) > 100 for points in swept.values())
    assert share_touched(env, swept, range(8)) < 0.03
    spec = env.simulation.source.spec()
    for key, table in tables_of(env.task).items():
        points = swept[key][swept[key][:, 2] < 0.12]
        is_kept_free = np.zeros(len(points), bool)
        for zone in needed_zones(spec, env.task, table):
            is_kept_free |= contains(zone, points[:, :2]) & (points[:, 2] > zone.headroom_m - 0.01)
        assert is_kept_free.mean() > 0.97, key


@dataclasses.dataclass(frozen=True)
class Toaster:
    name: str = "toaster"

    def build(self, body, spec):
        body.pos = (1.0, 0.35, 0.78)
        box(body, (0.3, 0.16, 0.15), (0, 0, 0.075), (1, 1, 1))


def test_clutter_avoids_a_users_fixed_prop_and_a_large_mesh(tmp_path):
    trimesh.creation.box((0.3, 0.2, 0.1)).export(tmp_path / "crate.stl")
    crate = Mesh("crate", tmp_path / "crate.stl", mass_kg=1)
    props = [Room(), Table("table", Pose(1, 0, 0)), Toaster(), crate]
    task = bottle_relay()
    starts = {agent: Start((-1, -1), (0, 0)) for agent in task.agents}
    starts["crate"] = Start((1, 1), (-0.3, -0.3), z=0.78)
    task = dataclasses.replace(task, props=props, starts=starts)
    source = build_scene([], props)
    for seed in range(6):
        points = vertices(tops(source, task, seed, clutter=8)["table"])[:, :2]
        assert not (np.abs(points - (0, 0.35)) < (0.15, 0.08)).all(axis=1).any()
        assert not (np.abs(points - (0, -0.3)) < (0.15, 0.1)).all(axis=1).any()


def test_a_table_without_free_space_stays_bare():
    task = coke_in_fridge()
    small = {"depth_m": 0.1, "width_m": 0.3}
    props = [dataclasses.replace(p, **small) if isinstance(p, Table) else p for p in task.props]
    task = dataclasses.replace(task, props=props)
    assert not tops(build_scene([], props), task, 0, clutter=5)["pickup_table"].footprints


@pytest.mark.parametrize("kind", USUAL + UNSEEN, ids=lambda kind: kind.family.__name__)
def test_a_thing_stands_on_the_table_and_has_the_size_that_it_is_listed_with(kind):
    for seed in range(5):
        thing = Builder()
        kind.family(thing, Kit(Sampler(np.random.default_rng(seed)), [BLUE, GREEN]))
        piece = Piece.of(thing)
        assert piece.bottom_m == pytest.approx(0, abs=0.003)
        assert (piece.height_m > HAND_CLEARANCE_M) == (kind.size is Size.TALL)
        assert max(piece.width_m, piece.depth_m) < (0.06 if kind.size is Size.TINY else 0.25)
        for material, [mesh] in piece.thing.parts.items():
            assert np.allclose(np.linalg.norm(mesh.normals, axis=1), 1)
            hue, saturation, _ = colorsys.rgb_to_hsv(*material.colour[:3])
            for mark in (BLUE, GREEN):
                assert saturation < 0.3 or abs(hue - colorsys.rgb_to_hsv(*mark)[0]) > 0.1


def test_clutter_is_never_what_an_instruction_names():
    def families(task):
        words = instruction_words(task, build_scene([], task.props).spec())
        return {kind.family for size in Size for kind in suitable(size, "kitchen", words).usual}

    assert kitchen.drink_can in families(bottle_relay())
    assert kitchen.drink_bottle not in families(bottle_relay())
    assert kitchen.drink_bottle in families(coke_in_fridge())
    assert kitchen.drink_can not in families(coke_in_fridge())
    with_cups = dataclasses.replace(bottle_relay(), roles=[Role("waiter", "Fetch the Cups.")] * 2)
    assert not families(with_cups) & {kitchen.mug, kitchen.drinking_glass}
    # The instruction has a field for the kind, and the scene holds the first of these.
    with_jar = families(bottle_relay(object=["jam_jar", "soda_can"]))
    assert kitchen.jam_jar not in with_jar
    assert kitchen.drink_bottle in with_jar


def test_the_plain_room_gets_only_the_clutter_that_is_asked_for_and_labels_it():
    env = mate_envs.parallel_env("BottleRelay-v0")
    env.reset(seed=0)
    source = env.simulation.source
    assert not apply.lay_clutter(SceneEditor(source.spec()), Look(LookConfig(), env.task, 0))
    images = []
    for look in (None, Look(LookConfig(clutter=4), env.task, 0)):
        renderer = Renderer(source, look=look)
        renderer.pose(*env.simulation.pose)
        images.append(renderer.rgb("scene", (240, 320)))
        labels = renderer.segmentation("scene", (240, 320))
        renderer.close()
    is_clutter = labels == renderer.segmentation_names.index("clutter")
    is_changed = (images[0] != images[1]).any(axis=2)
    assert is_clutter.sum() > 50
    assert (is_changed & ~is_clutter).sum() < 5
