"""`Mesh` props: their size, mass and collisions, and environments that have them."""

import copy
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np
import pytest
import trimesh

import mate_envs
from mate_data.exports.keypoints import _corners_of
from mate_envs import authoring
from mate_envs.authoring import Mesh, Pose, Room, Table
from mate_envs.base.errors import InputError
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.queries.geom_names import CONTACT_SHADOW_PREFIX
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.scene.build import build_scene
from mate_envs.scene.models.preparation import collision, visuals
from mate_envs.scene.models.reader import read_model
from mate_envs.scene.randomization import sample_randomization
from tests.helpers import ready
from tests.models.conftest import TASK_ID
from tests.models.made import cylinder, obj_text, write_tin

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_cache_with_meshes")]

Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))


def size_of(mesh):
    points = np.concatenate([collider.points for collider in mesh.read().shape.colliders])
    assert points[:, 2].min() == pytest.approx(0, abs=1e-6)
    return np.ptp(points, axis=0)


def compiled(*props, randomization=None):
    return build_scene([], props, randomization).compile()


def settled(model, places):
    """The state after two seconds, with each free body starting at its place."""
    data = mujoco.MjData(model)
    for name, place in places.items():
        data.joint(name).qpos[:3] = place
    mujoco.mj_step(model, data, 400)
    return data


@pytest.mark.parametrize("shift", [(0, 0, 0), (0, 0, -0.08), (1, 2, 3)])
@pytest.mark.parametrize("file", ["tin.obj", "tin.stl"])
def test_a_model_stands_up_whichever_axis_its_file_has_up(file, shift):
    for turn in (np.eye(4), Y_UP):
        cylinder().apply_translation(shift).apply_transform(turn).export(file)
        np.testing.assert_allclose(size_of(Mesh("tin", file)), (0.06, 0.06, 0.16), atol=1e-5)


def test_a_mass_in_grams_is_refused_and_that_of_solid_steel_is_not():
    cylinder().export("tin.stl")
    with pytest.raises(InputError, match=r"in grams, write 0\.3\."):
        Mesh("tin", "tin.stl", mass_kg=300).read()
    assert compiled(Mesh("tin", "tin.stl", mass_kg=3.5)).body("tin").mass == pytest.approx(3.5)


def test_where_the_top_is_in_doubt_the_message_says_so():
    trimesh.creation.box((0.05, 0.2, 0.1)).export("box.obj")
    with pytest.raises(InputError, match='up="y" or "z"'):
        Mesh("box", "box.obj").read()
    assert size_of(Mesh("box", "box.obj", up="y"))[2] == pytest.approx(0.2)
    cylinder().export("lying.glb")  # glTF has y up
    with pytest.warns(UserWarning, match="tip over or roll"):
        Mesh("tin", "lying.glb").read()


@pytest.mark.parametrize(("unit", "factor"), [("mm", 1000), ("cm", 100)])
def test_another_unit_gives_the_right_size_or_is_named(unit, factor):
    cylinder().apply_scale(factor).export("tin.stl")
    with pytest.raises(InputError, match=r"tin\.stl.*millimetres.*centimetres.*height_m"):
        Mesh("tin", "tin.stl").read()
    for mesh in (Mesh("tin", "tin.stl", unit=unit), Mesh("tin", "tin.stl", height_m=0.16)):
        np.testing.assert_allclose(size_of(mesh), (0.06, 0.06, 0.16), atol=1e-5)


def test_mass_and_inertia_are_those_of_the_shape_even_if_it_has_a_hole():
    box = trimesh.creation.box((0.05, 0.08, 0.2)).apply_translation((0, 0, 0.1))
    box = box.subdivide().subdivide().subdivide().subdivide()
    box.update_faces(np.arange(len(box.faces)) > 0)
    box.export("box.obj")
    mesh = Mesh("box", "box.obj", mass_kg=0.6)
    body = compiled(mesh).body("box")
    squares = np.array([0.05, 0.08, 0.2]) ** 2
    np.testing.assert_allclose(sorted(body.inertia), sorted(0.05 * (squares.sum() - squares)), 1e-3)
    np.testing.assert_allclose(body.ipos, (0, 0, 0.1), atol=1e-5)
    changes = {"size": {"box": 1.08}, "props": {"box": {"mass": 1.2, "friction": 1}}}
    changed = compiled(mesh, randomization=changes).body("box")
    assert (changed.mass[0], changed.ipos[2]) == pytest.approx((0.72, 0.108))
    assert compiled(Mesh("box", "box.obj")).body("box").mass[0] == pytest.approx(0.4)


