"""`mate deploy run`: one trial after another."""

import time
from collections.abc import Callable, Iterator
from typing import TypedDict

import numpy as np

from deploy_g1.client.env import G1RealEnv
from deploy_g1.client.overlap import Predict, play


class TrialResult(TypedDict):
    """The outcome of a trial.

    Attributes:
        success: Whether the operator marked a success.
        failure: Why it ended otherwise, or `""`.
        detail: Why it ended, as a sentence.
        seconds: How long it ran.
    """

    success: bool
    failure: str
    detail: str
    seconds: float


def run_trials(
    env: G1RealEnv,
    reset: Callable[[int], None],
    predict: Predict,
    every: int | None,
    count: int,
    show: Callable[[str], None],
) -> Iterator[TrialResult]:
    """Run a policy on the robot.

    Args:
        env: The robot.
        reset: Resets the policy before each trial, given the trial's number from 0.
        predict: The policy.
        every: After how many steps a new chunk is asked for, as in `play`.
        count: The number of trials.
        show: In a dry run, is given one action of every second as a text.

    Yields:
        Each trial's outcome.
    """
    for number in range(count):
        reset(number)
        observation, last_info = env.reset()
        began = time.monotonic()
        for step, (action, info) in enumerate(play(env, observation, predict, every)):
            last_info = info
            if env.settings.dry_run and step % env.control_hz == 0:
                numbers = np.array2string(action, 200, formatter={"all": "{:5.2f}".format})
                show(f"Not sent: {numbers}")
        yield TrialResult(
            success=bool(last_info["is_success"]),
            failure=str(last_info["failure"]),
            detail=env.ending,
            seconds=round(time.monotonic() - began, 2),
        )
