"""The experts' success rates and failures, and whether their cameras show what they decide on.

    python -m benchmarks.experts BottleRelay TeamCarry --option randomize=2

A decision is the end of a wait, or the choice of a target to walk to. Its cue is the thing that the
expert looks at. With --cues, the cue's pixels are counted in a segmentation image of the default
size, in the best of the role's default cameras.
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
from mate_envs.base.clock import TICK_HZ
from mate_envs.observations.config import DEFAULT_IMAGE_WIDTH, image_shape
from mate_envs.tasks.registry import find_task

#: The experts were tuned on seeds below this.
FIRST_UNTUNED_SEED = 10_000
VISIBLE_PIXELS = 20


class Cue(NamedTuple):
    """A frame that a robot decided on, and how many pixels showed it."""

    agent: str
    frame: str
    pixels: int


class Attempt(NamedTuple):
    """One episode. Its outcome is "success" or the failure."""

    outcome: str
    seconds: float
    cues: list[Cue]


def _cue(env: mate_envs.TeamEnv, agent: str, frame: str) -> Cue:
    renderer = env.renderer()
    size = image_shape(DEFAULT_IMAGE_WIDTH)
    cameras = env.task.role(agent).cameras
    pixels = max(renderer.pixels_of(f"{agent}/{camera}", size, frame) for camera in cameras)
    return Cue(agent, frame, pixels)


def attempt(
    task: str,
    options_json: str,
    seed: int,
    style: dict[str, float] | None = None,
    idle: str | None = None,
    cues: bool = False,
) -> Attempt:
    """Let the experts play one seed. The robot `idle` only stands."""
    env = environment(task, options_json)
    env.reset(seed=seed)
    expert = mate_envs.expert(env, **(style or {}))
    seen = []
    while env.agents:
        actions = expert.act()
        if cues:
            for agent, driver in expert.drivers.items():
                seen += [_cue(env, agent, frame) for frame in driver.decided_on]
        if idle:
            actions[idle] = env.layout.ready()
        env.advance(actions)
    return Attempt(env.info()["failure"] or "success", env.data.time, seen)


def vector_attempts(
    task: str, options_json: str, seeds: range, style: dict[str, float]
) -> list[Attempt]:
    """The same attempts, all at once in the vector environment."""
    envs = gym.make_vec(find_task(task).id, len(seeds), agent="all", **json.loads(options_json))
    envs.reset(seed=seeds.start)
    expert = mate_envs.expert(envs, **style)
    first_attempts = {}
    while len(first_attempts) < len(seeds):
        _, _, terminated, truncated, infos = envs.step(expert.act())
        for env in np.flatnonzero(terminated | truncated):
            outcome = infos["failure"][env] or "success"
            seconds = envs.sub_envs[env].simulation.tick / TICK_HZ
            first_attempts.setdefault(env, Attempt(outcome, seconds, []))
    return list(first_attempts.values())


def outcome_summary(attempts: list[Attempt]) -> str:
    success_s = [each.seconds for each in attempts if each.outcome == "success"]
    failures = Counter(each.outcome for each in attempts if each.outcome != "success")
    mean = f"{np.mean(success_s):.0f} s" if success_s else "-"
    return f"{len(success_s)}/{len(attempts)} succeed, mean {mean}, {dict(failures)}"


def cue_summary(attempts: list[Attempt]) -> str:
    all_visible = sum(all(cue.pixels >= VISIBLE_PIXELS for cue in each.cues) for each in attempts)
    cues = [cue for each in attempts for cue in each.cues]
    smallest = min(cues, key=lambda cue: cue.pixels, default=None)
    return f"all cues visible on {all_visible}/{len(attempts)}; fewest pixels {smallest}"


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
    expert_options = named_values(style)
    seeds = range(seed, seed + episodes)
    for task in tasks:
        if vector:
            attempts = vector_attempts(task, options, seeds, expert_options)
        else:
            play = functools.partial(
                attempt, task, options, style=expert_options, idle=idle, cues=cues
            )
            attempts = list(Executor(workers).map(play, seeds))
        print(f"{task} {options}: {outcome_summary(attempts)}", flush=True)
        if cues:
            print(f"  {cue_summary(attempts)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
