"""`renderer="filament"`, on whatever Vulkan the machine has."""

import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import mujoco
import numpy as np
import psutil
import pytest
from scipy import ndimage

import mate_envs
from mate_envs.base.errors import SetupError
from mate_envs.rendering.filament import process
from mate_envs.rendering.looks.look import sample_look
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.queries.geom_names import SHADOW_PREFIX
from mate_envs.rendering.renderer import Renderer
from mate_envs.scene.source import SceneSource
from tests.helpers import mate, need_vulkan, python

pytestmark = pytest.mark.slow

FILAMENT = RenderOptions(renderer="filament", camera_faults=False)
CLASSIC = RenderOptions(camera_faults=False)
SIZE = (48, 64)
#: A ball over a floor, seen from the front. The light comes from above and from the left.
BALL = """
<mujoco>
  <statistic extent="3"/>
  <visual><headlight ambient="{ambient} {ambient} {ambient}" diffuse="0 0 0"/></visual>
  <asset>
    <texture name="noise" type="2d" builtin="flat" mark="random" random="0.5" width="8" height="8"
      rgb1="0.9 0.9 0.9" markrgb="0.1 0.1 0.1"/>
    <texture name="large" type="2d" builtin="flat" width="1024" height="1024" rgb1="1 1 1"/>
    <material name="noise" texture="noise"/>
    <material name="floor" texture="large" rgba="0.6 0.6 0.6 1" roughness="1"/>
    <material name="ball" {material}/>
  </asset>
  <worldbody>
    <light type="directional" dir="0.6 0 -1" diffuse="{diffuse} {diffuse} {diffuse}"/>
    <camera name="front" pos="0 -2 1.5" xyaxes="1 0 0 0 1 2" fovy="40"/>
    <geom type="plane" size="3 3 1" material="{floor}"/>
    <body name="ball" pos="0 0 0.5"><geom {shape} material="ball"/></body>
    {more}
  </worldbody>
</mujoco>
"""


@pytest.fixture(autouse=True)
def vulkan():
    need_vulkan()


def ball_scene(options=FILAMENT, **changes):
    parts = {
        "material": 'rgba="0.8 0.1 0.1 1" roughness="0.8"',
        "shape": 'size="0.3"',
        "floor": "floor",
        "ambient": 0.5,
        "diffuse": 0.5,
        "more": "",
    }
    renderer = Renderer(SceneSource(BALL.format(**parts | changes)), options)
    renderer.pose(np.zeros(0), np.zeros((0, 3)), np.zeros((0, 4)))
    return renderer


def ball_image(options=FILAMENT, size=SIZE, **changes):
    with closing(ball_scene(options, **changes)) as renderer:
        return renderer.rgb("front", size).astype(int)


def ball_pixels(renderer, size=SIZE):
    return renderer.segmentation("front", size) == renderer.segmentation_names.index("ball")


def task_renderer(env, look="plain", seed=0, options=FILAMENT):
    room = sample_look(look_config(look), env.task, seed)
    renderer = Renderer(env.simulation.source, options, room)
    renderer.pose(*env.simulation.pose)
    return renderer


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ('size="0.3"', (96, 128)),
        ('type="box" size="0.4 0.1 0.2" euler="10 20 30" pos="0.3 0 0"', (100, 100)),
        ('type="capsule" size="0.15 0.3" euler="0 60 0" pos="-0.3 0 0.2"', (61, 157)),
        ('type="cylinder" size="0.2 0.3" euler="30 0 0" pos="0.5 0 0"', (157, 61)),
        ('type="ellipsoid" size="0.5 0.2 0.3" euler="0 20 0"', (96, 128)),
    ],
)
def test_a_shape_covers_the_pixels_that_the_classic_renderer_gives_it(shape, size):
    with closing(ball_scene(shape=shape)) as renderer:
        image, depth = renderer.rgb_and_depth("front", size)
    with closing(ball_scene(CLASSIC, shape=shape)) as classic:
        expected = ball_pixels(classic, size)
        assert np.array_equal(depth, classic.rgb_and_depth("front", size)[1])
    is_red = image[..., 0] > 1.5 * image[..., 1]
    assert expected.sum() > 300
    assert is_red[ndimage.binary_erosion(expected)].all()
    assert not is_red[~ndimage.binary_dilation(expected, np.ones((3, 3)))].any()


def test_a_texture_lies_as_in_the_classic_renderer():
    images = [ball_image(options, floor="noise")[..., 1] for options in (FILAMENT, CLASSIC)]
    assert np.corrcoef(images[0].ravel(), images[1].ravel())[0, 1] > 0.85


