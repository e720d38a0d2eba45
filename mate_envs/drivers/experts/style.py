"""How one expert differs from another: its pace, its precision and the noise on its actions."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import number
from mate_envs.robot.actions import STANDARD, ActionLayout

_LIMITS = {
    "pace": (0.5, 1.5),
    "hesitation": (0, 5),
    "placement": (0, 0.04),
    "noise": (0, 0.1),
    "veer": (0, 1),
    "pauses": (0, 30),
}
#: A pause lasts this long, and then for an exponentially distributed time with the second mean.
#: Both are fitted to the operator of a public G1 dataset: see docs/reference/eais_study.md.
_SHORTEST_PAUSE_S = 0.3
_MEAN_EXTRA_PAUSE_S = 0.27
_TREMOR_TIME_CONSTANT_S = 0.5
_VEER_TIME_CONSTANT_S = 1.5
#: The standard deviation that a veer of 1 adds to the forward, leftward and turning speed.
_VEER_STD = np.array([0.25, 0.25, 0.6])
#: The speeds from which a veer has its full size.
_FULL_SPEED = np.array([0.5, 0.5, 0.8])


@dataclass(frozen=True)
class Style:
    """The options of an expert.

    Attributes:
        pace: A factor, from 0.5 to 1.5, on how fast it walks and reaches.
        hesitation: The longest pause that it may take before each part of its job, up to 5 s.
        placement: How far it may aim beside the place where it puts something, on each axis, up
            to 0.04 m.
        noise: The standard deviation, up to 0.1, of the noise on its arm targets (rad) and, while
            it walks, on its speeds (m/s, rad/s).
        veer: How far it strays from its path while it walks fast, from 0 to 1. The recorded
            labels then show the way back.
        pauses: How many times, up to 30, it stops for a moment in a minute of work. Unlike
            `hesitation`, these pauses come in the middle of a walk or a reach.
    """

    pace: float = 1.0
    hesitation: float = 0.0
    placement: float = 0.0
    noise: float = 0.0
    veer: float = 0.0
    pauses: float = 0.0

    def __post_init__(self) -> None:
        for name, (low, high) in _LIMITS.items():
            value = number(name, getattr(self, name), low, high)
            object.__setattr__(self, name, value)  # the class is frozen

    @classmethod
    def of(cls, options: Mapping[str, float]) -> "Style":
        """Returns the style with these `options`. A wrong name gets an error that lists all."""
        for name in options:
            if name not in _LIMITS:
                raise unknown("option of the expert", name, _LIMITS)
        return cls(**options)

    @classmethod
    def parse(cls, text: str) -> "Style":
        """Returns the style that `text`, such as `"pace=0.8,noise=0.02"`, describes."""
        assignments = [part.split("=") for part in text.split(",") if part.strip()]
        try:
            options = {name.strip(): float(value) for name, value in assignments}
        except ValueError:
            raise InputError(
                f"An expert's options look like 'expert:pace=0.8,noise=0.02', not {text!r}."
            ) from None
        return cls.of(options)

    def unusual(self) -> dict[str, float]:
        """Returns the options that are not at their defaults."""
        return {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if getattr(self, field.name) != field.default
        }


#: The late and sloppy expert, whose name as a driver is `sloppy`.
SLOPPY = Style(pace=0.75, hesitation=3, placement=0.04, noise=0.02)


def _ornstein_uhlenbeck_step(
    noise: Array, step_s: float, time_constant_s: float, rng: np.random.Generator
) -> Array:
    """Advance noise that has unit variance and is correlated in time."""
    decay = np.exp(-step_s / time_constant_s)
    return decay * noise + np.sqrt(1 - decay**2) * rng.standard_normal(len(noise))


class Pauses:
    """The style's `pauses`.

    Args:
        rng: The source of their starts and lengths.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._left_s = 0.0

    def is_pausing(self, per_minute: float, step_s: float) -> bool:
        """Advance by one step of `step_s` seconds. Returns whether the expert rests during it."""
        if self._left_s < step_s / 2:
            if not per_minute or self._rng.random() >= per_minute * step_s / 60:
                return False
            self._left_s = _SHORTEST_PAUSE_S + self._rng.exponential(_MEAN_EXTRA_PAUSE_S)
        self._left_s -= step_s
        return True


class Tremor:
    """The style's `noise`. It changes slowly, because the servos would filter white noise out.

    Args:
        rng: The source of the noise.
        layout: The layout of the actions.
    """

    def __init__(self, rng: np.random.Generator, layout: ActionLayout = STANDARD) -> None:
        self._rng = rng
        self._layout = layout
        self._noise = np.zeros(layout.size)

    def __call__(self, action: Array, size: float, step_s: float) -> Array:
        """Add one step's noise.

        Args:
            action: One robot's action.
            size: The noise's standard deviation.
            step_s: The length of the step in seconds.

        Returns:
            A new float32 action within its bounds.
        """
        layout = self._layout
        self._noise = _ornstein_uhlenbeck_step(
            self._noise, step_s, _TREMOR_TIME_CONSTANT_S, self._rng
        )
        scale = np.zeros(layout.size)
        scale[layout.arms] = size
        if action[layout.velocity].any():
            scale[layout.velocity] = size
        return np.clip(action + scale * self._noise, layout.low, layout.high).astype(np.float32)


class Veer:
    """The style's `veer`: slower and larger than a tremor, and on the speeds alone.

    It fades as the robot slows down near its goal.

    Args:
        rng: The source of the noise.
        layout: The layout of the actions.
    """

    def __init__(self, rng: np.random.Generator, layout: ActionLayout = STANDARD) -> None:
        self._rng = rng
        self._layout = layout
        self._noise = rng.standard_normal(len(_VEER_STD))

    def __call__(self, action: Array, intended: Array, size: float, step_s: float) -> Array:
        """Add one step's noise.

        Args:
            action: One robot's action.
            intended: The same action without any noise.
            size: The style's `veer`.
            step_s: The length of the step in seconds.

        Returns:
            A new action within its bounds.
        """
        layout = self._layout
        self._noise = _ornstein_uhlenbeck_step(
            self._noise, step_s, _VEER_TIME_CONSTANT_S, self._rng
        )
        share_of_full_speed = min(1, np.linalg.norm(intended[layout.velocity] / _FULL_SPEED))
        veering = action.copy()
        veering[layout.velocity] += size * share_of_full_speed * _VEER_STD * self._noise
        return np.clip(veering, layout.low, layout.high)
