"""Measures what happens in each window's executed prefix, in units taken from the dataset."""

from dataclasses import dataclass, replace

import numpy as np

from mate_data.eais.recording import Recording
from mate_envs.base.arrays import Array

#: An entry's gain is autocorrelation(lag) ** power / standard deviation.
_AUTOCORRELATION_LAG_S = 0.5
_AUTOCORRELATION_POWER = 4
#: From this correlation on, a state entry counts as the measurement of an action entry.
_MEASURED_CORRELATION = 0.9
#: An entry is two-valued if, in 85% of the frames, it lies in the outer tenth of its range.
_NEAR_END = 0.1
_TWO_VALUED_SHARE = 0.85
#: The unit of a kind of motion is 0.25 times its 90th percentile over the dataset.
_UNIT_SHARE = 0.25
_BUSY_QUANTILE = 0.9
#: A smaller standard deviation, relative to the entry's size, is only rounding.
_LEAST_SPREAD = 1e-5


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
        action_gains: The factor for each entry of the action.
        state_gains: The factor for each entry of the state.
        object_gains: The factor for each entry of the scene.
        is_speed: Which action entries command a speed, so that holding one is motion. They are
            those that no state entry follows. The others are targets.
        rest: The median of each action entry, from which a speed is measured.
        is_two_valued: Which action entries are almost always near an end of their range.
        middle: The middle of each action entry's range.
        own_unit: The unit of the robot's motion.
        object_unit: The unit of the scene's motion.
        action_unit: The unit of the action's size.
    """

    n_action_steps: int
    action_gains: Array
    state_gains: Array
    object_gains: Array
    is_speed: Array
    rest: Array
    is_two_valued: Array
    middle: Array
    own_unit: float = 1.0
    object_unit: float = 1.0
    action_unit: float = 1.0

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
        lag = max(1, round(_AUTOCORRELATION_LAG_S * fps))
        later = np.minimum(np.arange(len(recording)) + lag, recording.last_frames())
        action_gains = _gains(recording.action, later)

        action = recording.action.astype(float)
        low = action.min(axis=0)
        high = action.max(axis=0)
        is_near_end = np.minimum(action - low, high - action) <= _NEAR_END * (high - low)
        is_two_valued = (is_near_end.mean(axis=0) >= _TWO_VALUED_SHARE) & (action_gains > 0)

        correlation = _standardised(action).T @ _standardised(recording.state) / len(action)
        best_correlation = np.abs(correlation).max(axis=1, initial=0)
        without_units = cls(
            n_action_steps=n_action_steps,
            action_gains=action_gains,
            state_gains=_gains(recording.state, later),
            object_gains=_gains(recording.objects, later),
            is_speed=(best_correlation < _MEASURED_CORRELATION) & ~is_two_valued,
            rest=np.median(action, axis=0),
            is_two_valued=is_two_valued,
            middle=(low + high) / 2,
        )
        signals = without_units.signals(recording)
        return replace(
            without_units,
            own_unit=_unit(signals.own_motion),
            object_unit=_unit(signals.object_motion),
            action_unit=_unit(signals.late_size),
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
        episode_end = recording.last_frames()
        first = np.arange(len(recording))
        last = np.minimum(first + self.n_action_steps - 1, episode_end)
        after = np.minimum(first + self.n_action_steps, episode_end)

        action = (recording.action - self.rest) * self.action_gains
        targets = action[:, ~self.is_speed]
        speed_sums = _sums_before(action[:, self.is_speed])
        whole_size = _action_size(targets, speed_sums, first, last)
        early_size = _action_size(targets, speed_sums, first, (first + last) // 2)
        late_size = _action_size(targets, speed_sums, (first + last + 1) // 2, last)
        state_change = _net_change(recording.state, self.state_gains, after)
        object_change = _net_change(recording.objects, self.object_gains, after)

        is_high = recording.action[:, self.is_two_valued] > self.middle[self.is_two_valued]
        flips_before = _sums_before(np.diff(is_high, axis=0).any(axis=1))
        events_before = _sums_before((recording.events > 0).any(axis=1))
        return Signals(
            own_motion=np.hypot(whole_size, state_change) / self.own_unit,
            object_motion=object_change / self.object_unit,
            early_size=early_size / self.action_unit,
            late_size=late_size / self.action_unit,
            has_flip=flips_before[last] > flips_before[first],
            has_event=events_before[last + 1] > events_before[first],
        )


def _standardised(values: Array) -> Array:
    """Each entry with mean 0 and standard deviation 1, or all zeros if it does not vary."""
    values = values.astype(float)
    spread = values.std(axis=0)
    varies = spread > _LEAST_SPREAD * np.abs(values).max(axis=0, initial=0)
    centred = np.where(varies, values - values.mean(axis=0), 0)
    return centred / np.where(varies, spread, 1)


def _gains(values: Array, later: Array) -> Array:
    """One over each entry's standard deviation, and less for an entry that is mostly jitter.

    Jitter forgets its value quickly: it hardly correlates with itself at the frames `later`.
    """
    scores = _standardised(values)
    frames = np.flatnonzero(later > np.arange(len(later)))
    changes = scores[later[frames]] - scores[frames]
    mean_square_change = np.square(changes).sum(axis=0) / max(1, len(frames))
    varies = scores.any(axis=0)
    autocorrelation = np.where(varies, np.clip(1 - mean_square_change / 2, 0, 1), 0)
    spread = np.where(autocorrelation > 0, values.std(axis=0, dtype=float), 1)
    return autocorrelation**_AUTOCORRELATION_POWER / spread


def _unit(motion: Array) -> float:
    """How much motion counts as 1."""
    busy = float(np.quantile(motion, _BUSY_QUANTILE))
    if busy == 0:  # motion is rare
        busy = float(motion.max())
    return _UNIT_SHARE * busy or 1.0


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


def _sums_before(values: Array) -> Array:
    """Entry t is the sum of the values before frame t, so a window's sum is one subtraction."""
    zero = np.zeros((1, *values.shape[1:]))
    return np.concatenate([zero, np.cumsum(values, axis=0, dtype=float)])
