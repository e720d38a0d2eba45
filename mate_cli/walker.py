"""`mate train walker`."""

import shlex
import time
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from mate_cli.terminal import say, say_json
from mate_data.store.locks import lock_beside, locked
from mate_envs.base.extras import require
from mate_envs.base.json_types import Json


def train_walker(given: Mapping[str, Json], out: Path, dry_run: bool) -> None:
    """Train the walker, or resume its training, and print the progress.

    Args:
        given: The settings that differ from the defaults.
        out: The run's folder.
        dry_run: Whether to print the settings instead.
    """
    from mate_policies.walking.settings import settings_from  # slow to import

    settings = settings_from(given)
    if dry_run:
        say_json(asdict(settings))
        return
    packages = ["torch", "onnx"] if settings.imitation_steps else ["torch"]
    require("walker", "Training the walker", *packages)
    from mate_policies.walking.run import Run  # it needs those packages

    start_s = time.monotonic()
    total_steps = {"imitation": settings.imitation_steps, "ppo": settings.steps}
    with locked(out, lock_beside(out)):
        run = Run(settings, out)
        if run.is_done:
            say("This run has ended already.")
        for phase, figures in run.train():
            minutes = (time.monotonic() - start_s) / 60
            say(f"{minutes:.1f} min, {phase}, {_progress_text(figures, total_steps[phase])}")
    say(f"The walker is in {out}. Any environment takes it, as in:")
    say(f"  mate view TASK -o {shlex.quote(f'walker={out}')}")


def _progress_text(figures: Mapping[str, float], total_steps: int) -> str:
    steps = f"{figures['done'] / 1e6:.2f} of {total_steps / 1e6:.2f} million steps"
    others = [
        f"{name.replace('_', ' ')} {value:.3g}" for name, value in figures.items() if name != "done"
    ]
    return f"{steps}: {', '.join(others)}"
