"""Skins show what collides, and keep what instructions name."""

import colorsys
import dataclasses
import functools
import itertools

import mujoco
import numpy as np
import pytest

import mate_envs
from mate_envs import authoring
from mate_envs.base.pose import Pose
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.option import LookConfig, look_config
from mate_envs.rendering.looks.skins.apply import SKINS, add_skins
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_envs.scene.blocks import Box, Cube
from mate_envs.scene.build import build_scene
from mate_envs.scene.doors import Fridge
from mate_envs.scene.fixtures import Button, Shelf
from mate_envs.scene.props import Can, Table
from mate_envs.scene.room import Room
from mate_envs.scene.shapes import INVISIBLE_GROUP, box
from mate_envs.sim.role import Role
from mate_envs.suite.coke_in_fridge import coke_in_fridge

pytestmark = pytest.mark.slow

CASES = [
    ("BottleRelay-v0", {"table_height": 0.65, "object_scale": 1.2}),
    ("BottleHandoff-v0", {"table_height": 0.9, "object_scale": 0.8}),
    ("CokeInFridge-v0", {"object_scale": 0.9}),
    ("BottleIntoCart-v0", {}),
    ("PourIntoCup-v0", {"object_scale": 1.2}),
    ("StowInDrawer-v0", {"object_scale": 1.1}),
    ("CarryCrate-v0", {"object_scale": 0.9}),
    ("TeamCarry-v0", {"num_robots": 3, "object_scale": 0.8, "turn_deg": -40}),
    ("PassAlong-v0", {"num_objects": 3, "table_height": 0.7}),
    ("PushHospitalBed-v0", {"object_scale": 1.2}),
    ("TableThroughDoor-v0", {"object_scale": 0.8}),
    ("ClearTheFloor-v0", {"num_objects": 4}),
]
LOOKS = ("random", "unseen", "kitchen", "ward", "living_room", "workshop")
SHOWN = np.array([1, 1, 1, 0, 0, 0], np.uint8)
TOUCH_M = 0.003
#: A tablecloth's folds stand out up to 0.022 m, and a mat's outline 0.035 m at its corners.
TOLERANCES_M = {
    "bottle": TOUCH_M,
    "can": TOUCH_M,
    "lane": 0.036,
    "mat": 0.036,
    "tape": 0.036,
    "meeting_spot": 0.026,
    "parking_spot": 0.026,
}


@functools.cache
def scenes(case):
    """The scene, its pose and a look, for several seeds."""
    name, options = CASES[case]
    env = mate_envs.parallel_env(name, randomize=1, **options)
    found = []
    for seed, base in enumerate(LOOKS):
        env.reset(seed=seed)
        pose = [array.copy() for array in env.simulation.pose]
        task = env.task.as_built(env.simulation.source.spec())
        found.append((env.simulation.source, pose, Look(LookConfig(base), task, seed)))
    return found


def skinned(source, look):
    editor = SceneEditor(source.spec())
    add_skins(editor, look)
    return editor


def posed(spec, pose):
    for geom in spec.geoms:
        if geom.parent.name.startswith("robot_"):
            geom.group = INVISIBLE_GROUP
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qpos, data.mocap_pos, data.mocap_quat = pose
    mujoco.mj_kinematics(model, data)
    return model, data


def distance(scene, origin, direction):
    return mujoco.mj_ray(*scene, origin, direction, SHOWN, True, -1, np.zeros(1, np.int32))


def rays_at_contacts(scene, task):
    """Rays at what hands hold from all around, and down on what things are put on."""
    model, data = scene
    for site in map(model.site, range(model.nsite)):
        is_grip = site.name.endswith(("/grip", "/low", "/high", "door/handle", "drawer/handle"))
        is_handle = "/handle" in site.name and site.name.endswith(("_left", "_right"))
        if is_grip or is_handle:
            for angle in np.linspace(0, 2 * np.pi, 7)[1:]:
                outward = np.array([np.cos(angle), np.sin(angle), 0])
                yield site.name, data.site(site.id).xpos + 0.07 * outward, -outward
    supports = [data.body(prop.name) for prop in task.props if isinstance(prop, Table | Fridge)]
    supports += [data.site("cart/tray")] if "cart" in task.starts else []
    radii_m = {"bottle": 0.06, "can": 0.06, "holder": 0.065}
    taken = [(data.body(name).xpos, radii_m[name]) for name in radii_m if name in task.starts]
    for support, x, y in itertools.product(supports, (0.01, 0.16), (-0.2, 0.0, 0.2)):
        origin = support.xpos + support.xmat.reshape(3, 3) @ (x, y, 0.01)
        if all(np.linalg.norm(origin - place) > radius_m for place, radius_m in taken):
            yield support.name, origin, np.array([0, 0, -1.0])


