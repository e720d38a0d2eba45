"""EAIS against uniform sampling, with the same recipe, budget, training and evaluation seeds.

    python -m benchmarks.eais DATASET --steps 400 --out DIR

Run it again to resume.
"""

import argparse
from pathlib import Path

import numpy as np

from mate_cli.arguments import named_values
from mate_policies import Checkpoint, evaluate
from mate_policies.training.recipe import read_recipe
from mate_policies.training.run import complete, train

BOOTSTRAP_SAMPLES = 10_000


def train_and_score(arguments: argparse.Namespace, eais: bool, seed: int) -> list[bool]:
    """Train one policy, and return whether it succeeds on each evaluation seed."""
    sampler = "eais" if eais else "uniform"
    folder = arguments.out / f"{sampler}-{seed}"
    changes = {"steps": arguments.steps, "seed": seed, "mate.eais": eais}
    settings = complete(read_recipe(arguments.recipe) | changes, arguments.dataset)
    train(settings, folder)

    result = evaluate(
        Checkpoint(folder).contract.task,
        folder,
        arguments.episodes,
        arguments.seed,
        options=named_values(arguments.option),
        out=folder / "score",
        videos=0,
    )
    print(folder.name, result["successes"], result["reached"], result["failures"], flush=True)
    return [attempt["success"] for attempt in result["attempts"]]


def interval(values: np.ndarray) -> np.ndarray:
    """The 95% interval of the mean of (training seeds, evaluation seeds), resampling both axes."""
    rng = np.random.default_rng(0)
    num_trainings, num_episodes = values.shape
    trainings = rng.integers(num_trainings, size=(BOOTSTRAP_SAMPLES, num_trainings))
    episodes = rng.integers(num_episodes, size=(BOOTSTRAP_SAMPLES, num_episodes))
    resampled = values[trainings[:, :, None], episodes[:, None, :]]
    return np.percentile(resampled.mean(axis=(1, 2)), [2.5, 97.5])


def print_score(name: str, successes: np.ndarray) -> None:
    low, high = interval(successes)
    counts = f"{successes.sum(axis=1).tolist()} of {successes.shape[1]}"
    print(f"{name}: {counts}, {successes.mean():.0%} ({low:.0%} to {high:.0%})")


def parse_arguments() -> argparse.Namespace:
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
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    uniform = []
    eais = []
    for seed in arguments.trainings:
        uniform.append(train_and_score(arguments, eais=False, seed=seed))
        eais.append(train_and_score(arguments, eais=True, seed=seed))

    print_score("Uniform", np.array(uniform))
    print_score("EAIS", np.array(eais))
    differences = np.array(eais, int) - np.array(uniform, int)
    low, high = 100 * interval(differences)
    print(f"Difference: {100 * differences.mean():+.0f} points ({low:+.0f} to {high:+.0f})")


if __name__ == "__main__":
    main()
