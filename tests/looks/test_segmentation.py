"""Segmentation images, intrinsics and camera poses, checked against the simulation's geometry."""

import gymnasium as gym
import numpy as np
import pytest

import mate_envs
from mate_envs.rendering import visual_model
from mate_envs.rendering.backend import RenderRequest
from mate_envs.rendering.classic.opengl import shared_context
from mate_envs.rendering.classic.raycaster import Raycaster
from mate_envs.rendering.looks.option import LookConfig
from mate_envs.rendering.queries.geom_names import CLUTTER_PREFIX, SHADOW_PREFIX
from mate_envs.rendering.queries.labels import geom_labels
from mate_envs.scene.shapes import LOOKS_ONLY, box
from tests.helpers import need, ready
from tests.looks.helpers import posed

pytestmark = pytest.mark.slow

SIZE = (168, 224)
WIDE = "robot_0/head_wide"
EVERYTHING = {"obs_mode": "pixels", "depth": True, "segmentation": True, "camera_info": True}


def unprojected(depth, intrinsics, pose):
    """The point in the room that each pixel shows."""
    rows, columns = np.indices(depth.shape)
    rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(intrinsics).T
    return (depth[..., None] * rays) @ pose[:3, :3].T + pose[:3, 3]


@pytest.mark.parametrize(
    ("look", "size"), [("plain", (336, 448)), ("kitchen", (400, 400)), ("random", (300, 500))]
)
def test_a_known_point_is_projected_onto_its_own_label(look, size):
    options = {"look": look, "image_size": size, "cameras": "head_wide", **EVERYTHING}
    env = mate_envs.parallel_env("BottleRelay", **options)
    env.reset(seed=0)
    seen = env.step(ready(env))[0]["robot_0"]
    assert seen in env.observation_space("robot_0")
    in_camera = np.linalg.inv(seen["camera_pose_head_wide"]) @ (*env.data.body("bottle").xipos, 1)
    x, y, z = seen["intrinsics_head_wide"] @ in_camera[:3]
    is_bottle = seen["segmentation_head_wide"] == env.segmentation_names.index("bottle")
    assert np.flatnonzero(is_bottle[round(y / z)]).mean() == pytest.approx(x / z, abs=0.75)


