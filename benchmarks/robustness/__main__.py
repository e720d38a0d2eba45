"""Scores a policy for Bottle Relay's receiver under each of several conditions.

    python -m benchmarks.robustness --policy policies/bottle-relay-pixels --out DIR

Each row is one call of `mate eval`, with its result and its failures in a folder of `DIR`. Run it
again to resume.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.robustness import sweet_home
from benchmarks.robustness.printing import print_row

HERE = Path(__file__).parent
SWEET_HOME = "sweet-home"


class Row(NamedTuple):
    """The arguments of `mate eval`, and the file that has the task if it is no built-in one."""

    arguments: str
    task_file: str = ""


def own_task(name: str, file: str = "changed_relay.py") -> Row:
    return Row(f"{name} --look plain --allow task", str(HERE / file))


ROWS = {
    "plain": Row("BottleRelay --look plain"),
    "unseen-look": Row("BottleRelay --look unseen"),
    SWEET_HOME: Row("BottleRelay"),
    "filament": Row("BottleRelay --look unseen --renderer filament --allow rendering"),
    "unseen-object": Row("BottleRelay --look plain -o object=unseen"),
    "low-tables": Row("BottleRelay --look plain -o table_height=0.70"),
    "high-tables": Row("BottleRelay --look plain -o table_height=0.86"),
    "sloppy-partner": Row("BottleRelay --look plain --partner sloppy"),
    "pitched-camera": own_task("PitchedCamera", "pitched_camera.py"),
    "clear-bottle": own_task("ClearBottle"),
    "clutter": own_task("Clutter"),
    "tablecloth": own_task("Tablecloth"),
    "dark-tables": own_task("DarkTables"),
}


def score(name: str, arguments: argparse.Namespace) -> dict:
    """Returns the result of one row."""
    row = ROWS[name]
    command = [sys.executable, "-m", "mate_cli", "eval", *shlex.split(row.arguments), "--json"]
    for option in ("policy", "episodes", "seed", "workers", "videos"):
        command += [f"--{option}", str(getattr(arguments, option))]
    command += ["--out", str(arguments.out / name)]
    for option in arguments.option:
        command += ["--option", option]
    if name == SWEET_HOME:
        command += ["--look", str(sweet_home.write_look(arguments.out / "sweet-home-look"))]
    environment = os.environ | {"MATE_TASKS": row.task_file}
    return json.loads(subprocess.check_output(command, env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--episodes", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0, help="the first evaluation seed")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--videos", type=int, default=3, help="how many failures of a row to film")
    parser.add_argument("--option", "-o", action="append", default=[], help="as in mate eval")
    arguments = parser.parse_args()
    for name in arguments.rows:
        result = score(name, arguments)
        print_row(name, result, arguments.episodes)


if __name__ == "__main__":
    main()
