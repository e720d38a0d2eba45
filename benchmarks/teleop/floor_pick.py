"""How often a scripted operator with bare hands takes a bottle from the floor to a table.

python -m benchmarks.teleop.floor_pick STORE [--episodes 10] [--real-time]

The task is that of examples/pick_from_floor.py. Each episode has another scene, and an operator of
another size. The server waits for each input, unless it runs in real time.
"""

import contextlib
import runpy
import time
from pathlib import Path

import numpy as np
import typer

from benchmarks.teleop.bare_operator import BareOperator
from benchmarks.teleop.success import print_summary, started
from mate_teleop.link import MIN_JOINTS_PERIOD_S, Identity, Link
from mate_teleop.scripted import next_update

TASK = "PickFromFloor"
TASK_FILE = Path(__file__).parents[2] / "examples" / "pick_from_floor.py"


def _play_one(link, seed):
    operator = BareOperator(link.welcome, np.random.default_rng(seed))
    operator.update = next_update(link, None)
    sent_s = 0.0
    for _ in operator.play():
        tracking = operator.body.tracking(operator.update.frame.number)
        time.sleep(max(0, sent_s + MIN_JOINTS_PERIOD_S - time.monotonic()))
        link.send(tracking)
        sent_s = time.monotonic()
        operator.update = next_update(link, operator.update)


def operate(store, episodes, seed, real_time, time_limit_s):
    runpy.run_path(str(TASK_FILE))
    env = {"MATE_TASKS": str(TASK_FILE)}
    with started(TASK, store, seed, time_limit_s, stepped=not real_time, env=env) as server:
        for number in range(seed, seed + episodes):
            who = Identity(f"script {number}", "scripted bare hands", automated=True)
            with contextlib.closing(Link(server.links["robot_0"], who)) as link:
                _play_one(link, number)


def main(
    store: Path,
    episodes: int = 10,
    seed: int = 10_000,
    real_time: bool = False,
    time_limit: float = 60,
):
    operate(store, episodes, seed, real_time, time_limit)
    print_summary(store)


if __name__ == "__main__":
    typer.run(main)
