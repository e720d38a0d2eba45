"""What worker processes give, and how much is left for the calling process to do."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing

import gymnasium as gym
import numpy as np

from benchmarks.speed.timing import Row, Size, in_turns

TASK = "mate_envs/BottleRelay-v0"
_TURNS = 20
_STEPS = 200
_STEPS_WITH_IMAGES = 60
#: Episodes are short, so that resets count.
_OPTIONS = {"partner": "expert", "randomize": 2, "max_cycles": 150}


def _stepper(env: gym.Env | gym.vector.VectorEnv, steps: int) -> Callable[[], int]:
    """A contender in which the caller's robot stands. It counts environment steps."""
    env.reset(seed=0)
    action = env.unwrapped.layout.ready()
    is_vector = isinstance(env, gym.vector.VectorEnv)
    count = env.num_envs if is_vector else 1
    if is_vector:
        action = np.tile(action, (count, 1))

    def work() -> int:
        for _ in range(steps):
            _, _, terminated, truncated, _ = env.step(action)
            if not is_vector and (terminated or truncated):
                env.reset()
        return steps * count

    return work


def _cost_by_workers(
    counts: list[int], envs: int, steps: int, clock: Callable[[], float], **options: object
) -> dict[int | None, float]:
    """Seconds per environment step. None is a single environment."""
    turns = min(_TURNS, steps)
    with ExitStack() as stack:
        single = stack.enter_context(gym.make(TASK, **_OPTIONS, **options)).unwrapped
        contenders = {None: _stepper(single, 10 * steps // turns)}
        for count in counts:
            vector = gym.make_vec(TASK, envs, num_workers=count, **_OPTIONS, **options)
            contenders[count] = _stepper(stack.enter_context(closing(vector)), steps // turns)
        return in_turns(contenders, turns, clock)


def callers_share(size: Size) -> Iterator[Row]:
    """Its inverse is the number of cores that one calling process can keep busy."""
    envs = 4 * size.envs
    counts = [2, min(size.many_workers, envs)]
    cost = _cost_by_workers(counts, envs, size.steps or _STEPS, time.process_time)
    for count in counts:
        yield Row(
            f"The caller's CPU time with {envs} environments and {count} workers",
            f"{cost[count] / cost[None]:.2%} of a single environment's step",
            f"{cost[count] * 1e6:.1f} and {cost[None] * 1e6:.0f} µs per environment step",
        )


def two_against_one(size: Size) -> Iterator[Row]:
    for mode, envs, steps in (
        ("state", 4 * size.envs, _STEPS),
        ("pixels", size.envs, _STEPS_WITH_IMAGES),
    ):
        cost = _cost_by_workers([1, 2], envs, size.steps or steps, time.perf_counter, obs_mode=mode)
        yield Row(
            f"Two workers against one, {envs} environments, {mode}",
            f"{cost[1] / cost[2]:.2f}x",
            f"{1 / cost[2]:.0f} and {1 / cost[1]:.0f} steps/s",
        )
