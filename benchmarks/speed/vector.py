"""The vector environment against a single one."""

import subprocess
import sys
from collections.abc import Iterator

import gymnasium as gym
import numpy as np

from benchmarks.speed.timing import Row, expert_actions, in_turns, replayer

TASK, ENVS, TURNS = "mate_envs/BottleRelay-v0", 32, 30
_MEMORY = """
import gymnasium, psutil, mate_envs
envs = gymnasium.make_vec("mate_envs/BottleRelay-v0", {count}, **{options})
envs.reset(seed=0)
expert = mate_envs.expert(envs)
for _ in range(40):
    envs.step(expert.act())
print(psutil.Process().memory_info().rss)
"""


def speed() -> Iterator[Row]:
    """Both play the same whole episode, every environment of the vector on its own."""
    actions = expert_actions("BottleRelay")
    many = [{agent: np.tile(action, (ENVS, 1)) for agent, action in step.items()} for step in actions]
    loads = {
        "all robots by the caller": ("all", actions, many),
        "with an expert partner": ("robot_1", *([step["robot_1"] for step in each] for each in (actions, many))),
    }
    for label, (agent, single, batched) in loads.items():
        contenders = {
            "one": replayer(gym.make(TASK, agent=agent).unwrapped, single, TURNS),
            "many": replayer(gym.make_vec(TASK, ENVS, agent=agent), batched, TURNS, seed=[0] * ENVS),
        }
        cost = in_turns(contenders, TURNS)
        one, vector = 1 / cost["one"], ENVS / cost["many"]
        yield Row(
            f"{ENVS} environments against one, {label}", f"{vector / one:.2f}x", f"{vector:.0f} and {one:.0f} steps/s"
        )


def memory() -> Iterator[Row]:
    for label, options in (("state", {}), ("pixels, `randomize=2`", {"obs_mode": "pixels", "randomize": 2})):
        codes = (_MEMORY.format(count=count, options={"control_hz": 10, **options}) for count in (4, 4 + ENVS))
        few, more = (int(subprocess.check_output([sys.executable, "-c", code])) / 1e6 for code in codes)
        yield Row(f"Memory per further environment, {label}", f"{(more - few) / ENVS:.1f} MB", f"{few:.0f} MB with 4")