def test_an_mjcf_keeps_its_collision_geoms_and_its_mass():
    Path("stool.xml").write_text("""<mujoco><worldbody><body pos="1 1 1"><freejoint/>
        <geom type="box" size=".1 .1 .1" contype="0" conaffinity="0" group="2" mass="0"/>
        <geom type="cylinder" size=".05 .09" group="3" mass="1"/>
        <geom type="box" size=".1 .1 .01" pos="0 0 .09" group="3" mass="0.5"/>
    </body></worldbody></mujoco>""")
    model = compiled(Mesh("stool", "stool.xml"))
    solid = np.flatnonzero(model.geom_contype)
    kinds = [mujoco.mjtGeom(kind).name for kind in model.geom_type[solid]]
    assert kinds == ["mjGEOM_CYLINDER", "mjGEOM_BOX"]
    np.testing.assert_allclose(model.geom_pos[solid], [(0, 0, 0.09), (0, 0, 0.18)], atol=1e-6)
    assert model.body("stool").mass[0] == pytest.approx(1.5)


def test_a_concave_model_is_hollow_rests_still_and_is_decomposed_once(monkeypatch, own_cache):
    legs = [cylinder(0.04, 0.2).apply_translation((x, 0, 0)) for x in (-0.1, 0.1)]
    top = trimesh.creation.box((0.24, 0.04, 0.03)).apply_translation((0, 0, 0.2))
    trimesh.util.concatenate([*legs, top]).export("arch.stl")
    cylinder(0.05, 0.1).export("tin.stl")
    arch = Mesh("arch", "arch.stl")
    first = arch.read()
    model = compiled(Table("table", Pose(0, 0, 0)), arch, Mesh("tin", "tin.stl"))
    data = settled(model, {"arch": (0, 0, 0.78), "tin": (0, 0, 0.78)})  # one under the other
    np.testing.assert_allclose(data.qpos, [0, 0, 0.78, 1, 0, 0, 0] * 2, atol=1e-3)
    assert np.abs(data.qvel).max() < 1e-4

    shutil.rmtree(own_cache / "models")
    assert arch.read() == first
    monkeypatch.setattr(collision, "_decomposition", None)
    assert arch.read() == first
    assert len(Mesh("tin", write_tin(".")).read().shape.colliders) == 1


def test_a_turned_model_is_seen_where_it_collides():
    trimesh.creation.box((0.05, 0.2, 0.1)).export("box.stl")
    model = compiled(Mesh("box", "box.stl", yaw_deg=30).scaled(1.5))
    outlines = [_corners_of(model, geom) for geom in (0, 1)]
    along = (-np.sin(np.pi / 6), np.cos(np.pi / 6), 0)
    assert [np.ptp(outline @ along) for outline in outlines] == pytest.approx([0.3, 0.3], abs=1e-4)
    assert np.ptp(_corners_of(model, 2) @ along) == pytest.approx(0.3, abs=1e-4)  # its mass


def test_a_fixed_mesh_carries_another():
    cylinder(0.3, 0.5).export("plinth.stl")
    props = [Room(), Mesh("plinth", "plinth.stl", fixed=True), Mesh("tin", write_tin("."))]
    model = compiled(*props, randomization=sample_randomization(1, 0, [], props))
    assert model.site("plinth/top").pos[2] == pytest.approx(0.5)
    data = settled(model, {"tin": (0, 0, 0.5)})
    assert data.body("tin").xpos[2] == pytest.approx(0.5, abs=1e-3)
    assert model.nv == 6


