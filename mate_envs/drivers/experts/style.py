"""How one expert differs from another."""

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
}
_NOISE_MEMORY_S, _VEER_MEMORY_S = 0.5, 1.5
#: The spread of the forward, leftward and turning speed that a veer of 1 adds at full speed.
_VEER, _FULL_SPEED = np.array([0.25, 0.25, 0.6]), np.array([0.5, 0.5, 0.8])


@dataclass(frozen=True)
class Style:
    #: How fast it walks and reaches.
    pace: float = 1.0
    #: The longest pause, in seconds, that it may take before each part of its job.
    hesitation: float = 0.0
    #: How far, in metres on each axis, it may aim beside the place where it puts something.
    placement: float = 0.0
    #: The standard deviation of the noise on its arm targets (rad) and, while it walks, its speeds (m/s, rad/s).
    noise: float = 0.0
    #: How far it strays from its path while it walks fast. The labels then show the way back.
    veer: float = 0.0

    def __post_init__(self) -> None:
        for name, limits in _LIMITS.items():
            object.__setattr__(self, name, number(name, getattr(self, name), *limits))

    @classmethod
    def of(cls, options: dict[str, float]) -> "Style":
        for name in options.keys() - _LIMITS.keys():
            raise unknown("option of the expert", name, _LIMITS)
        return cls(**options)

    @classmethod
    def parse(cls, text: str) -> "Style":
        """From text such as ``pace=0.8,noise=0.02``."""
        try:
            options = {
                name.strip(): float(value)
                for name, value in (p.split("=") for p in text.split(",") if p.strip())
            }
        except ValueError:
            raise InputError(
                f"An expert's options look like 'expert:pace=0.8,noise=0.02', not {text!r}."
            ) from None
        return cls.of(options)

    def unusual(self) -> dict[str, float]:
        """The options that are not at their defaults."""
        return {
            f.name: getattr(self, f.name)
            for f in fields(self)
            if getattr(self, f.name) != f.default
        }


#: The late and sloppy expert, whose name as a driver is ``sloppy``.
SLOPPY = Style(pace=0.75, hesitation=3, placement=0.04, noise=0.02)


class Tremor:
    """Noise that wanders slowly enough for the robot to follow it. White noise would average out in the servos."""

    def __init__(self, rng: np.random.Generator, layout: ActionLayout = STANDARD) -> None:
        self._layout = layout
        self._rng, self._offset = rng, np.zeros(self._layout.size)

    def __call__(self, action: Array, size: float, step_s: float) -> Array:
        kept = np.exp(-step_s / _NOISE_MEMORY_S)
        self._offset = kept * self._offset + np.sqrt(1 - kept**2) * self._rng.standard_normal(
            self._layout.size
        )
        scale = np.zeros(self._layout.size)
        scale[self._layout.arms], scale[self._layout.velocity] = (
            size,
            size * action[self._layout.velocity].any(),
        )
        return np.clip(action + scale * self._offset, self._layout.low, self._layout.high).astype(
            np.float32
        )


class Veer:
    """Slower and larger than a tremor, on the speeds alone. It fades as the robot slows down near its goal."""

    def __init__(self, rng: np.random.Generator, layout: ActionLayout = STANDARD) -> None:
        self._layout = layout
        self._rng, self._offset = rng, rng.standard_normal(3)

    def __call__(self, action: Array, intended: Array, size: float, step_s: float) -> Array:
        kept = np.exp(-step_s / _VEER_MEMORY_S)
        self._offset = kept * self._offset + np.sqrt(1 - kept**2) * self._rng.standard_normal(3)
        haste, action = (
            min(1, np.linalg.norm(intended[self._layout.velocity] / _FULL_SPEED)),
            action.copy(),
        )
        action[self._layout.velocity] += size * haste * _VEER * self._offset
        return np.clip(action, self._layout.low, self._layout.high)
