"""`mate eais` and `mate train`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from mate_cli.arguments import AsJson, Overwrite, named_values
from mate_cli.terminal import count_of, say, say_json
from mate_cli.walker import train_walker
from mate_envs.errors import InputError

_DEFAULT_PREFIX_S = 0.4


def _prefix_of(policy: str) -> Any:
    """The ``n_action_steps`` of a checkpoint or a recipe."""
    from mate_policies.drivers.checkpoint import checkpoint_folder
    from mate_policies.json_file import read_json
    from mate_policies.training.recipe import read_recipe

    if Path(policy).expanduser().is_dir():
        steps = read_json(checkpoint_folder(policy) / "config.json").get("n_action_steps")
    else:
        steps = read_recipe(policy).get("policy.n_action_steps")
    if steps is None:
        raise InputError(f"{policy} does not set n_action_steps. Give --n-action-steps.")
    return steps


def eais(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="The folder of any LeRobot dataset.")],
    n_action_steps: Annotated[
        int | None, typer.Option(help="How many actions of a chunk the policy executes. By default, 0.4 s of them.")
    ] = None,
    policy: Annotated[str | None, typer.Option(help="Take n_action_steps from this recipe or checkpoint.")] = None,
    episode: Annotated[int, typer.Option(help="The episode to plot.")] = 0,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="By default, beside the weights.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Only say whether the stored weights still fit.")] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Store a sampling weight for each frame, plot them over an episode, and print the effective sample size."""
    from mate_policies.eais import plot as drawing
    from mate_policies.eais.stored import DatasetWeights
    from mate_policies.eais.weights import Weights, effective_sample_size
    from mate_policies.tables import Tables

    if policy is not None and n_action_steps is not None:
        raise InputError("Give --policy or --n-action-steps, not both.")
    tables = Tables(dataset)
    steps = n_action_steps if policy is None else _prefix_of(policy)
    source = DatasetWeights(tables, max(1, round(_DEFAULT_PREFIX_S * tables.fps)) if steps is None else steps)
    files = {"weights": str(source.path)}
    if check:
        if (product := source.stored()) is None:
            raise InputError(f"{dataset} has no weights for n_action_steps {source.n_action_steps}.")
    else:
        if not (rows := source.episodes == episode).any():
            raise InputError(f"{dataset} has no episode {episode}. Its last is {source.episodes.max()}.")
        weights, picture = source.computed(), (plot or source.path.with_suffix(".png")).expanduser()
        title = f"EAIS weights of episode {episode}, n_action_steps {source.n_action_steps}"
        events = source.has_event[rows]
        drawing.plot(
            Weights(*(each[rows] for each in weights)), events, tables.fps, title, picture, overwrite or not plot
        )
        source.store(weights)
        product, files["plot"] = weights.product, str(picture)
    size, frames = effective_sample_size(product), len(product)
    if as_json:
        figures = {"frames": frames, "n_action_steps": source.n_action_steps, "effective_sample_size": size}
        say_json(figures | {"columns": source.keys} | files)
        return
    say(f"{count_of(frames, 'frame')}, n_action_steps {source.n_action_steps}, from {', '.join(source.keys)}.")
    say(
        f"Effective sample size: {size:.0f} ({size / frames:.0%}). Weights: {product.min():.2f} to {product.max():.2f}."
    )
    say(f"{source.path} fits the dataset." if check else f"Wrote {' and '.join(files.values())}")


def _passed_on(flags: list[str]) -> dict[str, Any]:
    for flag in flags:
        if not flag.startswith("--") or "=" not in flag:
            raise InputError(f"{flag!r} is no option of `mate train`. Settings take the form --NAME=VALUE.")
    return named_values([flag.removeprefix("--") for flag in flags])


def train(
    context: typer.Context,
    recipe: Annotated[
        str, typer.Argument(metavar="RECIPE", help="Such as compact-state or act-cpu, a TOML file, or walker.")
    ],
    dataset: Annotated[str | None, typer.Option(metavar="DIR", help="From `mate export lerobot`.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder: by default, runs/RECIPE.")] = None,
    steps: Annotated[int | None, typer.Option(help="How many batches to train on, or ticks for the walker.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same policy.")] = None,
    use_eais: Annotated[
        bool | None, typer.Option("--eais/--no-eais", help="Draw by EAIS weights, or uniformly.")
    ] = None,
    validation: Annotated[float | None, typer.Option(help="Hold out this share, in whole families.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check and print the settings instead of training.")
    ] = False,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="zero|RUN", help="For the walker: by default, the shipped one's checkpoint."),
    ] = None,
) -> None:
    """Train a policy with lerobot-train, or the walker. Any --NAME=VALUE is a setting. Run it again to resume."""
    from mate_policies.training.recipe import WALKER, read_recipe

    if recipe.lower() == WALKER and not Path(recipe).is_file():
        if (dataset, use_eais, validation) != (None, None, None):
            raise InputError("The walker learns in simulation, so it takes no --dataset, --eais or --validation.")
        chosen = {
            name: each for name, each in {"steps": steps, "seed": seed, "start": start}.items() if each is not None
        }
        return train_walker(chosen | _passed_on(context.args), (out or Path("runs", WALKER)).expanduser(), dry_run)
    if start is not None:
        raise InputError("--from is for `mate train walker`. A policy starts from another with --policy.path=DIR.")
    from mate_policies.training import run

    given = {"steps": steps, "seed": seed, "mate.eais": use_eais, "dataset.eval_split": validation}
    settings: dict[str, Any] = read_recipe(recipe) | {key: each for key, each in given.items() if each is not None}
    settings |= _passed_on(context.args)
    if (dataset := dataset or settings.get("dataset.root")) is None:
        raise InputError("Name the data to train on: --dataset DIR, with a folder from `mate export lerobot`.")
    out = Path(out or settings.get("output_dir") or Path("runs", Path(recipe).stem)).expanduser()
    settings = run.complete(settings, str(dataset))
    if dry_run:
        say(run.describe(settings, out))
    else:
        if not sys.stderr.isatty():  # LeRobot's progress bar would fill a log
            os.environ.setdefault("TQDM_MININTERVAL", "60")
        run.train(settings, out)
        say(f"The trained policy is in {out}. Score it with:\n  mate eval TASK --policy {shlex.quote(str(out))}")
