"""What happens inside each window's executed prefix, in units that ``Scales`` takes out of the dataset."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

_STEADY_S, _STEADY_POWER = 0.5, 4
_FOLLOWS = (
    0.9  # the correlation from which a state entry counts as the measurement of an action entry
)
_NEAR_END, _TWO_VALUED = 0.1, 0.85
_BUSY_QUANTILE, _MOVING_SHARE = 0.9, 0.25
_LEAST_SPREAD = 1e-5  # of an entry's size: less is rounding


@dataclass(frozen=True)
class Recording:
    """One episode, or several one after the other. Every array has one row per frame."""

    action: Array
    state: Array | None = None
    #: Anything that describes the scene.
    objects: Array | None = None
    #: Above zero where that frame's action made or broke a grasp or a contact.
    events: Array | None = None
    #: The number of each frame's episode.
    episode: Array | None = None

    def __post_init__(self) -> None:
        count = len(self.action)
        if not count:
            raise InputError("EAIS needs at least one frame.")
        for field in fields(self):
            given = getattr(self, field.name)
            values = np.zeros((count, 0)) if given is None else np.asarray(given)
            if len(values) != count or values.dtype.kind not in "fiub":
                raise InputError(
                    f"EAIS needs {count} rows of numbers as {field.name}, as many as there are actions."
                )
            if not np.isfinite(values).all():
                row = np.argwhere(~np.isfinite(values))[0, 0]
                raise InputError(
                    f"The {field.name} of frame {row} is not finite, so EAIS cannot weigh it."
                )
            object.__setattr__(self, field.name, values.reshape(count, -1))

    def rows(self, chosen: slice | Array) -> "Recording":
        return Recording(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def last_rows(self) -> Array:
        """For each frame, the last row of its episode."""
        changes = np.diff(np.asarray(self.episode), axis=0).any(axis=1)
        ends = np.flatnonzero(np.append(changes, True))
        return np.repeat(ends, np.diff(ends, prepend=-1))


class Signals(NamedTuple):
    """One value per window. A motion of 1 is clearly more than standing still."""

    own_motion: Array
    object_motion: Array
    #: The size of the action in the first and in the second half of the prefix.
    early: Array
    late: Array
    #: Whether a two-valued entry, such as a grip, crosses its middle.
    flips: Array
    events: Array


def _standardised(values: Array) -> Array:
    values = values.astype(float)
    spread = values.std(axis=0)
    varies = spread > _LEAST_SPREAD * np.abs(values).max(axis=0, initial=0)
    return (values - values.mean(axis=0)) * varies / np.where(varies, spread, 1)


def _gains(values: Array, later: Array) -> Array:
    """One over each entry's spread. An entry that forgets its value in half a second is jitter, and gets little."""
    scores, rows = _standardised(values), np.flatnonzero(later > np.arange(len(later)))
    change = np.square(scores[later[rows]] - scores[rows]).sum(axis=0) / max(1, len(rows))
    steadiness = np.clip(1 - change / 2, 0, 1) * scores.any(axis=0)
    return steadiness**_STEADY_POWER / np.where(steadiness > 0, values.std(axis=0, dtype=float), 1)


def _length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _sums(values: Array) -> Array:
    """Row k is the sum of the rows before k."""
    return np.concatenate(
        [np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0, dtype=float)]
    )


@dataclass(frozen=True)
class Scales:
    """The dataset's units. They are constants of the weights, so that a window depends on its own frames alone."""

    n_action_steps: int
    #: By name of the recording's array.
    gains: dict[str, Array]
    #: Action entries that no state entry follows command a speed: holding one is motion. ``rest`` is their median.
    is_speed: Array
    rest: Array
    is_two_valued: Array
    middle: Array
    own_unit: float = 1.0
    object_unit: float = 1.0
    action_unit: float = 1.0

    @classmethod
    def of(cls, recording: Recording, n_action_steps: int, fps: float) -> "Scales":
        later = np.minimum(
            np.arange(len(recording.action)) + max(1, round(_STEADY_S * fps)), recording.last_rows()
        )
        gains = {
            name: _gains(getattr(recording, name), later) for name in ("action", "state", "objects")
        }
        action = recording.action.astype(float)
        correlation = (
            _standardised(action).T @ _standardised(np.asarray(recording.state)) / len(action)
        )
        low, high = action.min(axis=0), action.max(axis=0)
        at_an_end = np.minimum(action - low, high - action) <= _NEAR_END * (high - low)
        is_two_valued = (at_an_end.mean(axis=0) >= _TWO_VALUED) & (gains["action"] > 0)
        is_speed = (np.abs(correlation).max(axis=1, initial=0) < _FOLLOWS) & ~is_two_valued
        raw = cls(
            n_action_steps,
            gains,
            is_speed,
            np.median(action, axis=0),
            is_two_valued,
            (low + high) / 2,
        )
        found = raw.signals(recording)
        own, objects, size = (
            _MOVING_SHARE * float(np.quantile(each, _BUSY_QUANTILE) or each.max()) or 1.0
            for each in (found.own_motion, found.object_motion, found.late)
        )
        return replace(raw, own_unit=own, object_unit=objects, action_unit=size)

    def signals(self, recording: Recording) -> Signals:
        """The window at t sees the actions t to t + He - 1 and the states t to t + He, as far as its episode goes."""
        first, last_rows = np.arange(len(recording.action)), recording.last_rows()
        last, after = (
            np.minimum(first + self.n_action_steps - short, last_rows) for short in (1, 0)
        )
        action = (recording.action - self.rest) * self.gains["action"]
        targets, speeds = action[:, ~self.is_speed], _sums(action[:, self.is_speed])

        def size(start: Array, stop: Array) -> Array:
            """Net movement of the targets, and mean speed: what merely wobbles cancels in both."""
            mean_speed = (speeds[stop + 1] - speeds[start]) / (stop + 1 - start)[:, None]
            return np.hypot(_length(targets[stop] - targets[start]), _length(mean_speed))

        def moved(name: str) -> Array:
            values = getattr(recording, name).astype(np.float32, copy=False)
            return _length((values[after] - values) * self.gains[name].astype(np.float32))

        sides = recording.action[:, self.is_two_valued] > self.middle[self.is_two_valued]
        flips = _sums(np.diff(sides, axis=0).any(axis=1))
        events = _sums((np.asarray(recording.events) > 0).any(axis=1))
        return Signals(
            np.hypot(size(first, last), moved("state")) / self.own_unit,
            moved("objects") / self.object_unit,
            size(first, (first + last) // 2) / self.action_unit,
            size((first + last + 1) // 2, last) / self.action_unit,
            flips[last] > flips[first],
            events[last + 1] > events[first],
        )
