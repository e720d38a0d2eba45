"""`mate deploy run`: one trial after another."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from deploy_g1.client.env import G1RealEnv
from deploy_g1.client.overlap import Predict, play


def run_trials(
    env: G1RealEnv,
    reset: Callable[[int], None],
    predict: Predict,
    every: int | None,
    count: int,
    tell: Callable[[str], None],
) -> Iterator[dict[str, Any]]:
    """Yields each trial's outcome. A dry run tells one action of every second."""
    for number in range(count):
        reset(number)
        observation, info = env.reset()
        began = time.monotonic()
        for step, (action, info) in enumerate(play(env, observation, predict, every)):  # noqa: B007
            if env.settings.dry_run and step % env.control_hz == 0:
                tell(
                    f"Not sent: {np.array2string(action, 200, formatter={'all': '{:5.2f}'.format})}"
                )
        seconds = round(time.monotonic() - began, 2)
        yield {
            "success": info["is_success"],
            "failure": info["failure"],
            "detail": env.ending,
            "seconds": seconds,
        }