def test_a_matte_surface_has_about_the_colour_that_the_classic_renderer_gives_it():
    floors = [ball_image(options)[-5:].mean() for options in (FILAMENT, CLASSIC)]
    assert floors[0] == pytest.approx(floors[1], rel=0.12)


def test_roughness_metal_emission_and_opacity_show():
    with closing(ball_scene()) as renderer:
        ball = ndimage.binary_erosion(ball_pixels(renderer))

    def shown(material, **changes):
        return ball_image(material=material, **changes)[ball]

    red = 'rgba="0.8 0.1 0.1 1"'
    matte = shown(f'{red} roughness="1"')
    glossy = shown(f'{red} roughness="0.3"')
    metal = shown(f'{red} roughness="0.3" metallic="1"')
    # Plastic has a white highlight, and metal one of its own colour.
    assert glossy[:, 1].max() > matte[:, 1].max() + 40
    assert np.median(metal[:, 0]) != pytest.approx(np.median(glossy[:, 0]), abs=5)
    assert np.percentile(metal[:, 1], 97) < np.percentile(glossy[:, 1], 97)
    glowing = shown(f'{red} roughness="1" emission="1"', ambient=0, diffuse=0)
    assert np.median(glowing, axis=0) == pytest.approx((200, 15, 15), abs=20)
    clear = shown('rgba="0.8 0.1 0.1 0.3" roughness="1"')
    assert np.median(clear[:, 1]) > np.median(matte[:, 1]) + 50


@pytest.mark.parametrize("fine", [False, True])
def test_a_shadow_falls_away_from_the_light(fine):
    image = ball_image(RenderOptions(fine, "filament"))
    left, right = image[34:38, 16:22].mean(), image[34:38, 42:48].mean()
    assert right < 0.85 * left


def test_painted_shadows_and_hidden_groups_are_left_out():
    box = 'type="box" size="0.2 0.2 0.2" pos="-0.6 0 0.2"'
    without = ball_image()
    assert np.array_equal(ball_image(more=f'<geom name="{SHADOW_PREFIX}box" {box}/>'), without)
    assert np.array_equal(ball_image(more=f'<geom group="3" {box}/>'), without)
    assert not np.array_equal(ball_image(more=f"<geom {box}/>"), without)


def test_the_exposure_makes_up_for_most_of_a_change_of_light():
    dark = ball_image(ambient=0.25, diffuse=0.25)[-5:].mean()
    bright = ball_image(ambient=0.7, diffuse=0.7)[-5:].mean()
    assert 100 < dark < bright < 200


@pytest.mark.parametrize(("look", "seed"), [("plain", 0), ("kitchen", 0), ("random", 1)])
def test_a_room_looks_like_the_classic_one_and_has_the_same_labels(env, look, seed):
    size = (72, 96)
    with (
        closing(task_renderer(env, look, seed)) as filament,
        closing(task_renderer(env, look, seed, CLASSIC)) as classic,
    ):
        image = filament.rgb("scene", size)
        expected = classic.rgb("scene", (288, 384)).reshape(72, 4, 96, 4, 3).mean(axis=(1, 3))
        assert np.corrcoef(image.ravel(), expected.ravel())[0, 1] > 0.7
        assert 60 < image.mean() < 200
        assert (image.min(axis=2) > 250).mean() < 0.02
        labels = filament.segmentation("scene", size)
        assert np.array_equal(labels, classic.segmentation("scene", size))


def test_partner_looks_change_the_partner_and_can_be_undone(env):
    images = []
    with closing(task_renderer(env)) as renderer:
        label = renderer.segmentation_names.index("robot_0")
        partner = renderer.segmentation("scene", SIZE) == label
        for partner_look in ("robot", "person", "hidden", "robot"):
            renderer.set_partner_look("robot_1", partner_look)
            images.append(renderer.rgb("scene", SIZE).astype(int))
    robot, person, hidden, again = images
    assert np.array_equal(robot, again)
    for one, other in ((robot, person), (robot, hidden), (person, hidden)):
        assert np.abs(one - other)[partner].mean() > 10


def test_a_reused_renderer_gives_the_images_of_a_new_one():
    options = {"obs_mode": "pixels", "image_size": 64, "renderer": "filament", "randomize": 2}
    images = []
    for seeds in ([1, 2], [2]):
        with closing(mate_envs.parallel_env("BottleRelay", **options)) as env:
            images += [env.reset(seed=seed)[0]["robot_1"]["pixels"]["head"] for seed in seeds]
    assert not np.array_equal(images[0], images[1])
    assert np.array_equal(images[1], images[2])


