"""Times contenders in turns, so that a busy moment of the machine slows all of them alike."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import mujoco

import mate_envs

Name = TypeVar("Name")


class Row(NamedTuple):
    measure: str
    result: str
    detail: str


@dataclass(frozen=True)
class Size:
    """How much is measured. None stands for all that an episode has."""

    steps: int | None = None
    images: int | None = None
    envs: int = 32
    #: How many new processes are timed, of which the median counts.
    processes: int = 3
    #: In how many random looks images are timed.
    looks: int = 100
    #: How many resets with a new look are timed and watched for a growth of memory.
    resets: int = 1000
    #: The share of the large dataset that is built.
    dataset_scale: float = 0.02
    #: So many workers show what each further one costs the caller, also on few cores.
    many_workers: int = 32
    #: The workers of the vector environment whose memory is measured.
    memory_workers: int = 2


def in_turns(
    contenders: Mapping[Name, Callable[[], int]],
    turns: int,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[Name, float]:
    """Seconds per unit of work. A contender works a little, and returns how many units it did."""
    seconds = dict.fromkeys(contenders, 0.0)
    units = dict.fromkeys(contenders, 0)
    for _ in range(turns):
        for name, work in contenders.items():
            start = clock()
            units[name] += work()
            seconds[name] += clock() - start
    return {name: seconds[name] / units[name] for name in contenders}


@contextmanager
def physics_clock() -> Iterator[list[float]]:
    """Adds up the seconds inside MuJoCo's step functions. Its own cost counts as outside them."""
    total, originals = (
        [0.0],
        {name: getattr(mujoco, name) for name in ("mj_step", "mj_step1", "mj_step2")},
    )

    def timed(function: Callable) -> Callable:
        def call(*arguments: object) -> None:
            start = time.perf_counter()
            function(*arguments)
            total[0] += time.perf_counter() - start

        return call

    vars(mujoco).update({name: timed(function) for name, function in originals.items()})
    try:
        yield total
    finally:
        vars(mujoco).update(originals)


def expert_actions(
    task: str, steps: int | None = None, seed: int = 0, **options: object
) -> list[dict]:
    """The actions of a successful episode, or its first `steps`, to replay without experts."""
    env = mate_envs.parallel_env(task, **options)
    env.reset(seed=seed)
    expert = mate_envs.expert(env)
    actions = []
    while env.agents and len(actions) != steps:
        actions.append(expert.act())
        env.step(actions[-1])
    if env.info()["failure"]:
        raise RuntimeError(
            f"The experts fail {task} on seed {seed}, so that episode is not a fair load."
        )
    return actions


def replayer(env: Any, actions: list, turns: int, seed: Any = 0) -> Callable[[], int]:
    """A contender that steps through the episode once in ``turns`` turns."""
    env.reset(seed=seed)
    parts = (
        actions[len(actions) * turn // turns : len(actions) * (turn + 1) // turns]
        for turn in range(turns)
    )

    def work() -> int:
        part = next(parts)
        for action in part:
            env.step(action)
        return len(part)

    return work
