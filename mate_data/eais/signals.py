"""Measures what happens in each window's executed prefix, in units taken from the dataset."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mate_data.eais.entries import Entries, sums_before
from mate_data.eais.recording import Recording
from mate_envs.base.arrays import Array

#: Motion counts from the dataset's 10th percentile on, since real robots are never quite still.
_STILL_QUANTILE = 0.1
_BUSY_QUANTILE = 0.9
#: More than this share of the 90th percentile is motion, however seldom the robot moves less.
_HIGHEST_STILL_SHARE = 0.3
#: A quarter of the way from still to busy counts as 1, but at least twice the motion of still.
_UNIT_SHARE = 0.25
#: If even the 10th percentile is this share of the 90th, no window stands out as idle.
_ALIKE_SHARE = 0.5


class Unit(NamedTuple):
    """The scale of one kind of motion: up to `still` it is 0, and `size` more is 1."""

    still: float = 0.0
    size: float = 1.0

    @classmethod
    def of(cls, motion: Array) -> "Unit":
        """Returns the scale of a dataset with this `motion` in its windows."""
        still, busy = np.quantile(motion, [_STILL_QUANTILE, _BUSY_QUANTILE]).tolist()
        busy = busy or float(motion.max())  # motion is rare
        still = min(still, _HIGHEST_STILL_SHARE * busy)
        return cls(still, max(_UNIT_SHARE * (busy - still), still) or 1.0)

    def measure(self, motion: Array) -> Array:
        """Returns the `motion` on this scale."""
        return np.maximum(motion - self.still, 0) / self.size


_RAW = Unit()


@dataclass(frozen=True)
class Signals:
    """What happens in each window. Every array has the shape (frames,).

    A motion or a size of 1 is clearly more than standing still.

    Attributes:
        own_motion: How much the robot moves.
        object_motion: How much the scene moves.
        early_size: The size of the action in the first half of the prefix.
        late_size: The size of the action in the second half.
        has_flip: Whether a two-valued entry, such as a grip, crosses its middle.
        has_event: Whether a grasp or a contact is made or broken.
    """

    own_motion: Array
    object_motion: Array
    early_size: Array
    late_size: Array
    has_flip: Array
    has_event: Array


@dataclass(frozen=True)
class Scales:
    """The dataset's units.

    They are constants of the weights, so that a window's weight depends on its own frames alone.

    Attributes:
        n_action_steps: The length of the executed prefix, in frames.
        entries: What each entry is.
        own_unit: The unit of the robot's motion.
        object_unit: The unit of the scene's motion.
        action_unit: The unit of the action's size.
        doubt: Why idle windows cannot be told from busy ones, or `""` if they can.
    """

    n_action_steps: int
    entries: Entries
    own_unit: Unit = _RAW
    object_unit: Unit = _RAW
    action_unit: Unit = _RAW
    doubt: str = ""

    @classmethod
    def of(cls, recording: Recording, n_action_steps: int, fps: float) -> "Scales":
        """Measure the units of a dataset.

        Args:
            recording: The dataset, or a sample of its episodes.
            n_action_steps: The length of the executed prefix, in frames.
            fps: The frames per second.

        Returns:
            The units.
        """
        entries = Entries.of(recording, fps)
        raw = cls(n_action_steps, entries).signals(recording)
        return cls(
            n_action_steps,
            entries,
            own_unit=Unit.of(raw.own_motion),
            object_unit=Unit.of(raw.object_motion),
            action_unit=Unit.of(raw.late_size),
            doubt=_doubt(entries, raw.own_motion),
        )

    def signals(self, recording: Recording) -> Signals:
        """Measure each window of a recording.

        The window at frame t sees the actions t to t + n_action_steps - 1, and the states t to
        t + n_action_steps, as far as its episode goes.

        Args:
            recording: Whole episodes.

        Returns:
            What happens in each window.
        """
        entries = self.entries
        episode_end = recording.last_frames()
        first = np.arange(len(recording))
        last = np.minimum(first + self.n_action_steps - 1, episode_end)
        after = np.minimum(first + self.n_action_steps, episode_end)

        action = (recording.action - entries.rest) * entries.action_gains
        targets = action[:, ~entries.is_speed]
        speed_sums = sums_before(action[:, entries.is_speed])
        whole_size = _action_size(targets, speed_sums, first, last)
        early_size = _action_size(targets, speed_sums, first, (first + last) // 2)
        late_size = _action_size(targets, speed_sums, (first + last + 1) // 2, last)
        state_change = _net_change(recording.state, entries.state_gains, after)
        object_change = _net_change(recording.objects, entries.object_gains, after)

        is_high = recording.action[:, entries.is_two_valued] > entries.middle[entries.is_two_valued]
        flips_before = sums_before(np.diff(is_high, axis=0).any(axis=1))
        events_before = sums_before((recording.events > 0).any(axis=1))
        return Signals(
            own_motion=self.own_unit.measure(np.hypot(whole_size, state_change)),
            object_motion=self.object_unit.measure(object_change),
            early_size=self.action_unit.measure(early_size),
            late_size=self.action_unit.measure(late_size),
            has_flip=flips_before[last] > flips_before[first],
            has_event=events_before[last + 1] > events_before[first],
        )


def _doubt(entries: Entries, own_motion: Array) -> str:
    still, busy = np.quantile(own_motion, [_STILL_QUANTILE, _BUSY_QUANTILE])
    if entries.is_only_jitter:
        return "no entry keeps its value for half a second, so all motion looks like jitter"
    if not own_motion.any():
        return "the robot never moves"
    if still > _ALIKE_SHARE * busy:
        return f"its stillest windows move {still / busy:.0%} as much as its busiest"
    return ""


def _action_size(targets: Array, speed_sums: Array, start: Array, end: Array) -> Array:
    """The targets' net change, joined with the mean speed, from `start` to `end` inclusive.

    What merely wobbles cancels in both.
    """
    frames = end + 1 - start
    mean_speed = (speed_sums[end + 1] - speed_sums[start]) / frames[:, None]
    return np.hypot(_length(targets[end] - targets[start]), _length(mean_speed))


def _net_change(values: Array, gains: Array, after: Array) -> Array:
    """How far the values move from each frame to its frame in `after`."""
    values = values.astype(np.float32, copy=False)
    return _length((values[after] - values) * gains.astype(np.float32))


def _length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
