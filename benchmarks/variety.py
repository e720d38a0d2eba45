"""How often the experts' actions for one seed succeed, open loop, on other seeds.

    python -m benchmarks.variety BottleRelay

A low figure means that the starts vary.
"""

import functools
import json

import typer

import mate_envs
from benchmarks.experts import FIRST_UNTUNED_SEED
from mate_cli.arguments import Options, named_values
from mate_data.jobs.executor import Executor
from mate_data.playback.rebuild import environment

_EXTRA_STEPS = 100  # the last action is held for 2 s more


def replays(task: str, options_json: str, others: int, seed: int) -> list[bool]:
    """Whether the actions for `seed` succeed on each of the next seeds.

    The list is empty if they fail on their own seed.
    """
    env = environment(task, options_json)
    env.reset(seed=seed)
    expert = mate_envs.expert(env)
    actions = []
    while env.agents:
        actions.append(expert.act())
        env.advance(actions[-1])
    if not env.info()["is_success"]:
        return []

    actions += [actions[-1]] * _EXTRA_STEPS
    successes = []
    for other_seed in range(seed + 1, seed + 1 + others):
        env.reset(seed=other_seed)
        for action in actions:
            if not env.agents:
                break
            env.advance(action)
        successes.append(env.info()["is_success"])
    return successes


def main(
    tasks: list[str], sources: int = 4, others: int = 10, option: Options = None, workers: int = 2
) -> None:
    options = json.dumps(named_values(option))
    source_seeds = [FIRST_UNTUNED_SEED + source * (others + 1) for source in range(sources)]
    for task in tasks:
        replay_source = functools.partial(replays, task, options, others)
        successes = []
        for results in Executor(workers).map(replay_source, source_seeds):
            successes += results
        print(f"{task} {options}: {sum(successes)}/{len(successes)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
