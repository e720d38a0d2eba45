"""`mate train walker`."""

import shlex
import time
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mate_cli.terminal import say, say_json
from mate_data.store.locks import lock_beside, locked
from mate_envs.base.extras import require


def train_walker(given: Mapping[str, Any], out: Path, dry_run: bool) -> None:
    from mate_policies.walking.settings import settings_from

    settings = settings_from(given)
    if dry_run:
        return say_json(asdict(settings))
    require("walker", "Training the walker", "torch", *["onnx"] * bool(settings.imitation_steps))
    from mate_policies.walking.run import Run

    began, totals = time.monotonic(), {"imitation": settings.imitation_steps, "ppo": settings.steps}
    with locked(out, lock_beside(out)):
        run = Run(settings, out)
        if run.is_done:
            say("This run has ended already.")
        for stage, figures in run.train():
            steps = f"{figures.pop('done') / 1e6:.2f} of {totals[stage] / 1e6:.2f} million steps"
            shown = ", ".join(
                f"{name.replace('_', ' ')} {value:.3g}" for name, value in figures.items()
            )
            say(f"{(time.monotonic() - began) / 60:.1f} min, {stage}, {steps}: {shown}")
    say(
        f"The walker is in {out}. Any environment takes it, as in:\n  mate view TASK -o {shlex.quote(f'walker={out}')}"
    )
