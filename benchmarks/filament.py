"""What `renderer="filament"` costs: a head image, a new renderer, and memory.

Times are CPU times of this process and of Filament's together.
"""

import time
from contextlib import closing
from typing import NamedTuple

import numpy as np
import psutil
import typer

import mate_envs
from mate_envs.observations.config import DEFAULT_IMAGE_WIDTH, image_shape
from mate_envs.rendering.filament.process import vulkan_device
from mate_envs.rendering.looks.look import sample_look
from mate_envs.rendering.looks.option import PLAIN, RANDOM, look_config
from mate_envs.rendering.options import CLASSIC, FILAMENT, RenderOptions
from mate_envs.rendering.renderer import Renderer

CAMERAS = ("robot_0/head", "robot_1/head")
SIZE = image_shape(DEFAULT_IMAGE_WIDTH)
OPTIONS = {
    "classic": RenderOptions(renderer=CLASSIC),
    "filament": RenderOptions(renderer=FILAMENT),
    "filament, fine": RenderOptions(fine=True, renderer=FILAMENT),
}


class Cost(NamedTuple):
    """CPU seconds for a new renderer with its first image, and for each further image."""

    first_s: float
    image_s: float


def _cpu_s() -> float:
    own = psutil.Process()
    times = own.cpu_times()
    ended = times.children_user + times.children_system
    running = sum(sum(child.cpu_times()[:2]) for child in own.children())
    return time.process_time() + ended + running


def _cost(env: mate_envs.TeamEnv, options: RenderOptions, look: str, seed: int) -> Cost:
    env.reset(seed=seed)
    room = sample_look(look_config(look), env.task, seed)
    start = _cpu_s()
    with closing(Renderer(env.simulation.source, options, room)) as renderer:
        renderer.pose(*env.simulation.pose)
        renderer.rgb(CAMERAS[0], SIZE)
        ready = _cpu_s()
        cameras = 2 * CAMERAS
        for camera in cameras:
            renderer.rgb(camera, SIZE)
        return Cost(ready - start, (_cpu_s() - ready) / len(cameras))


def main(seeds: int = 5) -> None:
    """Print the median costs over this many `seeds`."""
    env = mate_envs.parallel_env("BottleRelay")
    print(f"Vulkan on {vulkan_device()}")
    for name, options in OPTIONS.items():
        for look in (PLAIN, RANDOM):
            costs = [_cost(env, options, look, seed) for seed in range(seeds)]
            first_s, image_s = np.median(costs, axis=0)
            print(f"{name}, {look}: image {1e3 * image_s:.0f} ms, new renderer {first_s:.2f} s")
    memory = sum(child.memory_info().rss for child in psutil.Process().children())
    print(f"Filament's process: {memory / 1e6:.0f} MB")


if __name__ == "__main__":
    typer.run(main)
