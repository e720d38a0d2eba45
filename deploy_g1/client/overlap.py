"""Runs a policy that predicts chunks of actions, so that it computes while the robot moves."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait

import gymnasium

from deploy_g1.control.safety import HUNG_S
from deploy_g1.protocol.errors import RobotError
from mate_envs.base.arrays import Array
from mate_envs.base.json_types import JsonObject
from mate_envs.observations.spaces import Observation

#: Takes an observation to a chunk of actions, of shape (steps, entries).
Predict = Callable[[Observation], Array]
#: By this time, the control process has ended the trial.
_TIMEOUT_S = HUNG_S + 1


def _start_prediction(predict: Predict, observation: Observation) -> "Future[Array]":
    """It runs on a thread that cannot keep the program from ending, should the policy hang."""
    future: Future[Array] = Future()

    def work() -> None:
        try:
            future.set_result(predict(observation))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def _wait_for(prediction: "Future[Array]") -> Array:
    if not wait([prediction], _TIMEOUT_S).done:
        raise RobotError(f"The policy gave no action for {_TIMEOUT_S:g} s.")
    return prediction.result()


def play(
    env: gymnasium.Env[Observation, Array],
    observation: Observation,
    predict: Predict,
    every: int | None,
) -> Iterator[tuple[Array, JsonObject]]:
    """Run an episode to its end.

    The last chunk goes on while a new one is predicted, and the new one is entered after as many
    steps as have passed. If the actions run out, the robot stands.

    Args:
        env: The environment, just reset.
        observation: Its first observation.
        predict: The policy.
        every: A new chunk is asked for after this many steps, or after half of the last chunk if
            that is sooner or this is None.

    Yields:
        Each step's action and info.
    """
    actions: deque[Array] = deque()
    prediction: Future[Array] | None = None
    steps_since_asking = 0
    chunk_length = 0
    ended = False
    while not ended:
        ask_after = min(every or chunk_length, chunk_length // 2)
        if prediction is None and (not actions or steps_since_asking >= ask_after):
            prediction = _start_prediction(predict, observation)
            steps_since_asking = 0
        if prediction is not None and (prediction.done() or not actions):
            chunk = _wait_for(prediction)
            prediction = None
            actions = deque(chunk[steps_since_asking:])
            chunk_length = len(chunk)
        if actions:
            action = actions.popleft()
            steps_since_asking += 1
            observation, _, terminated, truncated, info = env.step(action)
            ended = terminated or truncated
            yield action, info
    if prediction is not None:  # the next episode must have the policy to itself
        _wait_for(prediction)