@pytest.mark.parametrize("case", range(len(CASES)))
def test_skins_lie_on_what_collides_where_hands_hold_and_things_rest(case):
    for source, pose, look in scenes(case):
        plain = posed(source.spec(), pose)
        shown = posed(skinned(source, look).spec, pose)
        rays = list(rays_at_contacts(plain, look.task))
        assert len(rays) >= 18
        for name, origin, direction in rays:
            expected = distance(plain, origin, direction)
            assert 0 < expected < 0.07, name
            assert distance(shown, origin, direction) == pytest.approx(expected, abs=TOUCH_M), name


def extent(scene, name):
    """The bounding box of what is shown of a prop, in its own frame."""
    model, data = scene
    body = data.body(name)
    is_shown = (model.body_rootid[model.geom_bodyid] == body.id) & (model.geom_group == 0)
    points = []
    for geom in map(model.geom, np.flatnonzero(is_shown)):
        if geom.type == mujoco.mjtGeom.mjGEOM_MESH:
            mesh = model.mesh(geom.dataid[0])
            local = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        else:
            local = model.geom_aabb[geom.id, 3:] * list(itertools.product((-1, 1), repeat=3))
        placed = data.geom(geom.id)
        points.append(local @ placed.xmat.reshape(3, 3).T + placed.xpos)
    in_prop = (np.concatenate(points) - body.xpos) @ body.xmat.reshape(3, 3)
    return np.array([in_prop.min(axis=0), in_prop.max(axis=0)])


@pytest.mark.parametrize("case", range(len(CASES)))
def test_every_prop_of_a_task_gets_a_skin_of_its_size(case):
    for source, pose, look in scenes(case):
        plain = posed(source.spec(), pose)
        editor = skinned(source, look)
        shown = posed(editor.spec, pose)
        for prop in look.task.props:
            if isinstance(prop, Room):
                continue
            assert type(prop) in SKINS
            geoms = editor.spec.body(prop.name).find_all("geom")
            assert all(geom.meshname for geom in geoms if geom.group != INVISIBLE_GROUP)
            error_m = np.abs(extent(shown, prop.name) - extent(plain, prop.name)).max()
            assert error_m < TOLERANCES_M.get(prop.name, 0.025), prop.name
        assert sum(len(part.mesh.faces) for part in editor.parts) < 4000


def test_every_class_of_prop_that_users_get_has_a_skin():
    exported = [getattr(authoring, name) for name in authoring.__all__]
    props = {each for each in exported if isinstance(each, type) and hasattr(each, "build")}
    shown_otherwise = {authoring.Prop, authoring.Room, authoring.Mesh, authoring.RandomItem}
    assert props - SKINS.keys() == shown_otherwise


def task_with(prop, instruction="Lift the can."):
    task = coke_in_fridge()
    return dataclasses.replace(
        task,
        roles=[Role("lifter", instruction)],
        props=[Room(), prop],
        starts={"robot_0": task.starts["robot_0"]},
    )


def at_rest(spec):
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return model, data


