"""What a random look does to the robots' cameras."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from mate_envs.rendering.backend import FAR_M
from mate_envs.rendering.looks.camera.colour import ColourFaults
from mate_envs.rendering.looks.camera.depth import DepthFaults
from mate_envs.rendering.looks.camera.faults import sample_camera_faults
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import look_config
from mate_envs.robot import g1
from mate_envs.tasks.registry import find_task
from tests.looks.helpers import posed

SIZE = (168, 224)
HEAD = "robot_0/head"
TASK = find_task("BottleRelay").task({})
NO_COLOUR_FAULTS = ColourFaults(0, (1, 1, 1), 1, 0, 0, 0, 0, None)
NO_DEPTH_FAULTS = DepthFaults(0, 0.1, 10, 1e-9, 1e-9, 1e-9)
GREY = np.full((*SIZE, 3), 100, np.uint8)
OPAQUE = np.zeros(SIZE, bool)


def look_of(seed):
    return Look(look_config("random"), TASK, seed)


def with_colour_faults(rgb, **faults):
    return replace(NO_COLOUR_FAULTS, **faults).apply(rgb, np.random.default_rng(0))


def with_depth_faults(depth, is_see_through=OPAQUE, **faults):
    camera = replace(NO_DEPTH_FAULTS, **faults)
    return camera.apply(depth.astype(np.float32), is_see_through, 200, np.random.default_rng(0))


def test_a_camera_without_faults_changes_nothing():
    rgb = np.random.default_rng(0).integers(0, 256, (*SIZE, 3), np.uint8)
    np.testing.assert_array_equal(with_colour_faults(rgb), rgb)


def test_each_fault_of_colour_has_its_stated_size():
    assert with_colour_faults(GREY, exposure_stops=1).mean() == round(100 * 2 ** (1 / 2.2))
    assert with_colour_faults(GREY, auto_exposure=1).mean() == 120
    assert with_colour_faults(GREY, channel_gains=(1.1, 1, 0.9))[0, 0].tolist() == [110, 100, 90]
    shaded = with_colour_faults(GREY, vignetting=0.2)
    assert (shaded[0, 0, 0], shaded[84, 112, 0]) == (80, 100)
    assert with_colour_faults(GREY, noise_levels=3).std() == pytest.approx(3, rel=0.03)


@pytest.mark.parametrize("scale", [1, 4])
def test_blur_covers_the_same_share_of_the_view_at_any_size(scale):
    edge = np.zeros((168 * scale, 224 * scale, 3), np.uint8)
    edge[:, 112 * scale :] = 200
    row = with_colour_faults(edge, blur_radius_px=0.5)[0, :, 0]
    assert ((row > 0) & (row < 200)).sum() == max(2, scale)


def test_a_lower_jpeg_quality_loses_more():
    rgb = np.random.default_rng(0).integers(0, 256, (*SIZE, 1), np.uint8).repeat(3, axis=2)
    low, high = (with_colour_faults(rgb, jpeg_quality=quality) for quality in (50, 95))
    assert np.abs(low - rgb.astype(int)).mean() > 2 * np.abs(high - rgb.astype(int)).mean() > 0


@pytest.mark.parametrize("distance_m", [1, 3])
def test_depth_noise_grows_with_the_square_of_the_distance(distance_m):
    measured = with_depth_faults(np.full(SIZE, distance_m), noise_at_1_m=0.004)
    assert measured.std() == pytest.approx(0.004 * distance_m**2, rel=0.05)


def test_a_near_thing_casts_a_stereo_shadow_to_its_left():
    depth = np.full(SIZE, 2.0)
    depth[:, 100:140] = 0.5
    holes = np.flatnonzero(with_depth_faults(depth)[0] == 0)
    # The disparities are 200 px * 0.05 m / depth, which is 20 and 5 px.
    assert holes.tolist() == list(range(86, 100))


def test_depth_has_holes_out_of_range_at_edges_in_patches_and_on_glass():
    for distance_m in (0.05, 11):
        assert not with_depth_faults(np.full(SIZE, distance_m)).any()
    step = np.ones(SIZE)
    step[100:] = 2
    rows, _ = np.nonzero(with_depth_faults(step, edge_holes=0.5) == 0)
    assert set(rows) == {99, 100}
    flat = np.ones(SIZE)
    assert 0.05 < np.mean(with_depth_faults(flat, patch_holes=0.1) == 0) < 0.15
    on_glass = with_depth_faults(flat, ~OPAQUE, see_through_holes=0.7)
    assert 0.6 < np.mean(on_glass == 0) < 0.8


@given(st.integers(0, 2**64 - 1), st.integers(6, 300), st.integers(8, 300))
def test_any_camera_keeps_the_shape_type_and_range_of_any_image(seed, height, width):
    faults = sample_camera_faults(look_of(seed), HEAD)
    rng = np.random.default_rng(seed)
    rgb = faults.colour.apply(rng.integers(0, 256, (height, width, 3), np.uint8), rng)
    assert (rgb.shape, rgb.dtype, rgb.flags.writeable) == ((height, width, 3), np.uint8, True)
    true_depth = rng.uniform(0.02, FAR_M, (height, width)).astype(np.float32)
    depth = faults.depth.apply(true_depth, true_depth > 5, width, rng)
    assert (depth.shape, depth.dtype) == ((height, width), np.float32)
    assert 0 <= depth.min() <= depth.max() <= FAR_M


def test_only_the_robots_cameras_of_a_random_look_have_faults(env):
    faulty = posed(env, "random", seed=1)
    perfect = posed(env, "random", seed=1, camera_faults=False)
    np.testing.assert_equal(
        faulty.rgb_and_depth("scene", SIZE), perfect.rgb_and_depth("scene", SIZE)
    )
    assert (faulty.rgb(HEAD, SIZE) != perfect.rgb(HEAD, SIZE)).mean() > 0.5
    assert (faulty.rgb_and_depth(HEAD, SIZE)[1] == 0).any()
    for clean in (perfect, posed(env, "kitchen", seed=1)):
        assert clean.rgb_and_depth(HEAD, SIZE)[1].all()
        np.testing.assert_array_equal(clean.model.cam_pos, env.model.cam_pos)


def test_noise_is_new_in_each_state_and_repeats_in_the_same_one(env):
    renderer = posed(env, "random", seed=2)
    rgb, depth = renderer.rgb_and_depth(HEAD, SIZE)
    qpos, *mocap = env.simulation.pose
    moved = qpos.copy()
    moved[-1] += 0.01  # a finger of the other robot, out of view
    renderer.pose(moved, *mocap)
    other_rgb, other_depth = renderer.rgb_and_depth(HEAD, SIZE)
    assert (other_rgb != rgb).mean() > 0.1
    assert (other_depth != depth).mean() > 0.5
    renderer.pose(qpos, *mocap)
    np.testing.assert_array_equal(renderer.rgb(HEAD, SIZE), rgb)


def test_mount_errors_fill_their_ranges_and_never_show_the_robots_own_shell(env):
    renderer = posed(env)
    model = renderer.model
    nominal = {name: getattr(model, name).copy() for name in ("cam_pos", "cam_quat", "cam_fovy")}
    cameras = [f"robot_0/{name}" for name in g1.CAMERAS]
    poses = {camera: renderer.camera_pose(camera) for camera in cameras}
    shifts_m = []
    turns_deg = []
    for seed in range(20):
        for name, values in nominal.items():
            getattr(model, name)[:] = values
        for camera in cameras:
            sample_camera_faults(look_of(seed), camera).mount.apply(model, model.camera(camera).id)
            renderer.pose(*env.simulation.pose)
            assert renderer.rgb_and_depth(camera, (24, 32))[1].min() > 0.04, (seed, camera)
            error = np.linalg.inv(poses[camera]) @ renderer.camera_pose(camera)
            shifts_m.append(np.linalg.norm(error[:3, 3]))
            turns_deg.append(np.degrees(np.abs([error[2, 1], error[0, 2], error[1, 0]])))
    assert 0.005 < max(shifts_m) < 0.005 * np.sqrt(3)
    np.testing.assert_allclose(np.max(turns_deg, axis=0), (3, 1.5, 1.5), rtol=0.1)


def test_blur_agrees_with_pillows_box_blur():
    rgb = np.random.default_rng(0).integers(0, 256, (336, 896, 3), np.uint8)
    expected = Image.fromarray(rgb).filter(ImageFilter.BoxBlur((1.6, 0.8)))
    np.testing.assert_allclose(with_colour_faults(rgb, blur_radius_px=0.4) / 1, expected, atol=1)
