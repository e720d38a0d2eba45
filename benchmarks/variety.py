"""How often the experts' actions for one seed succeed, open loop, on other seeds. A low figure means varied starts.

python -m benchmarks.variety BottleRelay
"""

import functools
import json

import typer

import mate_envs
from benchmarks.experts import FIRST_UNTUNED_SEED, environment
from mate_cli.arguments import Options, named_values
from mate_data.jobs.executor import Executor

_EXTRA_STEPS = 100  # the last action is held for 2 s more


def replays(task: str, options_json: str, others: int, seed: int) -> list[bool]:
    """Whether the actions succeed on their own seed, and then on each of the next ones."""
    env = environment(task, options_json)
    env.reset(seed=seed)
    expert, actions = mate_envs.expert(env), []
    while env.agents:
        actions.append(expert.act())
        env.advance(actions[-1])
    successes = [env.info()["is_success"]]
    for other in range(seed + 1, seed + 1 + others):
        env.reset(seed=other)
        for action in actions + actions[-1:] * _EXTRA_STEPS:
            if env.agents:
                env.advance(action)
        successes.append(env.info()["is_success"])
    return successes


def main(
    tasks: list[str], sources: int = 4, others: int = 10, option: Options = None, workers: int = 2
) -> None:
    options = json.dumps(named_values(option))
    for task in tasks:
        seeds = range(FIRST_UNTUNED_SEED, FIRST_UNTUNED_SEED + sources * (others + 1), others + 1)
        results = [
            r
            for r in Executor(workers).map(functools.partial(replays, task, options, others), seeds)
            if r[0]
        ]
        print(
            f"{task} {options}: {sum(sum(r[1:]) for r in results)}/{others * len(results)}",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
