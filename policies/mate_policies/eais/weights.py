"""From signals to weights. The formula and its constants are our own."""

from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.options import number, whole_number
from mate_policies.eais.signals import Recording, Scales

#: Waiting for a partner must still be learned.
FLOOR = 0.1
MAX_ACTION_STEPS = 10_000
_OBJECT_SHARE, _SWITCH, _SIZE_CHANGE, _EVENT = 0.25, 1.0, 1.0, 2.0
_BLOCK_FRAMES, _SAMPLE_FRAMES = 8_000, 100_000


class Weights(NamedTuple):
    """One value per frame, for the window that begins there."""

    progress: Array
    interaction: Array

    @property
    def product(self) -> Array:
        return self.progress * self.interaction


def window_weights(recording: Recording, scales: Scales) -> Weights:
    """A pure function of each window's executed prefix, and of the scales."""
    signals = scales.signals(recording)
    own, objects = np.minimum(1, signals.own_motion**2), np.minimum(1, signals.object_motion**2)
    progress = FLOOR + (1 - FLOOR) * np.maximum(own, _OBJECT_SHARE * objects)
    starts_or_stops = np.abs(np.minimum(1, signals.late**2) - np.minimum(1, signals.early**2))
    size_change = np.abs(signals.late - signals.early) / (1 + signals.late + signals.early)
    switch = np.maximum(signals.flips, starts_or_stops)
    return Weights(
        progress, 1 + _SWITCH * switch + _SIZE_CHANGE * size_change + _EVENT * signals.events
    )


def dataset_weights(recording: Recording, n_action_steps: int, fps: float) -> Weights:
    """``window_weights`` with the recording's own scales, which evenly spaced episodes of a large one give."""
    whole_number("n_action_steps", n_action_steps, 1, MAX_ACTION_STEPS)
    ends, episodes = np.unique(recording.last_rows() + 1, return_inverse=True)
    every = -(-len(episodes) // _SAMPLE_FRAMES)
    scales = Scales.of(
        recording.rows(episodes % every == 0), n_action_steps, number("fps", fps, 0.01, 10_000)
    )
    cuts = np.unique([0, *ends[np.flatnonzero(np.diff(ends // _BLOCK_FRAMES))], len(episodes)])
    blocks = [window_weights(recording.rows(block), scales) for block in map(slice, cuts, cuts[1:])]
    return Weights(*map(np.concatenate, zip(*blocks, strict=True)))


def eais_weights(
    action: Array,
    state: Array | None = None,
    *,
    n_action_steps: int,
    fps: float,
    objects: Array | None = None,
    events: Array | None = None,
    episode: Array | None = None,
) -> Array:
    """One weight per frame of a whole dataset. Every array has one row per frame, and ``episode`` its number."""
    return dataset_weights(
        Recording(action, state, objects, events, episode), n_action_steps, fps
    ).product


def effective_sample_size(weights: Array) -> float:
    """How many equally weighted frames would carry as much information (Kish)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())
