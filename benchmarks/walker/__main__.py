"""Measures walkers on the full model, with self-collision. It fails if one misses a limit.

python -m benchmarks.walker mate falcon runs/walker
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

import numpy as np
import typer

from benchmarks.experts import FIRST_UNTUNED_SEED
from benchmarks.walker import alone, bent, loaded
from benchmarks.walker.rig import Failed, Walker
from mate_data.jobs.executor import Executor
from mate_envs.base.errors import MateError
from mate_envs.control.walkers.finding import find_walker
from mate_envs.robot.hardware import Hardware


class Row(NamedTuple):
    """A row of the printed table.

    `trial` takes a walker and one of `cases`. `summary` turns the results of all cases into the
    row's figures, which must be at most the `limits`, or `at_least` them. A row that `bends` is
    only for a walker that squats and leans.
    """

    name: str
    trial: Callable
    cases: Sequence[tuple]
    summary: Callable
    limits: tuple[float, ...]
    at_least: bool = False
    bends: bool = False

    def met_by(self, figures):
        pairs = zip(figures, self.limits, strict=True)
        if self.at_least:
            return all(figure >= limit for figure, limit in pairs)
        return all(figure <= limit for figure, limit in pairs)


def _seeds(count):
    return range(FIRST_UNTUNED_SEED, FIRST_UNTUNED_SEED + count)


def _thirds(summary):
    return lambda results: summary(np.reshape(results, (3, -1)), axis=1)


_MILESTONES = (
    ("BottleRelay", "placed_midway"),
    ("BottleHandoff", "handed_over"),
    ("CokeInFridge", "door_opened"),
)
#: The limits are what the tasks need, with room for what their experts correct.
ROWS = (
    Row(
        "Drift in 30 s of standing: arms down / reaching with 1 kg / moving (cm)",
        alone.drift_cm,
        [(use,) for use in alone.ARM_USES],
        np.ravel,
        (3, 3, 3),
    ),
    Row(
        "The same from 2 s after a random walk, worst of 10 (cm)",
        alone.drift_cm,
        [(use, seed) for use in alone.ARM_USES for seed in _seeds(10)],
        _thirds(np.max),
        (5, 5, 5),
    ),
    Row(
        "Worst speed error of 13 commands, down to 0.06 m/s (%)",
        alone.speed_error_percent,
        [(speeds,) for speeds in alone.SPEEDS],
        np.max,
        (20,),
    ),
    Row(
        "Walking to a pose, median error of 10 (cm / degrees)",
        alone.pose_error,
        [(seed,) for seed in _seeds(10)],
        functools.partial(np.median, axis=0),
        (3, 3),
    ),
    Row(
        "Standing, moved by 20 N at a hand: forward / back / side (cm)",
        alone.yield_cm,
        [((1, 0),), ((-1, 0),), ((0, -1),)],
        np.ravel,
        (3, 3, 3),
    ),
    Row(
        "Cart travel in 10 s at 0.4 m/s: 20 kg with 20 N drag / 60 kg with 40 N (m)",
        loaded.cart_travel_m,
        [(20, 20), (60, 40)],
        np.ravel,
        (2, 1),
        at_least=True,
    ),
    Row(
        "Falls in 40 runs of random actions",
        alone.falls,
        [(seed,) for seed in _seeds(40)],
        np.sum,
        (2,),
    ),
    Row(
        "Grasp and carry / handover / fridge door, of 10 each",
        loaded.reaches,
        [(*goal, seed) for goal in _MILESTONES for seed in _seeds(10)],
        _thirds(np.sum),
        (9, 9, 9),
        at_least=True,
    ),
    Row(
        "Two robots with one 4 kg load at 0.3 m/s: sideways error (cm) / force between them (N)",
        loaded.shared_load,
        [()],
        np.ravel,
        (10, 10),
    ),
    Row(
        "A hand near the floor for 10 s, worst of 10: height (cm) / drift (cm) / torque (%)",
        bent.low_hand,
        [(seed,) for seed in _seeds(10)],
        functools.partial(np.max, axis=0),
        (12, 3, 100),
        bends=True,
    ),
    Row(
        "Rising with 1.5 kg in each hand, worst of 10: height error (cm) / slip (cm) / torque (%)",
        bent.rise_with_load,
        [(seed,) for seed in _seeds(10)],
        functools.partial(np.max, axis=0),
        (3, 3, 100),
        bends=True,
    ),
    Row(
        "Falls in 40 runs of random whole-body actions",
        bent.falls,
        [(seed,) for seed in _seeds(40)],
        sum,
        (2,),
        bends=True,
    ),
    Row(
        "The same, if four in five actions have no speeds",
        bent.falls_mostly_standing,
        [(seed,) for seed in _seeds(40)],
        sum,
        (2,),
        bends=True,
    ),
)


def _attempt(job):
    trial, *arguments = job
    try:
        return trial(*arguments)
    except Failed:
        return None


def measure(row, walker, executor):
    """A trial that cannot be finished counts as the worst there can be."""
    results = list(executor.map(_attempt, [(row.trial, walker, *case) for case in row.cases]))
    finished = [result for result in results if result is not None]
    if finished:
        shape = np.shape(finished[0])
    elif len(results) == 1:  # a single trial gives all the figures
        shape = (len(row.limits),)
    else:
        shape = ()
    worst = np.full(shape, -math.inf if row.at_least else math.inf)
    figures = np.ravel(row.summary([worst if result is None else result for result in results]))
    return np.broadcast_to(figures, len(row.limits)).tolist()


def _format_figure(figure):
    if math.isinf(figure):
        return "failed"
    return str(figure) if isinstance(figure, int) else f"{figure:.1f}"


def _format_figures(figures):
    return " / ".join(map(_format_figure, figures))


def _print_cells(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def _print_row(row, walkers, workers):
    """Returns whether every walker meets the row's limits."""
    cells = []
    passed = True
    for walker in walkers:
        if row.bends and not find_walker(walker.name).bends:
            cells.append("cannot bend")
            continue
        figures = measure(row, walker, Executor(workers))
        cell = _format_figures(figures)
        if not row.met_by(figures):
            cell += " (missed)"
            passed = False
        cells.append(cell)
    relation = "≥" if row.at_least else "≤"
    _print_cells(row.name, f"{relation} {_format_figures(row.limits)}", *cells)
    return passed


def main(
    walkers: Annotated[list[str], typer.Argument(help="mate, whole_body, falcon, or a path.")],
    row: Annotated[
        list[int] | None, typer.Option(min=1, max=len(ROWS), help="Only these, counted from 1.")
    ] = None,
    locked_waist: bool = False,
    torque_limits: Annotated[str, typer.Option(help="menagerie or urdf.")] = "menagerie",
    workers: int = 2,
) -> None:
    try:
        hardware = Hardware(locked_waist, torque_limits)
        headings = [f"{name} ({find_walker(name).sha256[:12]})" for name in walkers]
    except MateError as error:
        raise SystemExit(str(error)) from None
    _print_cells("Test", "Limit", *headings)
    print("|" + "---|" * (len(walkers) + 2), flush=True)
    rows = [ROWS[number - 1] for number in row] if row else ROWS
    measured = [Walker(name, hardware) for name in walkers]
    passed = [_print_row(each, measured, workers) for each in rows]
    raise typer.Exit(0 if all(passed) else 1)


if __name__ == "__main__":
    typer.run(main)
