"""`mate eais`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mate_cli.arguments import AsJson, Overwrite
from mate_cli.terminal import count_of, say, say_json
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path

_DEFAULT_PREFIX_S = 0.4


def _prefix_of(policy: str) -> Any:
    """The ``n_action_steps`` of a checkpoint or a recipe."""
    from mate_policies.drivers.checkpoint import checkpoint_folder
    from mate_policies.json_file import read_json
    from mate_policies.training.recipe import read_recipe

    if user_path(policy).is_dir():
        steps = read_json(checkpoint_folder(policy) / "config.json").get("n_action_steps")
    else:
        steps = read_recipe(policy).get("policy.n_action_steps")
    if steps is None:
        raise InputError(f"{policy} does not set n_action_steps. Give --n-action-steps.")
    return steps


def eais(
    dataset: Annotated[
        str, typer.Argument(metavar="DATASET", help="The folder of any LeRobot dataset.")
    ],
    n_action_steps: Annotated[
        int | None,
        typer.Option(
            help="How many actions of a chunk the policy executes. By default, 0.4 s of them."
        ),
    ] = None,
    policy: Annotated[
        str | None, typer.Option(help="Take n_action_steps from this recipe or checkpoint.")
    ] = None,
    episode: Annotated[int, typer.Option(help="The episode to plot.")] = 0,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="By default, beside the weights.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only say whether the stored weights still fit.")
    ] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Store a sampling weight for each frame, plot them over an episode, and print the effective sample size."""
    from mate_policies.eais import plot as drawing
    from mate_policies.eais.stored import DatasetWeights
    from mate_policies.eais.weights import effective_sample_size
    from mate_policies.tables import Tables

    if policy is not None and n_action_steps is not None:
        raise InputError("Give --policy or --n-action-steps, not both.")
    tables = Tables(dataset)
    steps = n_action_steps if policy is None else _prefix_of(policy)
    source = DatasetWeights(
        tables, max(1, round(_DEFAULT_PREFIX_S * tables.fps)) if steps is None else steps
    )
    files = {"weights": str(source.path)}
    if check:
        if (product := source.stored()) is None:
            raise InputError(
                f"{dataset} has no weights for n_action_steps {source.n_action_steps}."
            )
    else:
        if not (rows := source.episodes == episode).any():
            raise InputError(
                f"{dataset} has no episode {episode}. Its last is {source.episodes.max()}."
            )
        if source.is_users_own() and not overwrite:
            raise InputError(
                f"{source.path} holds weights of your own. Pass --overwrite to replace them."
            )
        replace_plot = overwrite or (not plot and source.path.exists())
        weights, picture = source.computed(), user_path(plot or source.path.with_suffix(".png"))
        title = f"EAIS weights of episode {episode}, n_action_steps {source.n_action_steps}"
        events = source.has_event[rows]
        drawing.plot(
            weights.select(rows),
            events,
            tables.fps,
            title,
            picture,
            replace_plot,
        )
        source.store(weights)
        product, files["plot"] = weights.product, str(picture)
    size, frames = effective_sample_size(product), len(product)
    if as_json:
        figures = {
            "frames": frames,
            "n_action_steps": source.n_action_steps,
            "effective_sample_size": size,
        }
        say_json(figures | {"columns": source.keys} | files)
        return
    say(
        f"{count_of(frames, 'frame')}, n_action_steps {source.n_action_steps}, from {', '.join(source.keys)}."
    )
    say(
        f"Effective sample size: {size:.0f} ({size / frames:.0%}). Weights: {product.min():.2f} to {product.max():.2f}."
    )
    say(f"{source.path} fits the dataset." if check else f"Wrote {' and '.join(files.values())}")
