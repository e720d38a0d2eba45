"""The columns of a dataset that EAIS reads, by their keys in a LeRobot export."""

from collections.abc import Mapping

import numpy as np

from mate_data.datasets.tables import ACTION, ENVIRONMENT, STATE, Feature, entry_names
from mate_data.eais.recording import Recording
from mate_envs.base.arrays import Array

_EVENTS = "privileged.events"
#: This event is left out: it is a label that the task's rules give.
_MILESTONE = "milestone"


def input_keys(features: Mapping[str, Feature]) -> list[str]:
    """Returns the columns that the weights of a dataset with these `features` come from."""
    return [ACTION, *(key for key in (STATE, ENVIRONMENT, _EVENTS) if key in features)]


def recording_of(
    columns: Mapping[str, Array], features: Mapping[str, Feature], episodes: Array
) -> Recording:
    """Takes the frames that EAIS weighs from a dataset.

    Args:
        columns: Those of `input_keys`, each of shape (frames, entries).
        features: The description of each column.
        episodes: The number of each frame's episode, of shape (frames,).

    Returns:
        The frames.
    """
    events = columns.get(_EVENTS)
    names = entry_names(features, _EVENTS)
    if events is not None and _MILESTONE in names:
        events = np.delete(events, names.index(_MILESTONE), axis=1)
    return Recording.checked(
        columns[ACTION], columns.get(STATE), columns.get(ENVIRONMENT), events, episodes
    )
