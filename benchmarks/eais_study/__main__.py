"""Collects the study's data, and trains and scores each sampler on it.

    python -m benchmarks.eais_study --out DIR

Run it again to resume. To use several cores, start it once for each `--task`.
"""

import argparse
import itertools
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.eais_study import protocol, records
from benchmarks.eais_study.samplers import SAMPLERS, UNIFORM, WEIGHTED
from mate_data.datasets.tables import Tables
from mate_data.eais.stored import DatasetWeights
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.recording.collect import collect_each
from mate_data.store.episode_store import EpisodeStore
from mate_envs.tasks.registry import find_task
from mate_policies import evaluate
from mate_policies.pipeline.work import SUCCESSES
from mate_policies.training.run import complete, train


def make_dataset(task, demonstrations, out):
    """Returns the folder of the task's dataset, which all samplers share."""
    dataset = out / task / "dataset"
    if not dataset.exists():
        store = EpisodeStore(out / task / "episodes")
        wanted = demonstrations.wanted(find_task(task), [protocol.AGENT], {})
        successes = sum(outcome.success for outcome in collect_each(wanted, store))
        print(f"{task}: {successes} of {demonstrations.episodes} demonstrations succeed")
        view = View(protocol.AGENT, "state")
        export_lerobot(store, dataset, view, SUCCESSES, demonstrations.control_hz)
    return dataset


def train_and_score(run, dataset, episodes, scratch):
    """Returns the attempts of the `run`'s policy."""
    changes = {"steps": run.steps, "seed": run.seed, "mate.eais": run.sampler != UNIFORM}
    settings = protocol.SETTINGS | changes
    if run.sampler != UNIFORM:
        dataset = shutil.copytree(dataset, scratch / "dataset")
        source = DatasetWeights(Tables(dataset), settings["policy.n_action_steps"])
        source.store(WEIGHTED[run.sampler](source))
    policy = train(complete(settings, dataset), scratch / "run")
    return evaluate(run.task, policy, episodes, run.seed * episodes, workers=1)["attempts"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--task", nargs="+", default=protocol.TASKS)
    parser.add_argument("--steps", type=int, nargs="+", default=protocol.BUDGETS.values())
    parser.add_argument("--sampler", nargs="+", choices=SAMPLERS, default=SAMPLERS)
    parser.add_argument("--seed", type=int, nargs="+", default=protocol.TRAINING_SEEDS)
    parser.add_argument("--episodes", type=int, default=protocol.EPISODES)
    parser.add_argument("--demonstrations", type=int, default=protocol.DEMONSTRATIONS.episodes)
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    demonstrations = replace(protocol.DEMONSTRATIONS, episodes=arguments.demonstrations)
    done = records.success_rates(arguments.out)
    grid = itertools.product(arguments.task, arguments.steps, arguments.sampler, arguments.seed)
    for run in itertools.starmap(records.Run, grid):
        if run in done:
            continue
        dataset = make_dataset(run.task, demonstrations, arguments.out)
        with tempfile.TemporaryDirectory() as scratch:
            attempts = train_and_score(run, dataset, arguments.episodes, Path(scratch))
        records.append(arguments.out, run, attempts)
        successes = sum(attempt["success"] for attempt in attempts)
        print(f"{run}: {successes} of {len(attempts)}", flush=True)


if __name__ == "__main__":
    main()
