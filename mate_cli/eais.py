"""`mate eais`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mate_cli.arguments import AsJson, Overwrite
from mate_cli.terminal import count_of, say, say_json
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path

if TYPE_CHECKING:
    from mate_data.eais.stored import DatasetWeights

_DEFAULT_PREFIX_S = 0.4


def _action_steps_of(policy: str) -> int:
    """The `n_action_steps` of a checkpoint or a recipe."""
    from mate_policies.drivers.checkpoint import checkpoint_folder, read_chunk_config
    from mate_policies.drivers.chunks import checked_action_steps
    from mate_policies.training.recipe import read_recipe

    steps: object
    if user_path(policy).is_dir():
        steps = read_chunk_config(checkpoint_folder(policy)).get("n_action_steps")
    else:
        steps = read_recipe(policy).get("policy.n_action_steps")
    if steps is None:
        raise InputError(f"{policy} does not set n_action_steps. Give --n-action-steps.")
    return checked_action_steps(steps)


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
    action: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column of actions with a name of its own."),
    ] = None,
    state: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="The same for the robot's state.")
    ] = None,
    episode: Annotated[
        int | None, typer.Option(help="The episode to plot. By default, the first.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="By default, beside the weights.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only say whether the stored weights still fit.")
    ] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Store a sampling weight for each frame, plot them over an episode, and print the effective
    sample size.
    """
    from mate_data.datasets.tables import Tables
    from mate_data.eais.plot import plot as write_plot  # these are slow to import
    from mate_data.eais.stored import DatasetWeights

    if policy is not None and n_action_steps is not None:
        raise InputError("Give --policy or --n-action-steps, not both.")
    tables = Tables(dataset)
    if policy is not None:
        n_action_steps = _action_steps_of(policy)
    if n_action_steps is None:
        n_action_steps = max(1, round(_DEFAULT_PREFIX_S * tables.fps))
    source = DatasetWeights(tables, n_action_steps, action or (), state or ())

    if check:
        stored = source.stored()
        if stored is None:
            raise InputError(f"{dataset} has no weights for n_action_steps {n_action_steps}.")
        _say_result(source, stored, None, as_json)
        return

    if episode is None:
        episode = int(source.episodes[0])
    frames = source.episodes == episode
    if not frames.any():
        raise InputError(
            f"{dataset} has no episode {episode}. "
            f"Its numbers go from {source.episodes.min()} to {source.episodes.max()}."
        )
    if source.is_users_own() and not overwrite:
        raise InputError(
            f"{source.path} holds weights of your own. Pass --overwrite to replace them."
        )
    weights = source.computed()
    plot_path = user_path(plot or source.path.with_suffix(".png"))
    is_earlier_plot = not plot and source.path.exists()  # it goes with the weights it shows
    write_plot(
        weights.select(frames),
        source.has_event[frames],
        tables.fps,
        title=f"EAIS weights of episode {episode}, n_action_steps {n_action_steps}",
        path=plot_path,
        overwrite=overwrite or is_earlier_plot,
    )
    source.store(weights)
    _say_result(source, weights.product, plot_path, as_json, weights.doubt)


def _say_result(
    source: "DatasetWeights", weights: Array, plot_path: Path | None, as_json: bool, doubt: str = ""
) -> None:
    """Print the figures. Without `plot_path`, the weights were only checked."""
    from mate_data.eais.weights import effective_sample_size

    size = effective_sample_size(weights)
    frames = len(weights)
    if as_json:
        result = {
            "frames": frames,
            "n_action_steps": source.n_action_steps,
            "effective_sample_size": size,
            "columns": source.keys,
            "weights": str(source.path),
        }
        if plot_path:
            result["plot"] = str(plot_path)
            result["doubt"] = doubt
        say_json(result)
        return
    columns = ", ".join(source.keys)
    say(f"{count_of(frames, 'frame')}, n_action_steps {source.n_action_steps}, from {columns}.")
    say(
        f"Effective sample size: {size:.0f} ({size / frames:.0%}). "
        f"Weights: {weights.min():.2f} to {weights.max():.2f}."
    )
    if plot_path:
        say(f"Wrote {source.path} and {plot_path}")
    else:
        say(f"{source.path} fits the dataset.")
