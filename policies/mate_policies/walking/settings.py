"""The settings of a run of `mate train walker`. Every value is checked here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.files import user_path
from mate_envs.base.options import flag, number, whole_number

#: The value of `start` for a run that starts from random weights.
ZERO = "zero"
#: Each iteration of PPO learns from this many ticks of every robot.
TICKS = 24
#: The checkpoint of the shipped walker. A clone has it, but the wheel does not.
COMMITTED = Path(__file__).parents[2] / "walker" / "checkpoint.pt"

_MAX_STEPS = 10**11
_MAX_ROBOTS = 16_384
_MAX_SCHEDULE_LENGTH = 100
_MAX_DEFAULT_CRITIC_FIRST = 600_000


@dataclass(frozen=True)
class Settings:
    """What to train. `settings_from` makes them from a user's values.

    A *step* is one tick of one robot. A *schedule* has values at even shares of `steps`, and
    changes geometrically between them.

    Attributes:
        start: A checkpoint, a run's folder, or `ZERO`.
        whole_body: Whether to train the networks that squat and lean, and not those that walk.
        steps: The steps of PPO.
        seed: The seed of all randomness.
        payload_kg: The largest mass that a hand holds.
        backpack_kg: The largest mass that is added to the torso.
        push_n: The largest steady force on both hands together.
        exploration: The schedule of the noise on the actions.
        kl: The schedule of the policy's change per iteration.
        coarse: The first share of the run, which takes physics steps of twice the length.
        critic_first: The first steps, in which only the critic and the estimator learn.
        imitation_steps: The steps of imitation before PPO.
        teacher: The teacher's ONNX file, if its package is not installed.
        robots: How many robots are simulated at once.
        threads: The number of threads. 0 uses every core.
    """

    start: str = str(COMMITTED)
    whole_body: bool = False
    steps: int = 5_000_000
    seed: int = 0
    payload_kg: float = 1.5
    backpack_kg: float = 2.0
    push_n: float = 48.0
    exploration: Sequence[float] = (0.08, 0.07)
    kl: Sequence[float] = (0.004, 0.0005)
    coarse: float = 0.0
    critic_first: int = 0
    imitation_steps: int = 0
    teacher: str = ""
    robots: int = 2048
    threads: int = 0

    def __post_init__(self) -> None:
        whole_number("steps", self.steps, 1, _MAX_STEPS)
        whole_number("seed", self.seed, 0, 2**32 - 1)
        whole_number("robots", self.robots, 2, _MAX_ROBOTS)
        whole_number("threads", self.threads, 0, 1024)
        whole_number("critic_first", self.critic_first, 0, _MAX_STEPS)
        whole_number("imitation_steps", self.imitation_steps, 0, 10**8)
        number("payload_kg", self.payload_kg, 0, 10)
        number("backpack_kg", self.backpack_kg, 0, 20)
        number("push_n", self.push_n, 0, 200)
        number("coarse", self.coarse, 0, 1)
        _check_schedule("exploration", self.exploration)
        _check_schedule("kl", self.kl)
        _check_path("start", self.start)
        _check_path("teacher", self.teacher)
        if flag("whole_body", self.whole_body) and (self.start == ZERO or self.imitation_steps):
            raise InputError(
                "A whole-body walker builds on one that walks, and has no teacher. Train that one "
                "first, with --from zero, and then give its run to --from."
            )

        critic_iterations = math.ceil(self.critic_first / self.iteration_steps)
        if critic_iterations * self.iteration_steps >= self.steps:
            raise InputError(
                f"The actor would learn nothing in {self.steps} steps, since critic_first is "
                f"{self.critic_first} and an iteration takes {self.iteration_steps}."
            )

    @property
    def iteration_steps(self) -> int:
        """The steps in one iteration of PPO."""
        return TICKS * self.robots

    def at(self, schedule: Sequence[float], done: int) -> float:
        """Returns the value of `schedule` after `done` steps."""
        shares = np.linspace(0, 1, len(schedule))
        return math.exp(np.interp(done / self.steps, shares, np.log(schedule)))


def _check_schedule(name: str, values: object) -> None:
    if not isinstance(values, list | tuple) or not 0 < len(values) <= _MAX_SCHEDULE_LENGTH:
        raise InputError(
            f"{name} must be a list of 1 to {_MAX_SCHEDULE_LENGTH} numbers, such as [0.1, 0.05], "
            f"not {values!r:.60}."
        )
    for value in values:
        number(f"Each value of {name}", value, 1e-5, 1)


def _check_path(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a path, not {value!r}.")


_DEFAULTS_FROM_ZERO: dict[str, object] = {
    "steps": 20_000_000,
    "exploration": (0.22, 0.17, 0.13, 0.095, 0.07),
    "kl": (0.02, 0.016, 0.012, 0.006, 0.0005),
    "coarse": 0.7,
    "imitation_steps": 750_000,
}
_DEFAULTS_FOR_THE_WHOLE_BODY: dict[str, object] = {
    "steps": 12_000_000,
    "push_n": 30.0,
    "exploration": (0.18, 0.15, 0.12, 0.09, 0.07),
    "kl": (0.02, 0.016, 0.012, 0.006, 0.0005),
    "coarse": 0.8,
    "robots": 1024,
}


def settings_from(given: Mapping[str, object]) -> Settings:
    """Make the settings of a run.

    Args:
        given: The values that the user gave, by name.

    Returns:
        The settings. The defaults depend on what the run trains, on its start and on its length.
    """
    names = [field.name for field in fields(Settings)]
    unknown_names = sorted(given.keys() - names)
    if unknown_names:
        raise unknown("setting of the walker", unknown_names[0], names)

    values = dict(given)
    if given.get("start") == ZERO:
        values = _DEFAULTS_FROM_ZERO | values
    elif given.get("whole_body") is True:
        values = _DEFAULTS_FOR_THE_WHOLE_BODY | values
    for name in ("start", "teacher"):
        path = values.get(name)
        # Other paths are left as they are, because ./zero must not become zero.
        if isinstance(path, str) and path.startswith("~"):
            values[name] = str(user_path(path))

    steps = whole_number("steps", values.get("steps", Settings.steps), 1, _MAX_STEPS)
    robots = whole_number("robots", values.get("robots", Settings.robots), 2, _MAX_ROBOTS)
    if steps > TICKS * robots:  # a run of one iteration has none to spare for the critic
        values.setdefault("critic_first", min(steps // 20, _MAX_DEFAULT_CRITIC_FIRST))
    return Settings(**values)  # type: ignore[arg-type]  # Settings checks each value's type
