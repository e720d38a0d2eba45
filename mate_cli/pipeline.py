"""`mate train` with a recipe that starts from a task."""

import logging
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from typing_extensions import override

from mate_cli.arguments import named_values
from mate_cli.terminal import complain, say, say_json
from mate_data.jobs.executor import MAX_WORKERS, Executor
from mate_envs.base.errors import InputError
from mate_envs.base.extras import require_lerobot
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import usable_cores


class PipelineFlags(NamedTuple):
    """The flags of `mate train` that only such a recipe takes. None stands for one left out."""

    task: str | None
    agent: str | None
    look: str | None
    option: list[str] | None
    workers: int | None

    def refuse(self, recipe: str) -> None:
        """Refuse any flag that was given, since the `recipe` would ignore it."""
        given = [name for name, value in self._asdict().items() if value not in (None, [])]
        if given:
            raise InputError(
                f"--{given[0]} is for a recipe that makes its own data from a --task, "
                f"and not for {recipe}."
            )


class _Terminal(logging.Handler):
    @override
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


def train_pipeline(
    recipe: JsonObject,
    changes: JsonObject,
    flags: PipelineFlags,
    start: str | None,
    out: Path,
    dry_run: bool,
) -> None:
    """Make a policy or a team, from the task's experts on.

    Args:
        recipe: The recipe's settings.
        changes: The settings that the user has typed.
        flags: The task, and what goes with it.
        start: A policy to fine-tune, or None.
        out: The run's folder.
        dry_run: Whether to check and print the settings of each stage instead.
    """
    from mate_policies.training.recipe import has_detector

    sees_images = has_detector(recipe | changes)
    if flags.task is None:
        other_way = "" if sees_images else ", or the data to train on with --dataset DIR"
        raise InputError(f"Name the task to learn, as in --task BottleRelay{other_way}.")
    require_lerobot()
    from mate_policies.pipeline import run  # these are slow to import
    from mate_policies.pipeline.keypoints.plan import make_keypoint_plans
    from mate_policies.pipeline.plan import Plan, make_plans
    from mate_policies.pipeline.stages import LOG_FILE, LOGGER

    options = named_values(flags.option)
    plans: Sequence[Plan]
    if sees_images:
        plans = make_keypoint_plans(
            recipe,
            changes,
            flags.task,
            agent=flags.agent,
            options=options,
            look=flags.look,
            start=start,
        )
    elif flags.look is not None or start is not None:
        raise InputError(
            "--look and --from are for a recipe with a detector, such as robust-pixels. "
            "With --task, any other recipe learns from the true state."
        )
    else:
        plans = make_plans(recipe | changes, flags.task, flags.agent, options)
    executor = Executor(
        min(usable_cores(), MAX_WORKERS) if flags.workers is None else flags.workers
    )
    if dry_run:
        run.check(plans, out)
        say_json(run.stage_settings(plans))
        return

    terminal = _Terminal()
    LOGGER.addHandler(terminal)
    try:
        run.train(plans, out, executor)
    finally:
        LOGGER.removeHandler(terminal)
    say(f"The trained policy is in {out}, and its log in {out / LOG_FILE}. Score it with:")
    words = ["mate", "eval", plans[0].entry.name, "--policy", str(out)]
    if sees_images:
        words += ["--look", "unseen"]
    for option in flags.option or []:
        words += ["-o", option]
    say(f"  {shlex.join(words)}")