def test_several_renderers_work_in_turn_and_from_threads():
    colours = ("1 0 0 1", "0 1 0 1", "0 0 1 1")
    renderers = [ball_scene(material=f'rgba="{colour}"') for colour in colours]
    expected = [renderer.rgb("front", SIZE) for renderer in renderers]
    assert [image[24, 32].argmax() for image in expected] == [0, 1, 2]

    def images_of(renderer):
        return [renderer.rgb("front", SIZE) for _ in range(4)]

    with ThreadPoolExecutor(3) as threads:
        for images, first in zip(threads.map(images_of, renderers), expected, strict=True):
            assert all(np.array_equal(image, first) for image in images)


def filament_pid():
    with process.shared_process() as running:
        return running.pid


def test_renderers_that_are_dropped_cost_no_more_memory_than_their_images(monkeypatch):
    """Some drivers lose memory with each image, so as many images of one renderer are the base."""
    kept = ball_scene()

    def growth(renderer_for_image, images=45):
        before = psutil.Process(pid).memory_info().rss
        for _ in range(images):
            renderer_for_image().rgb("front", (12, 16))
        return psutil.Process(pid).memory_info().rss - before

    process._stop_shared()
    monkeypatch.setattr(process, "_MEMORY_LIMIT_BYTES", float("inf"))  # it must not be replaced
    pid = filament_pid()
    growth(ball_scene, images=30)  # the allocator's pools grow at first
    # Their textures have 250 MB, and the pools come and go by about 40 MB.
    assert growth(ball_scene) < growth(lambda: kept) + 125e6


def test_a_filament_that_has_grown_too_large_is_replaced_unnoticed(monkeypatch):
    if "llvmpipe" not in process.vulkan_device():
        pytest.skip("only software Vulkan is replaced")
    process._stop_shared()
    monkeypatch.setattr(process, "_FEWEST_IMAGES", 3)
    monkeypatch.setattr(process, "_MEMORY_LIMIT_BYTES", 100e6)
    with closing(ball_scene()) as renderer:
        pid = filament_pid()
        images = [renderer.rgb("front", SIZE) for _ in range(4)]
    assert not psutil.pid_exists(pid)
    assert np.array_equal(images[0], images[-1])


def test_after_filament_has_died_one_image_fails_and_the_next_is_the_same_as_before(env):
    with closing(task_renderer(env, "office")) as renderer:
        before = renderer.rgb("scene", (96, 128))
        os.kill(filament_pid(), signal.SIGKILL)
        with pytest.raises(SetupError, match="ended unexpectedly"):
            renderer.rgb("scene", SIZE)
        assert np.array_equal(renderer.rgb("scene", (96, 128)), before)


def test_a_height_field_is_refused():
    spec = mujoco.MjSpec.from_string('<mujoco><worldbody><camera name="a"/></worldbody></mujoco>')
    spec.add_hfield(name="hills", nrow=2, ncol=2, size=(1, 1, 1, 1), userdata=[0, 0, 0, 1])
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_HFIELD, hfieldname="hills")
    with (
        closing(Renderer(SceneSource(spec.to_xml()), FILAMENT)) as renderer,
        pytest.raises(mate_envs.InputError, match="hfield"),
    ):
        renderer.rgb("a", SIZE)


FORK_AND_EXIT = """
import os, sys
import mate_envs
from mate_envs.rendering.filament.process import shared_process

env = mate_envs.parallel_env("BottleRelay", obs_mode="pixels", image_size=32, renderer="filament")
def image():
    return env.reset(seed=0)[0]["robot_1"]["pixels"]["head"].tobytes()
first = image()
child = os.fork()
if child == 0:
    sys.exit(image() != first)
assert os.waitpid(child, 0)[1] == 0
assert image() == first
with shared_process() as running:
    print(running.pid)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_program_may_fork_and_end_without_closing_and_prints_nothing_else():
    result = python(FORK_AND_EXIT, env={"PYTHONWARNINGS": "ignore::DeprecationWarning"})
    assert (result.returncode, result.stderr) == (0, "")
    assert not psutil.pid_exists(int(result.stdout))


def test_without_vulkan_the_doctor_says_what_to_install(tmp_path):
    no_driver = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES"), str(tmp_path / "none.json"))
    result = mate("doctor", "--json", env=no_driver)
    finding = json.loads(result.stdout)["filament"]
    assert finding["status"] == "limited"
    assert "apt-get install libvulkan1 mesa-vulkan-drivers" in finding["detail"]
