"""What each entry of a dataset's vectors is: a target, a speed, a switch, or only jitter."""

from dataclasses import dataclass

import numpy as np

from mate_data.eais.recording import Recording
from mate_envs.base.arrays import Array

#: Entries are compared with themselves, and the state's activity is summed, over this time.
_LAG_S = 0.5
#: An entry's gain is autocorrelation ** power / standard deviation.
_AUTOCORRELATION_POWER = 4
#: An entry with a lower autocorrelation is mostly jitter.
_STEADY_AUTOCORRELATION = 0.3
#: An entry is two-valued if, in 85% of the frames, it lies in the outer tenth of its range.
_NEAR_END = 0.1
_TWO_VALUED_SHARE = 0.85
#: From this correlation on, a state entry is the measurement of an action entry.
_MEASURED = 0.9
#: Below this one, the state says nothing of an action entry.
_UNRELATED = 0.5
#: An entry is at its rest within this many standard deviations.
_AT_REST = 0.25
#: A speed is at its rest in this share of the frames in which the robot stands still.
_RESTING_WHILE_STILL = 0.98
#: One of which the state says nothing needs only this share.
_RESTING_IF_UNRELATED = 0.3
#: The robot stands still in the lowest 35% of the range between these quantiles of its activity.
_ACTIVITY_QUANTILES = (0.02, 0.9)
_STILL_SHARE_OF_RANGE = 0.35
#: A shorter path of an entry, in standard deviations, is as good as none.
_SHORTEST_PATH = 0.01
#: A smaller standard deviation, relative to the entry's size, is only rounding.
_LEAST_SPREAD = 1e-5


@dataclass(frozen=True)
class Entries:
    """What a dataset's numbers say of its entries. No name and no unit is needed.

    Attributes:
        action_gains: The factor for each entry of the action.
        state_gains: The factor for each entry of the state.
        object_gains: The factor for each entry of the scene.
        is_speed: Which action entries command a speed, so that holding one is motion. The others
            are targets.
        rest: The value of each action entry while the robot stands still.
        is_two_valued: Which action entries are almost always near an end of their range.
        middle: The middle of each action entry's range.
        is_only_jitter: Whether entries vary, but none keeps its value for long.
    """

    action_gains: Array
    state_gains: Array
    object_gains: Array
    is_speed: Array
    rest: Array
    is_two_valued: Array
    middle: Array
    is_only_jitter: bool

    @classmethod
    def of(cls, recording: Recording, fps: float) -> "Entries":
        """Returns the entries of a `recording` with `fps` frames per second."""
        lag = max(1, round(_LAG_S * fps))
        later = np.minimum(np.arange(len(recording)) + lag, recording.last_frames())
        action = recording.action.astype(float)
        action_scores = _standardised(action)
        state_scores = _standardised(recording.state)
        of_action = _autocorrelation(action_scores, later)
        of_state = _autocorrelation(state_scores, later)
        of_objects = _autocorrelation(_standardised(recording.objects), later)

        low = action.min(axis=0)
        high = action.max(axis=0)
        is_near_end = np.minimum(action - low, high - action) <= _NEAR_END * (high - low)
        is_two_valued = (is_near_end.mean(axis=0) >= _TWO_VALUED_SHARE) & (of_action > 0)

        is_still = _is_still(state_scores if state_scores.any() else action_scores, later)
        varies = action_scores.any() or state_scores.any()
        steadiest = np.append(of_action, of_state).max()
        return cls(
            action_gains=_gains(action, of_action),
            state_gains=_gains(recording.state, of_state),
            object_gains=_gains(recording.objects, of_objects),
            is_speed=_is_speed(action_scores, state_scores, is_still, is_two_valued),
            rest=np.median(action[is_still], axis=0),
            is_two_valued=is_two_valued,
            middle=(low + high) / 2,
            is_only_jitter=bool(varies and steadiest < _STEADY_AUTOCORRELATION),
        )


def sums_before(values: Array) -> Array:
    """Returns, at index t, the sum of the `values` before t. So a window takes one subtraction."""
    zero = np.zeros((1, *values.shape[1:]))
    return np.concatenate([zero, np.cumsum(values, axis=0, dtype=float)])


def _standardised(values: Array) -> Array:
    """Each entry with mean 0 and standard deviation 1, or all zeros if it does not vary."""
    values = values.astype(float)
    spread = values.std(axis=0)
    varies = spread > _LEAST_SPREAD * np.abs(values).max(axis=0, initial=0)
    centred = np.where(varies, values - values.mean(axis=0), 0)
    return centred / np.where(varies, spread, 1)


def _autocorrelation(scores: Array, later: Array) -> Array:
    """From 0 to 1. Jitter hardly correlates with itself at the frames `later`."""
    frames = np.flatnonzero(later > np.arange(len(later)))
    if not len(frames):
        return np.zeros(scores.shape[1])
    changes = scores[later[frames]] - scores[frames]
    mean_square_change = np.square(changes).sum(axis=0) / len(frames)
    return np.where(scores.any(axis=0), np.clip(1 - mean_square_change / 2, 0, 1), 0)


def _gains(values: Array, autocorrelation: Array) -> Array:
    spread = np.where(autocorrelation > 0, values.std(axis=0, dtype=float), 1)
    return autocorrelation**_AUTOCORRELATION_POWER / spread


def _is_still(scores: Array, later: Array) -> Array:
    """Whether the robot stands still from each frame to its frame in `later`.

    Here shaking counts too, since it may be all that the state shows of a walk. The logarithm keeps
    an entry that always shakes from hiding those that do so only at times.
    """
    frames = np.arange(len(later))
    path_before = sums_before(np.abs(np.diff(scores, axis=0)))
    activity = np.log(path_before[later] - path_before[frames] + _SHORTEST_PATH).mean(axis=1)
    is_whole = later - frames == (later - frames).max()  # not cut short by its episode's end
    quiet, busy = np.quantile(activity[is_whole], _ACTIVITY_QUANTILES)
    return is_whole & (activity <= quiet + _STILL_SHARE_OF_RANGE * (busy - quiet))


def _is_speed(
    action_scores: Array, state_scores: Array, is_still: Array, is_two_valued: Array
) -> Array:
    """A robot that stands still has its speeds at one value, but its targets anywhere.

    That also holds for the target of a finger that an object keeps from following it.
    """
    while_still = action_scores[is_still]
    is_at_rest = np.abs(while_still - np.median(while_still, axis=0)) <= _AT_REST
    correlations = action_scores.T @ state_scores / len(action_scores)
    best = np.abs(correlations).max(axis=1, initial=0)
    # The state of a robot on wheels may not show that it drives, and so looks still.
    is_unrelated = (best < _UNRELATED) & state_scores.any()
    needed = np.where(is_unrelated & ~is_two_valued, _RESTING_IF_UNRELATED, _RESTING_WHILE_STILL)
    return (best < _MEASURED) & (is_at_rest.mean(axis=0) >= needed)
