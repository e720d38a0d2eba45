"""What a run of `mate train walker` is told. Every value is checked here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.files import user_path
from mate_envs.base.options import number, whole_number

ZERO, _MOST_STEPS, _MOST_ROBOTS = "zero", 10**11, 16_384
#: Each iteration of PPO learns from this many ticks of every robot.
TICKS = 24
#: In a clone. It is not in the wheel.
COMMITTED = Path(__file__).parents[2] / "walker" / "checkpoint.pt"


@dataclass(frozen=True)
class Settings:
    """``settings_from`` makes them. A step is one tick of one robot."""

    #: A checkpoint, a run's folder, or ``ZERO``.
    start: str = str(COMMITTED)
    steps: int = 5_000_000
    seed: int = 0
    #: The most that a hand holds, that is added to the torso, and that pushes on the hands together.
    payload_kg: float = 1.5
    backpack_kg: float = 2.0
    push_n: float = 48.0
    #: Schedules: values at even shares of ``steps``, with geometric change between them.
    exploration: Sequence[float] = (0.08, 0.07)
    kl: Sequence[float] = (0.004, 0.0005)
    #: The first share of the run takes physics steps of twice the length.
    coarse: float = 0.0
    #: Steps in which only the critic and the estimator learn.
    critic_first: int = 0
    imitation_steps: int = 0
    #: The teacher's ONNX file, if its package is not installed.
    teacher: str = ""
    robots: int = 2048
    #: 0 uses every core.
    threads: int = 0

    def __post_init__(self) -> None:
        whole = {
            "steps": (1, _MOST_STEPS),
            "seed": (0, 2**32 - 1),
            "robots": (2, _MOST_ROBOTS),
            "threads": (0, 1024),
        }
        for name, limits in (
            whole | {"critic_first": (0, _MOST_STEPS), "imitation_steps": (0, 10**8)}
        ).items():
            whole_number(name, getattr(self, name), *limits)
        for name, most in {"payload_kg": 10, "backpack_kg": 20, "push_n": 200, "coarse": 1}.items():
            number(name, getattr(self, name), 0, most)
        for name in ("exploration", "kl"):
            if (
                not isinstance(values := getattr(self, name), list | tuple)
                or not 0 < len(values) <= 100
            ):
                raise InputError(
                    f"{name} must be a list of 1 to 100 numbers, such as [0.1, 0.05], not {values!r:.60}."
                )
            for value in values:
                number(f"Each value of {name}", value, 1e-5, 1)
        for name in ("start", "teacher"):
            if not isinstance(getattr(self, name), str):
                raise InputError(f"{name} must be a path, not {getattr(self, name)!r}.")
        if math.ceil(self.critic_first / self.iteration_steps) * self.iteration_steps >= self.steps:
            raise InputError(
                f"The actor would learn nothing in {self.steps} steps, since critic_first is {self.critic_first} "
                f"and an iteration takes {self.iteration_steps}."
            )

    @property
    def iteration_steps(self) -> int:
        return TICKS * self.robots

    def at(self, schedule: Sequence[float], done: int) -> float:
        """A schedule's value after that many steps."""
        return math.exp(
            np.interp(done / self.steps, np.linspace(0, 1, len(schedule)), np.log(schedule))
        )


_FROM_ZERO: dict[str, Any] = {
    "steps": 20_000_000,
    "exploration": (0.22, 0.17, 0.13, 0.095, 0.07),
    "kl": (0.02, 0.016, 0.012, 0.006, 0.0005),
    "coarse": 0.7,
    "imitation_steps": 750_000,
}


def settings_from(given: Mapping[str, Any]) -> Settings:
    names = [each.name for each in fields(Settings)]
    for name in sorted(given.keys() - names):
        raise unknown("setting of the walker", name, names)
    values = (_FROM_ZERO if given.get("start") == ZERO else {}) | dict(given)
    for name in ("start", "teacher"):
        if isinstance(values.get(name), str) and values[name].startswith(
            "~"
        ):  # ./zero must not become zero
            values[name] = str(user_path(values[name]))
    steps = whole_number("steps", values.get("steps", Settings.steps), 1, _MOST_STEPS)
    iteration = TICKS * whole_number(
        "robots", values.get("robots", Settings.robots), 2, _MOST_ROBOTS
    )
    values.setdefault("critic_first", min(steps // 20, 600_000) if steps > iteration else 0)
    return Settings(**values)