@pytest.mark.parametrize(
    ("prop", "origin", "direction"),
    [
        (Box().scaled(1.2), (0, 0.2, 0.15), (0, -1, 0)),
        (Cube().scaled(0.8), (0.05, 0, 0.012), (-1, 0, 0)),
        (Shelf("shelf", Pose(0, 0, 0)), (0.1, 0.2, 0.3), (0, 0, -1)),
        (Button("button", Pose(0, 0, 0)), (-0.05, 0.005, 0.95), (1, 0, 0)),
    ],
    ids=["box", "cube", "shelf", "button"],
)
def test_a_prop_of_no_built_in_task_gets_a_skin_that_lies_on_what_is_touched(
    prop, origin, direction
):
    source = build_scene([], [Room(), prop])
    plain = at_rest(source.spec())
    ray = np.array([origin, direction], float)
    assert 0 < distance(plain, *ray) < 0.07
    for seed, base in enumerate(LOOKS):
        editor = skinned(source, Look(LookConfig(base), task_with(prop), seed))
        shown = at_rest(editor.spec)
        geoms = editor.spec.body(prop.name).find_all("geom")
        assert all(geom.meshname for geom in geoms if geom.group != INVISIBLE_GROUP)
        assert distance(shown, *ray) == pytest.approx(distance(plain, *ray), abs=TOUCH_M)
        assert extent(shown, prop.name) == pytest.approx(extent(plain, prop.name), abs=TOUCH_M)


def skins_of(built, declared=None, instruction="Lift the can.", seed=0):
    task = task_with(declared or built, instruction)
    return skinned(build_scene([], [Room(), built]), Look(LookConfig("random"), task, seed)).parts


class HeavyCan(Can):
    pass


class CanWithStraw(Can):
    def build(self, body, spec):
        super().build(body, spec)
        box(body, (0.005, 0.005, 0.1), (0, 0, 0.15), (1, 1, 1))


def test_a_subclass_inherits_a_skin_unless_it_builds_itself():
    assert skins_of(HeavyCan(mass_kg=1))
    assert not skins_of(CanWithStraw())


def test_a_stored_prop_keeps_its_geoms_if_its_task_now_declares_another():
    assert not skins_of(CanWithStraw(), declared=Can())
    assert not skins_of(Can("old_name"), declared=Can())


def main_hue(parts):
    """The hue of a can's print."""
    ink = max(parts, key=lambda part: part.material.texture is not None).material
    pixels = ink.texture.pixels[::4, ::4, :3].reshape(-1, 3) / 255 * ink.colour[:3]
    return colorsys.rgb_to_hsv(*np.median(pixels, axis=0))[0]


def test_a_prop_keeps_its_colour_only_if_an_instruction_names_one():
    can = Can(colour=(0.9, 0.8, 0.1))
    own_hue = colorsys.rgb_to_hsv(*can.colour)[0]

    def errors(instruction):
        hues = [main_hue(skins_of(can, None, instruction, seed)) for seed in range(12)]
        return np.abs(np.subtract(hues, own_hue))

    assert errors("Put the yellow can on the green spot.").max() < 0.04
    assert errors("Put the can on the green spot.").max() > 0.15


def from_above(source, pose, look, frame):
    """The colour image of a frame from above, and which pixels show it."""
    renderer = Renderer(source, RenderOptions(people=False), look)
    renderer.pose(*pose)
    camera = renderer.model.camera("scene")
    camera.pos = renderer.data.body(frame).xpos + (0, 0, 0.4)
    camera.quat = (1, 0, 0, 0)
    renderer.pose(*pose)
    image = renderer.rgb("scene", (120, 160)) / 255
    labels = renderer.segmentation("scene", (120, 160))
    is_mark = labels == renderer.segmentation_names.index(frame)
    renderer.close()
    return image, is_mark


@pytest.mark.parametrize("base", ["random", "unseen"])
@pytest.mark.parametrize("seed", range(3))
def test_a_mark_keeps_its_hue_and_place_and_stands_out_from_a_table_of_its_colour(base, seed):
    source, pose, look = scenes(0)[seed]
    [spot] = [prop for prop in look.task.props if prop.name == "midway_spot"]
    config = look_config({"base": base, "tables": list(spot.colour)})
    image, is_mark = from_above(source, pose, Look(config, look.task, seed), spot.name)
    _, is_tape = from_above(source, pose, None, spot.name)

    assert is_mark[is_tape].all()
    hue, saturation, value = colorsys.rgb_to_hsv(*np.median(image[is_tape], axis=0))
    assert hue == pytest.approx(colorsys.rgb_to_hsv(*spot.colour)[0], abs=0.06)
    assert saturation > 0.4
    assert value > 0.2
    outline = np.median(image[is_mark & ~is_tape], axis=0)
    for pixels in (image[is_tape], image[~is_mark]):
        assert np.abs(outline - np.median(pixels, axis=0)).max() > 0.2
