"""What `look="random"` costs: an image, a reset, and memory over many resets.

Times are CPU times, so that the threads of a software renderer all count.
"""

import multiprocessing
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

import gymnasium as gym
import numpy as np
import psutil

import mate_envs
from benchmarks.speed.timing import Row, Size, expert_actions
from mate_envs.observations.config import DEFAULT_IMAGE_WIDTH, image_shape
from mate_envs.rendering.classic.opengl import shared_context
from mate_envs.rendering.looks.look import sample_look
from mate_envs.rendering.looks.option import RANDOM, look_config
from mate_envs.rendering.renderer import Renderer
from mate_envs.sim.simulation import ScenePose

TASK = "mate_envs/BottleRelay-v0"
CAMERAS = ("robot_0/head", "robot_1/head")
SIZE = image_shape(DEFAULT_IMAGE_WIDTH)
_POSES_PER_LOOK = 12


def look_costs(size: Size) -> Iterator[Row]:
    yield _head_image(size)
    # In a new process, since memory that other measurements have freed would hide a leak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield from pool.submit(_resets, size.resets).result()


def _episode_poses(env: mate_envs.TeamEnv, steps: int | None) -> list[ScenePose]:
    env.reset(seed=0)
    poses = []
    for action in expert_actions(TASK, steps):
        env.advance(action)
        poses.append(ScenePose(*(part.copy() for part in env.simulation.pose)))
    return poses


def _seconds_per_image(renderer: Renderer, poses: Sequence[ScenePose]) -> float:
    renderer.pose(*poses[0])
    renderer.rgb(CAMERAS[0], SIZE)  # a look's first image counts as part of the reset
    start = time.process_time()
    for pose in poses:
        for camera in CAMERAS:
            renderer.pose(*pose)
            renderer.rgb(camera, SIZE)
    return (time.process_time() - start) / (len(poses) * len(CAMERAS))


def _head_image(size: Size) -> Row:
    """Each look takes turns with the plain room, at poses from all parts of one episode."""
    env = mate_envs.parallel_env(TASK)
    poses = _episode_poses(env, size.steps)
    stride = max(1, len(poses) // (size.images or _POSES_PER_LOOK))
    plain_s = []
    random_s = []
    for seed in range(size.looks):
        chosen = poses[seed * stride // size.looks :: stride]
        look = sample_look(look_config(RANDOM), env.task, seed)
        with closing(Renderer(env.simulation.source, look=look)) as renderer:
            random_s.append(_seconds_per_image(renderer, chosen))
        plain_s.append(_seconds_per_image(env.renderer(), chosen))
    backend, _ = shared_context()
    return Row(
        f'Head image with `look="random"` against plain, {size.looks} looks',
        f"{np.mean(random_s) / np.mean(plain_s):.1f}x",
        f"{1e3 * np.mean(random_s):.1f} and {1e3 * np.mean(plain_s):.1f} ms, "
        f"the slowest look {1e3 * max(random_s):.1f} ms, {backend}",
    )


def _resets(count: int) -> list[Row]:
    env = gym.make(TASK, obs_mode="pixels", look=RANDOM)
    env.reset(seed=count)  # loads the code, and makes what all looks share
    process = psutil.Process()
    seconds = []
    megabytes = []
    for seed in range(count):
        start = time.process_time()
        env.reset(seed=seed)
        seconds.append(time.process_time() - start)
        megabytes.append(process.memory_info().rss / 1e6)
    env.close()
    duration = Row(
        "`reset` with a new look, and its first image",
        f"{np.mean(seconds):.3f} s",
        f"mean of {count}, the slowest {max(seconds):.3f} s",
    )
    quarters = [np.median(part) for part in np.array_split(megabytes, 4)]
    memory = Row(
        f"Memory over {count} such resets, the last quarter against the second",
        f"{quarters[-1] - quarters[1]:+.0f} MB",
        f"{', '.join(f'{quarter:.0f}' for quarter in quarters)} MB in the four quarters",
    )
    return [duration, memory]
