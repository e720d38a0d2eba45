"""`mate collect`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mate_cli.arguments import (
    Allow,
    AsJson,
    Drivers,
    Options,
    Ray,
    Seed,
    TaskName,
    Workers,
    drivers,
    named_values,
)
from mate_cli.progress import tracked
from mate_cli.terminal import count_of, say, say_json
from mate_data.jobs.executor import Executor
from mate_data.recording import collect as collection
from mate_data.store.episode_store import EpisodeStore


def collect(
    task: TaskName,
    out: Annotated[Path, typer.Option(metavar="STORE", help="The folder to record into.")],
    episodes: Annotated[
        int, typer.Option(help="How many seeds to run. Failures are stored too.")
    ] = 10,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    option: Options = None,
    driver: Drivers = None,
    allow: Allow = None,
    as_json: AsJson = False,
) -> None:
    """Record the scripted experts, or a policy. Run it again to resume: finished seeds are
    skipped.
    """
    setting = collection.Setting(task, named_values(option), drivers(driver, allow))
    running = collection.collect(setting, EpisodeStore(out), episodes, seed, Executor(workers, ray))
    outcomes = list(tracked(running, episodes, "Collecting"))
    new = sum(outcome.new for outcome in outcomes)
    successes = sum(outcome.success for outcome in outcomes)
    failures = Counter(outcome.failure for outcome in outcomes if not outcome.success)
    if as_json:
        say_json(
            {
                "episodes": episodes,
                "new": new,
                "successes": successes,
                "failures": failures,
                "store": str(out),
            }
        )
        return
    reasons = "".join(f", {count} {reason}" for reason, count in failures.most_common())
    made = count_of(episodes, "episode" if driver else "scripted episode")
    say(f"{made} in {out} ({new} new): {successes} succeeded{reasons}.")
