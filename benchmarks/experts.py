"""The experts' success rates with failure reasons, and whether each role's cameras show what its expert decides on.

A decision is the end of a wait for a cue, or the choice of a target to walk up to. With --cues, what it rests on
is counted in a segmentation image of the default size, in the best of the role's default cameras.

    python -m benchmarks.experts BottleRelay TeamCarry --option randomize=2
"""

import functools
import json
from collections import Counter
from typing import Annotated, NamedTuple

import gymnasium as gym
import numpy as np
import typer

import mate_envs
from mate_cli.arguments import Options, named_values
from mate_data.jobs.executor import Executor
from mate_data.playback.rebuild import environment
from mate_envs.observations.config import DEFAULT_IMAGE_WIDTH, image_shape
from mate_envs.robot.action import ready_action
from mate_envs.tasks.registry import find_task

#: The experts were tuned on seeds below this.
FIRST_UNTUNED_SEED = 10_000
VISIBLE_PIXELS = 20


class Attempt(NamedTuple):
    outcome: str
    seconds: float
    #: Robot, frame and pixels of each decision.
    cues: list[tuple[str, str, int]]


def _pixels(env: mate_envs.TeamEnv, agent: str, frame: str) -> int:
    renderer, size = env.renderer(), image_shape(DEFAULT_IMAGE_WIDTH)
    return max(
        renderer.pixels_of(f"{agent}/{camera}", size, frame)
        for camera in env.task.role(agent).cameras
    )


def attempt(
    task: str,
    options_json: str,
    seed: int,
    style: dict | None = None,
    idle: str | None = None,
    cues: bool = False,
) -> Attempt:
    env = environment(task, options_json)
    env.reset(seed=seed)
    expert, seen = mate_envs.expert(env, **(style or {})), []
    while env.agents:
        actions = expert.act()
        for agent, driver in expert.drivers.items() if cues else ():
            seen += [(agent, frame, _pixels(env, agent, frame)) for frame in driver.decided_on]
        env.advance(actions | ({idle: ready_action()} if idle else {}))
    return Attempt(env.info()["failure"] or "success", env.data.time, seen)


def attempts_at_once(task: str, options_json: str, seeds: range, style: dict) -> list[Attempt]:
    """The same attempts in the vector environment."""
    envs = gym.make_vec(find_task(task).id, len(seeds), agent="all", **json.loads(options_json))
    envs.reset(seed=seeds.start)
    expert, results = mate_envs.expert(envs, **style), {}
    while len(results) < len(seeds):
        _, _, terminated, truncated, infos = envs.step(expert.act())
        for row in np.flatnonzero(terminated | truncated):
            results.setdefault(
                row,
                Attempt(
                    infos["failure"][row] or "success", envs.sub_envs[row].simulation.tick / 50, []
                ),
            )
    return list(results.values())


def main(
    tasks: list[str],
    episodes: int = 100,
    seed: int = FIRST_UNTUNED_SEED,
    option: Options = None,
    style: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="An option of the experts.")
    ] = None,
    idle: Annotated[str | None, typer.Option(help="A robot that only stands.")] = None,
    cues: bool = False,
    vector: Annotated[
        bool, typer.Option(help="Use the vector environment, without --idle and --cues.")
    ] = False,
    workers: int = 2,
) -> None:
    options = json.dumps(named_values(option))
    for task in tasks:
        work = functools.partial(
            attempt, task, options, style=named_values(style), idle=idle, cues=cues
        )
        seeds = range(seed, seed + episodes)
        results = (
            attempts_at_once(task, options, seeds, named_values(style))
            if vector
            else list(Executor(workers).map(work, seeds))
        )
        seconds = [result.seconds for result in results if result.outcome == "success"]
        failures = Counter(result.outcome for result in results if result.outcome != "success")
        mean = f"{sum(seconds) / len(seconds):.0f} s" if seconds else "-"
        print(
            f"{task} {options}: {len(seconds)}/{episodes} succeed, mean {mean}, {dict(failures)}",
            flush=True,
        )
        if cues:
            hidden = [
                {cue[:2] for cue in result.cues if cue[2] < VISIBLE_PIXELS} for result in results
            ]
            fewest = min(
                (cue for result in results for cue in result.cues),
                key=lambda cue: cue[2],
                default=None,
            )
            print(
                f"  all cues visible on {sum(not each for each in hidden)}/{episodes}; fewest pixels {fewest}",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
