"""The vector environment against a single one."""

import subprocess
import sys
import time
from collections.abc import Iterator

import gymnasium as gym
import numpy as np

from benchmarks.speed.timing import Row, Size, expert_actions, in_turns, replayer

TASK = "mate_envs/BottleRelay-v0"
TURNS = 30
_MEMORY_STEPS = 40
_MEMORY = """
import gymnasium, psutil, mate_envs
envs = gymnasium.make_vec("mate_envs/BottleRelay-v0", {count}, **{options})
envs.reset(seed=0)
expert = mate_envs.expert(envs)
for _ in range({steps}):
    envs.step(expert.act())
caller = psutil.Process()
print(sum(each.memory_info().rss for each in [caller, *caller.children()]))
"""


def speed(size: Size) -> Iterator[Row]:
    """Both play the same whole episode, every environment of the vector on its own."""
    actions = expert_actions("BottleRelay", size.steps)
    many = [
        {agent: np.tile(action, (size.envs, 1)) for agent, action in step.items()}
        for step in actions
    ]
    loads = {
        "all robots by the caller": ("all", actions, many),
        "with an expert partner": (
            "robot_1",
            [step["robot_1"] for step in actions],
            [step["robot_1"] for step in many],
        ),
    }
    for label, (agent, single, batched) in loads.items():
        contenders = {
            "one": replayer(gym.make(TASK, agent=agent).unwrapped, single, TURNS),
            "many": replayer(
                gym.make_vec(TASK, size.envs, agent=agent), batched, TURNS, seed=[0] * size.envs
            ),
        }
        cost = in_turns(contenders, TURNS)
        one = 1 / cost["one"]
        vector = size.envs / cost["many"]
        yield Row(
            f"{size.envs} environments against one, {label}",
            f"{vector / one:.2f}x",
            f"{vector:.0f} and {one:.0f} steps/s",
        )


def make(size: Size) -> Iterator[Row]:
    """A vector that is 4 times as large should take at most 4 times as long to make."""
    gym.make_vec(TASK, 1).close()  # imports and compiled code are loaded once
    small = 8 * size.envs
    large = 4 * small
    seconds = {}
    for count in (small, large):
        start = time.perf_counter()
        envs = gym.make_vec(TASK, count, num_workers=0)
        seconds[count] = time.perf_counter() - start
        envs.close()
    yield Row(
        f"`make_vec` with expert partners, {large} environments against {small}",
        f"{seconds[large] / seconds[small]:.1f}x",
        f"{seconds[large]:.1f} and {seconds[small]:.1f} s",
    )


def memory(size: Size) -> Iterator[Row]:
    steps = min(_MEMORY_STEPS, size.steps or _MEMORY_STEPS)
    for label, options in (
        ("state", {}),
        ("state, `randomize=2`", {"randomize": 2}),
        ("pixels, `randomize=2`", {"obs_mode": "pixels", "randomize": 2}),
        ('pixels, `look="random"`', {"obs_mode": "pixels", "look": "random"}),
    ):
        options = {"control_hz": 10, "max_cycles": 9, **options}  # so that resets count
        options["num_workers"] = size.memory_workers
        few = _megabytes(4, options, steps)
        more = _megabytes(4 + size.envs, options, steps)
        yield Row(
            f"Memory per further environment, {label}",
            f"{(more - few) / size.envs:.1f} MB",
            f"{few:.0f} MB with 4",
        )


def _megabytes(count: int, options: dict, steps: int) -> float:
    code = _MEMORY.format(count=count, options=options, steps=steps)
    return int(subprocess.check_output([sys.executable, "-c", code])) / 1e6
