"""The experts' success rates, with failure reasons.

python -m benchmarks.experts BottleRelay --option control_hz=10
"""

import functools
import json
from collections import Counter
from typing import Annotated

import typer

import mate_envs
from mate_cli.arguments import Options, named_values
from mate_data.workers import run_jobs
from mate_envs.robot.action import ready_action

#: The experts were tuned on seeds below this.
FIRST_UNTUNED_SEED = 10_000


@functools.cache
def _environment(task: str, options_json: str) -> mate_envs.TeamEnv:
    return mate_envs.parallel_env(task, **json.loads(options_json))


def attempt(task: str, options_json: str, idle: str | None, seed: int) -> tuple[str, float]:
    """The outcome of one episode, and its length in seconds."""
    env = _environment(task, options_json)
    env.reset(seed=seed)
    expert = mate_envs.expert(env)
    while env.agents:
        env.advance(expert.act() | ({idle: ready_action()} if idle else {}))
    return env.info()["failure"] or "success", env.data.time


def main(
    tasks: list[str],
    episodes: int = 100,
    seed: int = FIRST_UNTUNED_SEED,
    option: Options = None,
    idle: Annotated[str | None, typer.Option(help="A robot that only stands.")] = None,
    workers: int = 2,
) -> None:
    options = json.dumps(named_values(option))
    for task in tasks:
        results = list(run_jobs(functools.partial(attempt, task, options, idle), range(seed, seed + episodes), workers))
        seconds = [duration for outcome, duration in results if outcome == "success"]
        failures = Counter(outcome for outcome, _ in results if outcome != "success")
        mean = f"{sum(seconds) / len(seconds):.0f} s" if seconds else "-"
        print(f"{task} {options} idle={idle}: {len(seconds)}/{episodes}, mean {mean}, {dict(failures)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
