"""Puts the commands together, and turns errors into one message and an exit code."""

import gc
import logging
import sys
import warnings

import typer

from mate_cli import (
    audit,
    benchmark,
    demo,
    deploy,
    doctor,
    eais,
    episodes,
    evaluation,
    export,
    replay,
    tasks,
    teleop,
    training,
    variants,
    view,
)
from mate_cli.terminal import complain
from mate_envs.base.errors import MateError

#: With Python's own threshold of 700 new objects, a fifth of the time that LeRobot takes to import
#: goes to garbage collection.
GC_THRESHOLD = 10_000
_TAKES_ANY_FLAG = {"allow_extra_args": True, "ignore_unknown_options": True}

app = typer.Typer(
    help="Unitree G1 humanoids that work together in MuJoCo.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command("list")(tasks.list_tasks)
app.command()(view.view)
app.command()(doctor.doctor)
app.command()(episodes.collect)
app.command()(variants.augment)
app.command()(variants.build_dataset)
app.command()(audit.info)
app.command()(audit.verify)
app.command()(audit.lineage)
app.command()(audit.report)
app.command()(replay.replay)
app.add_typer(export.app, name="export")
app.command()(eais.eais)
app.command(context_settings=_TAKES_ANY_FLAG)(training.train)
app.command("eval")(evaluation.evaluate)
app.add_typer(benchmark.app, name="benchmark")
app.command()(benchmark.leaderboard)
app.add_typer(teleop.app, name="teleop")
app.add_typer(deploy.app, name="deploy")


def main() -> None:
    """Run the command `mate`."""
    gc.set_threshold(GC_THRESHOLD)
    warnings.showwarning = lambda message, *_, **__: complain(f"Warning: {message}")
    # Without FFmpeg's libraries, LeRobot decodes with PyAV, and warns of that again and again.
    logging.getLogger("lerobot.utils.import_utils").setLevel(logging.ERROR)
    try:
        app(prog_name="mate")
    except MateError as error:
        complain(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        message = f"Error: {error.strerror or error}"
        if error.filename:
            message += f": {error.filename}"
        complain(message)
        sys.exit(1)
