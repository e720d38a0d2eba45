"""The columns of a dataset that EAIS reads."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mate_data.datasets.tables import ACTION, ENVIRONMENT, STATE, Feature, entry_names
from mate_data.eais.recording import Recording
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, unknown

_EVENTS = "privileged.events"
#: This event is left out: it is a label that the task's rules give.
_MILESTONE = "milestone"
#: The names that other datasets use, whole or in parts such as `action.left_arm`.
_ACTION_NAMES = re.compile(r"actions?(\..+)?")
_STATE_NAMES = re.compile(r"(observations?\.)?(states?|qpos|proprio)(\..+)?")
_NUMBER_TYPES = ("float", "int", "uint", "bool")


class Inputs(NamedTuple):
    """The keys of the columns that make up each part of a `Recording`."""

    action: Sequence[str]
    state: Sequence[str]
    objects: Sequence[str]
    events: Sequence[str]

    @classmethod
    def standard(cls, features: Mapping[str, Feature]) -> "Inputs":
        """Returns those of LeRobot's and MATE's own keys that are among the `features`."""
        keys = (ACTION, STATE, ENVIRONMENT, _EVENTS)
        return cls(*([key] if key in features else [] for key in keys))

    @classmethod
    def find(
        cls, features: Mapping[str, Feature], action: Sequence[str] = (), state: Sequence[str] = ()
    ) -> "Inputs":
        """Find the columns of any dataset.

        Args:
            features: The description of each column.
            action: The user's keys for the action. By default, the usual names are looked for.
            state: The same for the state.

        Returns:
            The keys.
        """
        numbers = [
            key for key in features if features[key].get("dtype", "").startswith(_NUMBER_TYPES)
        ]
        for key in (*action, *state):
            if key not in numbers:
                raise unknown("column of numbers", key, numbers)
        standard = cls.standard(features)
        action = action or standard.action or list(filter(_ACTION_NAMES.fullmatch, numbers))
        state = state or standard.state or list(filter(_STATE_NAMES.fullmatch, numbers))
        if not action:
            raise InputError(
                "No column has a usual name for actions. Give `mate eais` one with --action. "
                f"The columns of numbers are: {', '.join(numbers)}."
            )
        return standard._replace(action=list(action), state=list(state))

    def all_keys(self) -> list[str]:
        """Returns the keys of all parts."""
        return [key for part in self for key in part]

    def recording(
        self, columns: Mapping[str, Array], features: Mapping[str, Feature], episodes: Array
    ) -> Recording:
        """Takes the frames that EAIS weighs from a dataset.

        Args:
            columns: Those of `all_keys`, each of shape (frames, entries).
            features: The description of each column.
            episodes: The number of each frame's episode, of shape (frames,).

        Returns:
            The frames.
        """

        def joined(keys: Sequence[str]) -> Array:
            parts = [columns[key] for key in keys]
            return np.hstack(parts) if parts else np.zeros((len(episodes), 0))

        events = joined(self.events)
        names = entry_names(features, _EVENTS)
        if self.events and _MILESTONE in names:
            events = np.delete(events, names.index(_MILESTONE), axis=1)
        return Recording.checked(
            joined(self.action), joined(self.state), joined(self.objects), events, episodes
        )
