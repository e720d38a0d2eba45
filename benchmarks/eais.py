"""EAIS against uniform sampling: the same recipe, budget and training seeds, scored on the same evaluation seeds.

python -m benchmarks.eais DATASET --steps 400 --out DIR. Run it again to resume.
"""

import argparse
from pathlib import Path

import numpy as np

from mate_cli.arguments import named_values
from mate_policies import Checkpoint, evaluate
from mate_policies.training.recipe import read_recipe
from mate_policies.training.run import complete, train


def successes(arguments, eais, seed):
    folder = arguments.out / f"{'eais' if eais else 'uniform'}-{seed}"
    changes = {"steps": arguments.steps, "seed": seed, "mate.eais": eais}
    train(complete(read_recipe(arguments.recipe) | changes, arguments.dataset), folder)
    task = Checkpoint(folder).contract.task
    options = named_values(arguments.option)
    result = evaluate(
        task,
        folder,
        arguments.episodes,
        arguments.seed,
        options=options,
        out=folder / "score",
        videos=0,
    )
    print(folder.name, result["successes"], result["reached"], result["failures"], flush=True)
    return [attempt["success"] for attempt in result["attempts"]]


def interval(values):
    """Of the mean, by a bootstrap that draws both the training seeds (rows) and the evaluation seeds (columns)."""
    rng = np.random.default_rng(0)
    rows, columns = (rng.integers(size, size=(10_000, size)) for size in values.shape)
    return np.percentile(values[rows[:, :, None], columns[:, None]].mean(axis=(1, 2)), [2.5, 97.5])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--recipe", default="compact-state")
    parser.add_argument(
        "--trainings", type=int, nargs="+", default=[1, 2, 3], help="the training seeds"
    )
    parser.add_argument("--episodes", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0, help="the first evaluation seed")
    parser.add_argument(
        "--option", "-o", action="append", metavar="NAME=VALUE", help="of the scoring environment"
    )
    arguments = parser.parse_args()
    scores = np.array(
        [
            [successes(arguments, eais, seed) for eais in (False, True)]
            for seed in arguments.trainings
        ]
    )
    for name, won in zip(("Uniform", "EAIS"), scores.swapaxes(0, 1), strict=True):
        low, high = interval(won)
        print(
            f"{name}: {won.sum(axis=1).tolist()} of {won.shape[1]}, {won.mean():.0%} ({low:.0%} to {high:.0%})"
        )
    differences = scores[:, 1].astype(int) - scores[:, 0]
    low, high = 100 * interval(differences)
    print(f"Difference: {100 * differences.mean():+.0f} points ({low:+.0f} to {high:+.0f})")


if __name__ == "__main__":
    main()
