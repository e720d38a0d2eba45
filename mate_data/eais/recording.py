"""The frames that EAIS weighs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

_NUMBER_KINDS = "fiub"


@dataclass(frozen=True)
class Recording:
    """One episode, or several one after the other.

    Every array has the shape (frames, entries). One that the dataset lacks has no entries.

    Attributes:
        action: The actions.
        state: What the robot measures of itself.
        objects: Anything that describes the scene.
        events: Above zero where the frame's action made or broke a grasp or a contact.
        episode: The number of each frame's episode.
    """

    action: Array
    state: Array
    objects: Array
    events: Array
    episode: Array

    @classmethod
    def checked(
        cls,
        action: Array,
        state: ArrayLike | None = None,
        objects: ArrayLike | None = None,
        events: ArrayLike | None = None,
        episode: ArrayLike | None = None,
    ) -> "Recording":
        """Make a recording of a user's arrays, each of shape (frames, ...).

        Args:
            action: The actions.
            state: What the robot measures of itself.
            objects: Anything that describes the scene.
            events: Above zero where a grasp or a contact was made or broken.
            episode: The number of each frame's episode. Without it, all are one episode.

        Returns:
            The recording.

        Raises:
            InputError: If the lengths differ, or a value is not a finite number.
        """
        frames = len(action)
        if not np.size(action):
            raise InputError("EAIS needs at least one frame, and an action with an entry.")
        return cls(
            action=_checked("action", action, frames),
            state=_checked("state", state, frames),
            objects=_checked("objects", objects, frames),
            events=_checked("events", events, frames),
            episode=_checked("episode", episode, frames),
        )

    def __len__(self) -> int:
        return len(self.action)

    def select(self, frames: slice | Array) -> "Recording":
        """Returns a recording of some `frames`, given as a slice or a mask."""
        return Recording(
            self.action[frames],
            self.state[frames],
            self.objects[frames],
            self.events[frames],
            self.episode[frames],
        )

    def last_frames(self) -> Array:
        """Returns for each frame the index of the last frame of its episode."""
        episode_changes = np.diff(self.episode, axis=0).any(axis=1)
        ends = np.flatnonzero(np.append(episode_changes, True))
        lengths = np.diff(ends, prepend=-1)
        return np.repeat(ends, lengths)


def _checked(name: str, given: ArrayLike | None, frames: int) -> Array:
    values = np.zeros((frames, 0)) if given is None else np.asarray(given)
    if len(values) != frames or values.dtype.kind not in _NUMBER_KINDS:
        raise InputError(
            f"EAIS needs {frames} rows of numbers as {name}, as many as there are actions."
        )
    if not np.isfinite(values).all():
        t = np.argwhere(~np.isfinite(values))[0, 0]
        raise InputError(f"The {name} of frame {t} is not finite, so EAIS cannot weigh it.")
    return values.reshape(frames, -1)
