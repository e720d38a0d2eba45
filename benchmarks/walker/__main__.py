"""Measures walkers on the real model, with self-collision. It ends in an error if one misses a limit.

python -m benchmarks.walker mate falcon runs/walker
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

import numpy as np
import typer

from benchmarks.experts import FIRST_UNTUNED_SEED
from benchmarks.walker import alone, loaded
from benchmarks.walker.rig import Failed, Walker
from mate_data.jobs.executor import Executor
from mate_envs.base.errors import MateError
from mate_envs.control.walkers.finding import find_walker
from mate_envs.robot.hardware import Hardware


class Row(NamedTuple):
    """``trial`` takes a walker and one of ``cases``. ``summary`` turns all their results into the row's figures."""

    name: str
    trial: Callable
    cases: Sequence[tuple]
    summary: Callable
    limits: tuple[float, ...]
    at_least: bool = False

    def met_by(self, figures):
        return all(
            f >= x if self.at_least else f <= x for f, x in zip(figures, self.limits, strict=True)
        )


def _seeds(count):
    return range(FIRST_UNTUNED_SEED, FIRST_UNTUNED_SEED + count)


def _thirds(summary):
    return lambda results: summary(np.reshape(results, (3, -1)), axis=1)


_FEATS = (
    ("BottleRelay", "placed_midway"),
    ("BottleHandoff", "handed_over"),
    ("CokeInFridge", "door_opened"),
)
#: The limits are what the tasks need, with room for what their experts correct.
ROWS = (
    Row("Drift in 30 s of standing: arms down / reaching with 1 kg / moving (cm)",
        alone.drift_cm, [(use,) for use in alone.ARM_USES], np.ravel, (3, 3, 3)),
    Row("The same from 2 s after a random walk, worst of 10 (cm)",
        alone.drift_cm, [(use, seed) for use in alone.ARM_USES for seed in _seeds(10)], _thirds(np.max), (5, 5, 5)),
    Row("Worst speed error of 13 commands, down to 0.06 m/s (%)",
        alone.speed_error_percent, [(speeds,) for speeds in alone.SPEEDS], np.max, (20,)),
    Row("Walking to a pose, median error of 10 (cm / degrees)",
        alone.pose_error, [(seed,) for seed in _seeds(10)], functools.partial(np.median, axis=0), (3, 3)),
    Row("Standing, moved by 20 N at a hand: forward / back / side (cm)",
        alone.yield_cm, [((1, 0),), ((-1, 0),), ((0, -1),)], np.ravel, (3, 3, 3)),
    Row("Cart travel in 10 s at 0.4 m/s: 20 kg with 20 N drag / 60 kg with 40 N (m)",
        loaded.cart_travel_m, [(20, 20), (60, 40)], np.ravel, (2, 1), at_least=True),
    Row("Falls in 40 runs of random actions",
        alone.falls, [(seed,) for seed in _seeds(40)], np.sum, (2,)),
    Row("Grasp and carry / handover / fridge door, of 10 each",
        loaded.reaches, [(*feat, seed) for feat in _FEATS for seed in _seeds(10)], _thirds(np.sum), (9, 9, 9), True),
    Row("Two robots with one 4 kg load at 0.3 m/s: sideways error (cm) / force between them (N)",
        loaded.shared_load, [()], np.ravel, (10, 10)),
)  # fmt: skip


def _attempt(job):
    trial, *arguments = job
    try:
        return trial(*arguments)
    except Failed:
        return None


def measure(row, walker, executor):
    """A trial that cannot be finished counts as the worst there can be."""
    results = list(executor.map(_attempt, [(row.trial, walker, *case) for case in row.cases]))
    shape = next(
        (np.shape(each) for each in results if each is not None),
        (len(row.limits),) * (len(results) == 1),
    )
    worst = np.full(shape, -math.inf if row.at_least else math.inf)
    figures = np.ravel(row.summary([worst if each is None else each for each in results]))
    return np.broadcast_to(figures, len(row.limits)).tolist()


def _shown(figures):
    return " / ".join(
        "failed" if math.isinf(x) else str(x) if isinstance(x, int) else f"{x:.1f}" for x in figures
    )


def main(
    walkers: Annotated[list[str], typer.Argument(help="mate, falcon, or a path.")],
    row: Annotated[
        list[int] | None, typer.Option(min=1, max=len(ROWS), help="Only these, counted from 1.")
    ] = None,
    locked_waist: bool = False,
    torque_limits: Annotated[str, typer.Option(help="menagerie or urdf.")] = "menagerie",
    workers: int = 2,
) -> None:
    try:
        hardware = Hardware(locked_waist, torque_limits)
        hashes, passed = [find_walker(walker).sha256[:12] for walker in walkers], True
    except MateError as error:
        raise SystemExit(str(error)) from None
    names = " | ".join(
        f"{walker} ({sha256})" for walker, sha256 in zip(walkers, hashes, strict=True)
    )
    print(f"| Test | Limit | {names} |\n|{'---|' * (len(walkers) + 2)}", flush=True)
    for each in [ROWS[number - 1] for number in row] if row else ROWS:
        results = [measure(each, Walker(walker, hardware), Executor(workers)) for walker in walkers]
        cells = [_shown(figures) + " (missed)" * (not each.met_by(figures)) for figures in results]
        print(
            f"| {each.name} | {'≥' if each.at_least else '≤'} {_shown(each.limits)} | {' | '.join(cells)} |",
            flush=True,
        )
        passed &= all(map(each.met_by, results))
    raise typer.Exit(not passed)


if __name__ == "__main__":
    typer.run(main)
