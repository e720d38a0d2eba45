import ctypes.util
import importlib.util
import sys

import mujoco
import numpy as np
import pytest

import mate_envs
from mate_envs.base.cache import cache_folder
from mate_envs.rendering.backend import RenderRequest
from mate_envs.rendering.classic.opengl import shared_context
from mate_envs.rendering.classic.raycaster import Raycaster
from tests.helpers import expert_states, mate, need, python, virtual_display

pytestmark = pytest.mark.slow

HEADLESS = dict.fromkeys(("MUJOCO_GL", "PYOPENGL_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"))
RENDER = """
import os, mate_envs
from mate_envs.rendering.classic.opengl import shared_context
env = mate_envs.parallel_env("BottleRelay", obs_mode="pixels")
image = env.reset(seed=0)[0]["robot_1"]["pixels"]["head"]
assert image.std() > 10
print(shared_context()[0], os.environ.get("MUJOCO_GL"))
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="the choice of back end is Linux's")


@linux
def test_state_only_use_loads_no_opengl_and_no_torch():
    code = """
import re, sys, mate_envs, mate_data
env = mate_data.Record(mate_envs.parallel_env("BottleRelay", max_cycles=5), "store")
env.reset(seed=0)
while env.agents:
    env.step(mate_envs.expert(env).act())
libraries = re.findall(r"lib(?:E?GLX?|OSMesa)\\.so", open("/proc/self/maps").read())
print(libraries, {"OpenGL", "torch"} & set(sys.modules))
"""
    assert python(code, env=HEADLESS).stdout == "[] set()\n"


@linux
@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, "egl None"),
        ({"MUJOCO_GL": "osmesa"}, "osmesa osmesa"),
        ({"MUJOCO_GL": "disable"}, "none disable"),
        ({"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}, "osmesa None"),
    ],
)
def test_a_headless_machine_draws_and_the_users_choice_is_respected(env, expected):
    need(
        ctypes.util.find_library("EGL") and ctypes.util.find_library("OSMesa"),
        "needs EGL and OSMesa",
    )
    result = python(RENDER, env=HEADLESS | env)
    assert (result.returncode, result.stdout.strip()) == (0, expected), result.stderr


@linux
def test_a_back_end_that_cannot_work_is_named():
    assert (
        "MUJOCO_GL=glfw does not work here"
        in python(RENDER, env=HEADLESS | {"MUJOCO_GL": "glfw"}).stderr
    )


def test_images_have_the_asked_cameras_and_size():
    cameras = {"robot_0": ["head_wide", "left_wrist", "right_wrist"]}
    env = mate_envs.parallel_env(
        "BottleRelay", obs_mode="pixels", cameras=cameras, depth=True, render_mode="rgb_array"
    )
    observations, _ = env.reset(seed=0)
    assert [list(each["pixels"]) for each in observations.values()] == [
        cameras["robot_0"],
        ["head"],
    ]
    assert all(observations[agent] in env.observation_space(agent) for agent in env.agents)
    assert observations["robot_1"]["pixels"]["head"].shape == (168, 224, 3)
    assert "environment_state" not in observations["robot_1"]
    assert env.render().shape == (480, 640, 3)


@pytest.mark.parametrize("size", [(96, 128), (64, 64)])
def test_depth_and_colour_agree_with_ray_casting_at_any_shape(env, size):
    need(shared_context()[1], "needs OpenGL")
    env.set_state(expert_states("BottleRelay")[3])
    renderer = env.renderer()
    rgb, depth = renderer.rgb_and_depth("robot_1/head", size)
    shot = RenderRequest(renderer.model.camera("robot_1/head").id, *size, True, True)
    rays = Raycaster(renderer.model, renderer.data).render(shot)
    assert np.mean(np.abs(depth - rays.depth) < 0.005) > 0.97
    assert np.abs(rgb.astype(int) - rays.rgb).mean() < 12


def test_the_head_camera_is_the_stock_d435(env):
    camera = env.data.camera("robot_0/head")
    torso = env.data.body("robot_0/torso_link")
    axes = torso.xmat.reshape(3, 3)
    np.testing.assert_allclose(
        (camera.xpos - torso.xpos) @ axes, (0.0576, 0.0175, 0.4299), atol=1e-5
    )
    np.testing.assert_allclose(
        -camera.xmat[2::3] @ axes, (np.cos(0.8308), 0, -np.sin(0.8308)), atol=1e-5
    )
    assert (
        env.model.cam_fovy[mujoco.mj_name2id(env.model, mujoco.mjtObj.mjOBJ_CAMERA, "robot_0/head")]
        == 42
    )


def test_a_damaged_mesh_cache_is_made_again(own_cache_with_meshes):
    code = "from mate_envs.rendering.robot.meshes import light_meshes as m\n"
    code += "print(sum(len(m()[k][1]) for k in m() if 'near' in k))"
    made = python(code).stdout
    sizes = {path: path.stat().st_size for path in cache_folder().iterdir()}
    for path in sizes:
        path.write_bytes(path.read_bytes()[:1000])
    assert python(code).stdout == made
    assert any(path.stat().st_size == whole for path, whole in sizes.items())
    assert int(made) < 20_000


@linux
def test_windows_open_on_a_display(short_store):
    code = """
import gymnasium as gym, mate_envs
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import render_test
from pettingzoo.utils import parallel_to_aec
render_test(lambda **options: parallel_to_aec(mate_envs.parallel_env("BottleRelay", **options)))
check_env(gym.make("mate_envs/BottleRelay-v0").unwrapped)
"""
    how = {"prefix": virtual_display(), "env": HEADLESS}
    checked = python(code, **how)
    assert checked.returncode == 0, checked.stderr
    viewed = mate("view", "BottleRelay", "--episodes", 1, "-o", "max_cycles=10", **how)
    assert (viewed.returncode, viewed.stdout) == (0, "seed 0: time_limit\n"), viewed.stderr
    assert mate("replay", short_store.folder, "BottleRelay-000001", **how).returncode == 0


@linux
def test_without_a_display_the_window_says_so():
    code = "import mate_envs; mate_envs.parallel_env('BottleRelay', render_mode='human').reset()"
    assert "SetupError: No window can be opened" in python(code, env=HEADLESS).stderr


@linux
@pytest.mark.parametrize("backend", [None, "osmesa"])
def test_pytorchs_compiler_can_be_imported_after_drawing(backend):
    need(ctypes.util.find_library("OSMesa"), "needs OSMesa")
    if not importlib.util.find_spec("triton"):
        pytest.skip("needs Triton, which only some builds of PyTorch bring")
    assert python(f"{RENDER}\nimport triton", env=HEADLESS | {"MUJOCO_GL": backend}).returncode == 0
