"""The vector environment against a single one."""

import subprocess
import sys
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
print(psutil.Process().memory_info().rss)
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
            *([step["robot_1"] for step in each] for each in (actions, many)),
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
        one, vector = 1 / cost["one"], size.envs / cost["many"]
        yield Row(
            f"{size.envs} environments against one, {label}",
            f"{vector / one:.2f}x",
            f"{vector:.0f} and {one:.0f} steps/s",
        )


def memory(size: Size) -> Iterator[Row]:
    steps = min(_MEMORY_STEPS, size.steps or _MEMORY_STEPS)
    for label, options in (
        ("state", {}),
        ("pixels, `randomize=2`", {"obs_mode": "pixels", "randomize": 2}),
    ):
        options = {"control_hz": 10, **options}
        codes = (
            _MEMORY.format(count=count, options=options, steps=steps)
            for count in (4, 4 + size.envs)
        )
        few, more = (
            int(subprocess.check_output([sys.executable, "-c", code])) / 1e6 for code in codes
        )
        yield Row(
            f"Memory per further environment, {label}",
            f"{(more - few) / size.envs:.1f} MB",
            f"{few:.0f} MB with 4",
        )
