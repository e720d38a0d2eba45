"""Turns signals into weights. The formula and its constants are our own."""

import itertools
import math
import warnings
from dataclasses import dataclass

import numpy as np

from mate_data.eais.recording import Recording
from mate_data.eais.signals import Scales
from mate_envs.base.arrays import Array
from mate_envs.base.options import number, whole_number

#: The lowest weight. It is above zero, since waiting for a partner must still be learned.
FLOOR = 0.1
MAX_ACTION_STEPS = 10_000
#: How much the scene's motion counts beside the robot's own.
_OBJECT_SHARE = 0.25
_SWITCH_BONUS = 1.0
_SIZE_CHANGE_BONUS = 1.0
_EVENT_BONUS = 2.0
MAX_WEIGHT = 1 + _SWITCH_BONUS + _SIZE_CHANGE_BONUS + _EVENT_BONUS
#: A large dataset is weighed in blocks of whole episodes, with about this many frames each.
_BLOCK_FRAMES = 8_000
#: Its units are measured on evenly spaced episodes, with about this many frames in all.
_SAMPLE_FRAMES = 100_000


@dataclass(frozen=True)
class Weights:
    """The two factors of the weight of the window that begins at each frame.

    Attributes:
        progress: From `FLOOR`, where nothing moves, to 1. Shape (frames,).
        interaction: From 1 to 5: higher at switches, changes of pace and events. Shape (frames,).
        doubt: Why idle windows could not be told from busy ones, or `""` if they could.
    """

    progress: Array
    interaction: Array
    doubt: str = ""

    @property
    def product(self) -> Array:
        """The weights themselves, of shape (frames,)."""
        return self.progress * self.interaction

    def select(self, frames: Array) -> "Weights":
        """Returns the weights of some `frames`, given as a mask."""
        return Weights(self.progress[frames], self.interaction[frames], self.doubt)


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
    """Compute a sampling weight for each frame of a whole dataset.

    A frame weighs more if something happens in the actions that a policy would execute from it.
    The units and origins of the entries do not matter. If it cannot tell idle from busy, it warns.

    Args:
        action: The actions, of shape (frames, entries).
        state: What the robot measures of itself, of shape (frames, entries).
        n_action_steps: How many actions of each chunk the policy executes.
        fps: The frames per second.
        objects: Anything that describes the scene, of shape (frames, entries).
        events: Above zero where the frame's action made or broke a grasp or a contact, of shape
            (frames,) or (frames, kinds).
        episode: The number of each frame's episode, of shape (frames,). Without it, all frames
            are one episode.

    Returns:
        The weights, from 0.1 to 5, of shape (frames,).
    """
    recording = Recording.checked(action, state, objects, events, episode)
    return dataset_weights(recording, n_action_steps, fps).product


def check_action_steps(n_action_steps: int) -> None:
    """Refuses an `n_action_steps` that is out of range."""
    whole_number("n_action_steps", n_action_steps, 1, MAX_ACTION_STEPS)


def dataset_weights(recording: Recording, n_action_steps: int, fps: float) -> Weights:
    """Weigh each window of a dataset, in the dataset's own units.

    Args:
        recording: The whole dataset.
        n_action_steps: The length of the executed prefix, in frames.
        fps: The frames per second.

    Returns:
        The weights.
    """
    check_action_steps(n_action_steps)
    fps = number("fps", fps, 0.01, 10_000)
    episode_stops, episode_numbers = np.unique(recording.last_frames() + 1, return_inverse=True)
    stride = math.ceil(len(recording) / _SAMPLE_FRAMES)
    sample = recording.select(episode_numbers % stride == 0)
    scales = Scales.of(sample, n_action_steps, fps)
    if scales.doubt:
        message = f"EAIS cannot tell idle from busy in this dataset: {scales.doubt}."
        warnings.warn(f"{message} Expect no gain over uniform sampling.", stacklevel=2)
    blocks = [window_weights(recording.select(block), scales) for block in _blocks(episode_stops)]
    return Weights(
        progress=np.concatenate([block.progress for block in blocks]),
        interaction=np.concatenate([block.interaction for block in blocks]),
        doubt=scales.doubt,
    )


def window_weights(recording: Recording, scales: Scales) -> Weights:
    """Weigh each window by its executed prefix alone.

    Args:
        recording: Whole episodes.
        scales: The dataset's units.

    Returns:
        The weights.
    """
    signals = scales.signals(recording)
    motion = np.maximum(_gate(signals.own_motion), _OBJECT_SHARE * _gate(signals.object_motion))
    progress = FLOOR + (1 - FLOOR) * motion

    early = signals.early_size
    late = signals.late_size
    starts_or_stops = np.abs(_gate(late) - _gate(early))
    switch = np.maximum(signals.has_flip, starts_or_stops)
    size_change = np.abs(late - early) / (1 + late + early)
    interaction = (
        1
        + _SWITCH_BONUS * switch
        + _SIZE_CHANGE_BONUS * size_change
        + _EVENT_BONUS * signals.has_event
    )
    return Weights(progress, interaction)


def effective_sample_size(weights: Array) -> float:
    """Returns how many equal frames carry as much information as these `weights` (Kish)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _gate(motion: Array) -> Array:
    """Near 0 for standing still, and 1 for clear motion."""
    return np.minimum(1, motion**2)


def _blocks(episode_stops: Array) -> list[slice]:
    """Cut the frames into blocks of whole episodes, given the frame after each episode."""
    block_numbers = episode_stops // _BLOCK_FRAMES
    last_in_block = np.flatnonzero(np.diff(block_numbers))
    cuts = [0, *episode_stops[last_in_block], episode_stops[-1]]
    return [slice(start, stop) for start, stop in itertools.pairwise(cuts)]