@pytest.mark.parametrize("size", [SIZE, (64, 64)])
def test_the_unprojected_floor_lies_at_height_zero(env, size):
    renderer = posed(env)
    camera = "robot_0/head"
    _, depth = renderer.rgb_and_depth(camera, size)
    points = unprojected(depth, renderer.intrinsics(camera, size), renderer.camera_pose(camera))
    is_floor = renderer.segmentation(camera, size) == renderer.segmentation_names.index("room")
    is_floor[: size[0] // 4] = False  # the top of the image shows a wall
    assert is_floor.mean() > 0.5
    assert np.abs(points[is_floor, 2]).max() < 0.001


def test_the_matrices_include_the_mount_error_of_a_random_look(env):
    renderer = posed(env, "random", seed=1)
    camera = "robot_0/head"
    _, depth = renderer.rgb_and_depth(camera, SIZE)
    is_floor = (renderer.segmentation(camera, SIZE) == 0) & (depth > 0)

    def floor_error_m(matrices_of):
        pose = matrices_of.camera_pose(camera)
        points = unprojected(depth, matrices_of.intrinsics(camera, SIZE), pose)
        return abs(np.median(points[is_floor, 2]))

    assert floor_error_m(renderer) < 0.003 < 0.01 < floor_error_m(posed(env))


def test_labels_name_the_same_things_in_every_look_and_seed(env):
    props = [prop.name for prop in env.task.props if prop.name != "room"]
    names = ("room", "clutter", *props, "robot_0", "robot_1")
    assert env.segmentation_names == names
    plain = posed(env).segmentation("scene", SIZE)
    for seed, look in enumerate(("ward", "random", "unseen")):
        renderer = posed(env, look, seed)
        assert renderer.segmentation_names == names
        labels = renderer.segmentation("scene", SIZE)
        for name in ("room", "midway_table", "robot_0", "robot_1"):
            is_shown = plain == names.index(name)
            assert np.mean(labels[is_shown] == names.index(name)) > 0.5, (look, name)


def test_a_partner_keeps_its_label_as_a_person_and_has_none_when_hidden(env):
    renderer = posed(env, "random")
    partner = renderer.segmentation_names.index("robot_1")
    for partner_look, is_shown in (("person", True), ("hidden", False)):
        renderer.set_partner_look("robot_0", partner_look)
        assert (partner in renderer.segmentation("scene", SIZE)) == is_shown


def test_clutter_has_its_own_label_and_is_no_part_of_its_table(env):
    renderer = posed(env, LookConfig(clutter=4))
    names = renderer.segmentation_names
    counts = np.bincount(renderer.segmentation("scene", SIZE).ravel())
    assert counts[names.index("clutter")] > 0
    for name in ("pickup_table", "midway_table", "bottle", "robot_0"):
        assert renderer.pixels_of("scene", SIZE, name) == counts[names.index(name)]


@pytest.mark.parametrize("fine", [False, True])
def test_painted_shadows_show_only_in_colour_and_glass_shows_everywhere(env, monkeypatch, fine):
    need(shared_context()[1], "needs OpenGL")

    def with_pane(name):
        def add_pane(editor, look):
            if name:
                world = editor.spec.worldbody
                box(world, (6, 5, 0.01), (0, 0, 0.1), (0, 0, 0, 0.5), name=name, **LOOKS_ONLY)

        monkeypatch.setattr(visual_model, "apply_look", add_pane)
        renderer = posed(env, "kitchen", fine=fine)
        labels = renderer.segmentation(WIDE, (48, 64))
        return *renderer.rgb_and_depth(WIDE, (48, 64)), labels

    rgb, depth, labels = with_pane("")
    shadow_rgb, *shadow_geometry = with_pane(f"{SHADOW_PREFIX}0")
    assert shadow_rgb.mean() < 0.9 * rgb.mean()
    np.testing.assert_equal(shadow_geometry, [depth, labels])

    _, glass_depth, glass_labels = with_pane(f"{CLUTTER_PREFIX}0")
    is_glass = glass_labels == env.segmentation_names.index("clutter")
    assert is_glass.mean() > 0.3
    assert (glass_depth[is_glass] < depth[is_glass]).all()


def test_anti_aliasing_blends_no_labels(env):
    usual = posed(env).segmentation("scene", SIZE)
    fine = posed(env, fine=True).segmentation("scene", SIZE)
    assert set(fine.ravel()) == set(usual.ravel())
    assert np.mean(fine == usual) > 0.99


@pytest.mark.parametrize("look", ["kitchen", "random"])
def test_ray_casting_shows_a_look_in_its_mean_colours(env, look):
    need(shared_context()[1], "needs OpenGL")
    size = (48, 64)
    renderer = posed(env, look, camera_faults=False)
    raycaster = Raycaster(renderer.model, renderer.data)
    for camera in ("scene", WIDE):
        labels = renderer.segmentation(camera, size)
        rgb, depth = renderer.rgb_and_depth(camera, size)
        rays = raycaster.render(RenderRequest(renderer.model.camera(camera).id, *size, True, True))
        assert np.mean(geom_labels(renderer.model)[rays.geoms] == labels) > 0.98
        assert np.mean(np.abs(depth - rays.depth) < 0.01) > 0.97
        assert np.abs(rgb.astype(int) - rays.rgb).mean() < 25


def test_flat_observations_keep_labels_and_matrices_as_they_are():
    envs = gym.make_vec("mate_envs/BottleRelay-v0", 2, image_size=16, num_threads=1, **EVERYTHING)
    seen, _ = envs.reset(seed=0)
    flat_envs = mate_envs.FlatObservations(envs)
    flat, _ = flat_envs.reset(seed=0)
    assert flat in flat_envs.observation_space
    for key in ("segmentation_head", "intrinsics_head", "camera_pose_head"):
        place = flat_envs.observation_slices["robot_1"][key]
        np.testing.assert_array_equal(flat[:, place], seen[key].reshape(2, -1))
