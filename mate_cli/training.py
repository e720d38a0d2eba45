"""`mate train`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from mate_cli.arguments import Options, named_values, without_none
from mate_cli.pipeline import PipelineFlags, train_pipeline
from mate_cli.terminal import say
from mate_cli.walker import train_walker
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.base.json_types import JsonObject


def _extra_settings(flags: list[str]) -> JsonObject:
    """Read the flags that are no options of this command, but settings of the training."""
    for flag in flags:
        if not flag.startswith("--") or "=" not in flag:
            raise InputError(
                f"{flag!r} is no option of `mate train`. Settings take the form --NAME=VALUE."
            )
    return named_values([flag.removeprefix("--") for flag in flags])


def train(
    context: typer.Context,
    recipe: Annotated[
        str,
        typer.Argument(
            metavar="RECIPE", help="Such as robust-pixels or act-cpu, a TOML file, or walker."
        ),
    ],
    dataset: Annotated[
        str | None, typer.Option(metavar="DIR", help="From `mate export lerobot`.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(help="In place of --dataset: collect the data from this task's experts."),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            help="With --task: the robot that learns, each for one policy per robot, or all for a "
            "centralised policy."
        ),
    ] = None,
    look: Annotated[
        str | None, typer.Option(help="With --task: your own look, for half of all rooms.")
    ] = None,
    option: Options = None,
    workers: Annotated[
        int | None, typer.Option(help="With --task: how many processes. By default, one per core.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder: by default, runs/RECIPE.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="How many batches to train on, or ticks for the walker.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same policy.")] = None,
    use_eais: Annotated[
        bool | None, typer.Option("--eais/--no-eais", help="Draw by EAIS weights, or uniformly.")
    ] = None,
    validation: Annotated[
        float | None, typer.Option(help="Hold out this share, in whole families.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check and print the settings instead of training.")
    ] = False,
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="zero|RUN",
            help="With --task: a policy to fine-tune. For the walker: by default, the shipped one.",
        ),
    ] = None,
) -> None:
    """Train a policy with lerobot-train, or the walker. Any --NAME=VALUE is a setting. Run it again
    to resume.
    """
    from mate_policies.training import recipe as recipes  # slow to import

    flags = PipelineFlags(task, agent, look, option, workers)
    if recipe.lower() == recipes.WALKER and not Path(recipe).is_file():
        if any(value is not None for value in (dataset, use_eais, validation)):
            raise InputError(
                "The walker learns in simulation, so it takes no --dataset, --eais or --validation."
            )
        flags.refuse(recipe)
        given = without_none({"steps": steps, "seed": seed, "start": start})
        given |= _extra_settings(context.args)
        train_walker(given, user_path(out or Path("runs", recipes.WALKER)), dry_run)
        return

    given = without_none(
        {"steps": steps, "seed": seed, "mate.eais": use_eais, "dataset.eval_split": validation}
    )
    given |= _extra_settings(context.args)
    of_recipe = recipes.read_recipe(recipe)
    settings = of_recipe | given
    folder = user_path(out or str(settings.get("output_dir") or Path("runs", Path(recipe).stem)))
    if not sys.stderr.isatty():  # LeRobot's progress bar would fill a log
        os.environ.setdefault("TQDM_MININTERVAL", "60")
    if recipes.has_detector(of_recipe) and dataset is not None:
        raise InputError(f"{recipe} makes its own data. Give --task in place of --dataset.")
    has_dataset = dataset is not None or "dataset.root" in settings
    if (task is not None or recipes.is_pipeline(of_recipe)) and not has_dataset:
        train_pipeline(of_recipe, given, flags, start, folder, dry_run)
        return

    flags.refuse(f"{recipe} with a dataset" if has_dataset else recipe)
    if start is not None:
        raise InputError(
            "--from is for `mate train walker` and `mate train robust-pixels`. "
            "Another policy starts from a checkpoint with --policy.path=DIR."
        )
    _train_policy(recipes.without_pipeline(of_recipe) | given, dataset, folder, dry_run)


def _train_policy(settings: JsonObject, dataset: str | None, out: Path, dry_run: bool) -> None:
    from mate_policies.training import run  # slow to import

    dataset_root = dataset or settings.get("dataset.root")
    if dataset_root is None:
        raise InputError(
            "Name the data to train on: --dataset DIR, with a folder from `mate export lerobot`."
        )
    settings = run.complete(settings, str(dataset_root))
    if dry_run:
        say(run.describe(settings, out))
        return
    run.train(settings, out)
    say(f"The trained policy is in {out}. Score it with:")
    say(f"  mate eval TASK --policy {shlex.quote(str(out))}")