@pytest.fixture
def bench_task(own_registry):
    trimesh.creation.box(bounds=[(-0.2, -0.5, 0), (0.2, 0.5, 0.78)]).export("bench.stl")
    files = {"bench": Path("bench.stl").resolve(), "tin": Path(write_tin(".")).resolve()}
    bench = Pose(0.9, 0, 0)

    def take():
        return authoring.Task(
            roles=[authoring.Role("taker", "Lift the tin.")],
            props=[
                Room(),
                Mesh("bench", files["bench"], fixed=True),
                Mesh("tin", files["tin"], mass_kg=0.3),
            ],
            starts={
                "robot_0": authoring.standing_near(bench.moved(-1.1)),
                "bench": authoring.Start((0, 0), (0, 0), origin=bench),
                "tin": authoring.on_table(bench, 0.78),
            },
            milestones=[authoring.lifted("lifted", "tin/grip", by="robot_0", off="bench")],
            failures=authoring.mishandled("tin"),
            time_limit_s=15,
        )

    def taker(me):
        yield from authoring.fetch(me, "tin/grip", "bench")

    mate_envs.register_task("my_models/Take-v0", take, {"taker": taker})
    return "my_models/Take-v0"


def test_skills_and_rules_take_the_top_of_a_fixed_mesh_for_its_surface(bench_task):
    env = mate_envs.parallel_env(bench_task)
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    while env.agents:
        *_, infos = env.step(expert.act())
    assert infos["robot_0"]["is_success"]
    assert env.simulation.world.position("tin")[0, 2] > 0.78 + 0.03


def test_a_mesh_has_a_shadow_in_a_look(bench_task):
    env = mate_envs.parallel_env(bench_task)
    env.reset(seed=0)
    look = Look(look_config("lab"), env.task, 0)
    model = VisualModel(env.simulation.source, look=look).model
    for prop in ("bench", "tin"):
        assert model.geom(CONTACT_SHADOW_PREFIX + prop).bodyid == model.body(prop).id


def test_a_detailed_model_is_simplified_with_its_texture_in_place():
    write_tin(".")
    ball = trimesh.creation.icosphere(6, radius=0.05)
    Path("ball.obj").write_text(obj_text(ball, "mtllib tin.mtl\nusemtl label"))
    [part] = visuals._simplified(read_model("ball.obj")).parts
    assert 10_000 < len(part.faces) <= visuals.RENDERED_TRIANGLES < len(ball.faces)
    np.testing.assert_allclose(np.linalg.norm(part.vertices, axis=1), 0.05, atol=1e-4)
    np.testing.assert_allclose(part.uv[:, 1], 0.5 - 8 * part.vertices[:, 2], atol=0.015)


def test_a_path_in_a_task_starts_at_its_file_and_one_in_an_option_at_the_working_folder(task_file):
    write_tin("models", height=0.2)
    own = mate_envs.parallel_env(TASK_ID)
    assert size_of(own.task.props[-1])[2] == pytest.approx(0.16)
    for given in ("./models/tin.obj", Path("models/tin.obj").resolve()):
        other = mate_envs.parallel_env(TASK_ID, model=given)
        assert size_of(other.task.props[-1])[2] == pytest.approx(0.2)
        assert other.task_options["model"] == "tin.obj"
    with pytest.raises(InputError, match="set_state needs"):
        own.set_state(other.get_state())


def test_an_environment_and_its_copies_outlive_the_file(task_file):
    env = mate_envs.parallel_env(TASK_ID, randomize=2)
    shutil.rmtree(task_file.parent / "models")
    env.reset(seed=1)
    copies = [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
    for each in (env, *copies):
        for _ in range(10):
            each.step(ready(each))
    for each in copies:
        np.testing.assert_array_equal(each.simulation.data.qpos, env.simulation.data.qpos)
    world = env.simulation.world
    assert (world.resting_on("thing", "table") & world.still("thing"))[0]
    with pytest.raises(InputError, match=r"tin\.obj.*no such file"):
        mate_envs.parallel_env(TASK_ID)


def test_a_vector_environment_shows_each_mesh_as_a_single_environment_does(task_file):
    options = {"randomize": 1, "obs_mode": "pixels", "image_size": 96, "cameras": ["head_wide"]}
    vector = gym.make_vec(TASK_ID, 2, **options)
    images = vector.reset(seed=[3, 4])[0]["pixels"]["head_wide"]
    single = gym.make(TASK_ID, **options)
    for seed, image in zip((3, 4), images, strict=True):
        np.testing.assert_array_equal(single.reset(seed=seed)[0]["pixels"]["head_wide"], image)
        red, green, blue = np.moveaxis(image.astype(int), 2, 0)
        red_rows = np.nonzero((red > 100) & (green + blue < 40))[0]
        blue_rows = np.nonzero((blue > 100) & (red + green < 40))[0]
        assert red_rows.mean() < blue_rows.mean()
