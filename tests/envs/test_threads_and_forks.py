import ctypes.util
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from mate_data import EpisodeStore
from mate_data.playback.rebuild import environment, renderer_cache
from mate_data.recording.collect import Setting, collect
from tests.helpers import need, python, virtual_display

HEADLESS = dict.fromkeys(("MUJOCO_GL", "PYOPENGL_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"))
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the back ends are Linux's"),
]

THREADS = """
from concurrent.futures import ThreadPoolExecutor
import gymnasium as gym, numpy as np, mate_envs

def make(seed):
    options = dict(obs_mode="pixels", image_size=32 + 8 * seed, randomize=1, control_hz=10)
    env = gym.make("mate_envs/BottleRelay-v0", **options)
    env.reset(seed=seed)
    return env

def step(env):
    return env.step(np.eye(21)[2] * 0.8)[0]["pixels"]["head"]

with ThreadPoolExecutor(3) as makers:  # these race for the first image, and then end
    envs = list(makers.map(make, range(3)))
with ThreadPoolExecutor(3) as pool:
    pooled = [list(pool.map(step, envs)) for _ in range(5)]
    pooled.append([step(env) for env in envs])
    list(pool.map(lambda env: env.close(), envs))
for seed in range(3):
    alone = make(seed)
    for images in pooled:
        assert images[seed].std() > 5
        np.testing.assert_array_equal(images[seed], step(alone))
"""


@pytest.mark.parametrize("backend", ["egl", "osmesa", "glfw"])
def test_environments_that_move_between_threads_give_the_images_of_one_thread(backend):
    need(
        ctypes.util.find_library("EGL") and ctypes.util.find_library("OSMesa"),
        "needs EGL and OSMesa",
    )
    display = virtual_display() if backend == "glfw" else ()
    result = python(THREADS, env=HEADLESS | {"MUJOCO_GL": backend}, prefix=display)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "cached",
    [renderer_cache, lambda: environment("BottleRelay", "{}")],
    ids=["renderer_cache", "environment"],
)
def test_what_jobs_reuse_is_not_shared_between_threads(cached):
    with ThreadPoolExecutor(1) as pool:
        assert cached() is cached() is not pool.submit(cached).result()


def test_two_threads_collect_what_one_does():
    def collected(name):
        store = EpisodeStore(name)
        list(collect(Setting("BottleRelay", {"max_cycles": 60}), store, 2))
        return [episode.qpos for episode in store]

    alone = collected("alone")
    with ThreadPoolExecutor(2) as pool:
        for episodes in pool.map(collected, ["first", "second"]):
            np.testing.assert_array_equal(episodes, alone)


FORK = """
import multiprocessing, signal, mujoco, mate_envs
from mate_envs.rendering.kinds import rendering

env = mate_envs.parallel_env("BottleRelay", obs_mode="pixels", image_size=32)
{parent}

def child():
    signal.alarm(120)
    try:
        print("image" if env.reset(seed=0)[0]["robot_1"]["pixels"]["head"].std() > 5 else "blank")
    except mate_envs.MateError as error:
        print(error)

multiprocessing.get_context("fork").Process(target=child).start()
"""
OWN_RENDERER = (
    "renderer = mujoco.Renderer(env.model); renderer.update_scene(env.data); renderer.render()"
)


@pytest.mark.parametrize(
    ("backend", "parent", "expected"),
    [
        ("egl", "", "image"),
        ("egl", "env.reset()", "Start workers with 'spawn'"),
        ("egl", "rendering(fine=False)", "Start workers with 'spawn'"),
        ("egl", OWN_RENDERER, "Start workers with 'spawn'"),
        ("osmesa", OWN_RENDERER, "Start workers with 'spawn'"),
        ("disable", "env.reset()", "image"),
    ],
    ids=[
        "unused",
        "rendered",
        "asked",
        "other EGL renderer",
        "other OSMesa renderer",
        "ray casting",
    ],
)
def test_a_forked_child_renders_or_says_why_it_cannot(backend, parent, expected):
    need(
        ctypes.util.find_library("EGL") and ctypes.util.find_library("OSMesa"),
        "needs EGL and OSMesa",
    )
    result = python(
        FORK.format(parent=parent), env=HEADLESS | {"MUJOCO_GL": backend, "LP_NUM_THREADS": "2"}
    )
    assert expected in result.stdout, result.stderr


def test_a_vector_environment_from_before_a_fork_says_so():
    code = """
import multiprocessing, signal, gymnasium as gym, mate_envs
envs = gym.make_vec("mate_envs/BottleRelay-v0", 2, num_threads=2)
envs.reset(seed=0)

def child():
    signal.alarm(120)
    envs.step(envs.action_space.sample())

multiprocessing.get_context("fork").Process(target=child).start()
"""
    assert "Make it in the worker" in python(code).stderr


def test_the_cache_may_have_an_unusual_name_and_start_with_a_tilde(mesh_files, tmp_path):
    name = "my [cäche] *%s 'a' & 缓存#?"
    Path(name).mkdir()
    copies = [Path(shutil.copy(file, name)) for file in mesh_files]
    code = """
import mate_envs
from tests.helpers import changed_walker
env = mate_envs.parallel_env("BottleRelay", obs_mode="pixels", walker=changed_walker("walker.npz"))
assert env.reset(seed=0)[0]["robot_1"]["pixels"]["head"].std() > 5
"""
    root = str(Path(__file__).parents[2])
    result = python(
        code, env={"HOME": str(tmp_path), "MATE_CACHE": f"~/{name}", "PYTHONPATH": root}
    )
    assert result.returncode == 0, result.stderr
    assert set(Path(name).iterdir()) == {*copies, Path(name, "walkers")}
    assert not Path("~").exists()
