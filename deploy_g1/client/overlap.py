"""Runs a policy that predicts chunks, so that it thinks while the robot moves."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Any

import gymnasium

from deploy_g1.control.safety import HUNG_S
from deploy_g1.protocol.errors import RobotError
from mate_envs.base.arrays import Array
from mate_envs.observations.observer import Observation

Predict = Callable[[Observation], Array]


def _begun(predict: Predict, observation: Observation) -> "Future[Array]":
    """On a thread that cannot keep the program from ending, should the policy hang."""
    future: Future[Array] = Future()

    def work() -> None:
        try:
            future.set_result(predict(observation))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def _awaited(pending: "Future[Array]") -> Array:
    if not wait([pending], HUNG_S + 1).done:  # by then, the control process has ended the trial
        raise RobotError(f"The policy gave no action for {HUNG_S + 1:g} s.")
    return pending.result()


def play(
    env: gymnasium.Env[Any, Any], observation: Observation, predict: Predict, every: int | None
) -> Iterator[tuple[Array, dict[str, Any]]]:
    """Yields each step's action and info, to the end of the episode.

    A new chunk is asked for after ``every`` steps, or half of the last chunk if that is less. The last chunk goes on
    meanwhile, and the new one is entered after as many steps as have passed. If the actions run out, the robot stands.
    """
    actions: deque[Array] = deque()
    pending: Future[Array] | None = None
    age = length = 0
    ended = False
    while not ended:
        if pending is None and (not actions or age >= min(every or length, length // 2)):
            pending, age = _begun(predict, observation), 0
        if pending is not None and (pending.done() or not actions):
            chunk, pending = _awaited(pending), None
            actions, length = deque(chunk[age:]), len(chunk)
        if actions:
            action, age = actions.popleft(), age + 1
            observation, _, terminated, truncated, info = env.step(action)
            ended = terminated or truncated
            yield action, info
    if pending is not None:  # the next episode must have the policy to itself
        _awaited(pending)
