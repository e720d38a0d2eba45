"""The success rates of the whole-body skills. The default is every trial.

    python -m benchmarks.skills bottle_from_floor pinch_cube

Each seed samples the starts, the sizes and masses, and the hand that works. The motors have the
torque limits of Unitree's URDF, so a motor that would need more stays at its limit. For the default
limits, add `-o torque_limits=menagerie`.
"""

import functools
from collections import Counter
from typing import Annotated

import numpy as np
import typer

from benchmarks.experts import FIRST_UNTUNED_SEED
from benchmarks.skills.trials import TRIALS, Attempt, attempt
from mate_cli.arguments import Options, named_values
from mate_data.jobs.executor import Executor
from mate_envs.robot import g1

_AT_LIMIT = 0.999


def outcome_summary(attempts: list[Attempt]) -> str:
    success_s = [each.seconds for each in attempts if each.outcome == "success"]
    mean = f"{np.mean(success_s):.0f} s" if success_s else "-"
    reached = {name: sum(each.reached[name] for each in attempts) for name in attempts[0].reached}
    failures = Counter(each.outcome for each in attempts if each.outcome != "success")
    return f"{len(success_s)}/{len(attempts)} succeed, mean {mean}, {reached}, {dict(failures)}"


def strain_summary(attempts: list[Attempt]) -> str:
    touches = sum(each.arm_touched_leg for each in attempts)
    shares = np.array([each.torque_shares for each in attempts])
    counts = zip(g1.JOINT_NAMES, (shares > _AT_LIMIT).sum(axis=0).tolist(), strict=False)
    at_limit = {joint: count for joint, count in counts if count}
    peaks = shares.max(axis=0)
    return (
        f"an arm touched a leg in {touches}; peak torque {peaks.max():.0%} of the limit "
        f"({g1.JOINT_NAMES[peaks.argmax()]}); episodes with a motor at its limit: "
        f"{(shares > _AT_LIMIT).any(axis=1).sum()} {at_limit}"
    )


def main(
    trials: Annotated[list[str] | None, typer.Argument(help=", ".join(TRIALS))] = None,
    episodes: Annotated[int, typer.Option(min=1)] = 100,
    seed: int = FIRST_UNTUNED_SEED,
    option: Options = None,
    workers: int = 2,
) -> None:
    seeds = range(seed, seed + episodes)
    for trial in trials or TRIALS:
        play = functools.partial(attempt, trial, options=named_values(option))
        attempts = list(Executor(workers).map(play, seeds))
        print(f"{trial}: {outcome_summary(attempts)}", flush=True)
        print(f"  {strain_summary(attempts)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
