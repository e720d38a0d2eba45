"""How often scripted operators finish a task over sockets, and whether the episodes verify.

python -m benchmarks.teleop.success BottleHandoff STORE [--lagging] [--stepped]

Each robot has an operator. With --stepped, the server waits for each input.
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import typer

from benchmarks.teleop import proxy
from benchmarks.teleop.server import TELEOP, running, serving
from mate_data import EpisodeStore, verify


def started(task, store, seed, time_limit_s, stepped, env=None):
    options = ("--seed", str(seed), "--time-limit", str(time_limit_s))
    if not stepped:
        return serving(task, store, *options, env=env)
    command = (sys.executable, "-m", "benchmarks.teleop.stepped", task, str(store))
    return running([*command, *options], env)


def operate(task, store, episodes, lagging, seed, time_limit_s=120, stepped=False):
    with started(task, store, seed, time_limit_s, stepped) as server:
        links = [link for seat, link in server.links.items() if seat.startswith("robot_")]
        if lagging:
            links = [proxy.lagging(link, number) for number, link in enumerate(links)]
        script = ("--scripted", str(episodes), "--wait-for", str(len(links)))
        operators = [
            subprocess.Popen([*TELEOP, "join", link, *script], stdout=subprocess.DEVNULL)
            for link in links
        ]
        assert [operator.wait() for operator in operators] == [0] * len(links)


def main(
    task: str,
    store: Path,
    episodes: int = 10,
    lagging: bool = False,
    seed: int = 10_000,
    time_limit: float = 120,
    stepped: bool = False,
):
    operate(task, store, episodes, lagging, seed, time_limit, stepped)
    print_summary(store)


def print_summary(store):
    stored = list(EpisodeStore(store))
    streams = [each for episode in stored for each in episode.streams.values()]
    ages_ms = 1000 * np.concatenate([each["input_age_s"] for each in streams])
    lengths_s = [episode.duration_s for episode in stored if episode.success]
    lost_links = sum(event.kind == "link_lost" for episode in stored for event in episode.events)
    print(f"outcomes: {dict(Counter(episode.failure or 'success' for episode in stored))}")
    if lengths_s:
        print(f"mean length of a success: {np.mean(lengths_s):.0f} s")
    print(f"origins: {dict(Counter(episode.provenance['origin'] for episode in stored))}")
    print(f"input age, median and 99th percentile: {np.percentile(ages_ms, [50, 99]).round()} ms")
    print(f"lost links: {lost_links}")
    print(f"verified: {sum(verify(episode).ok for episode in stored)} of {len(stored)}")


if __name__ == "__main__":
    typer.run(main)
