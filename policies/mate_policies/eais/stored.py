"""A LeRobot dataset's weights, and the file beside it that holds them."""

import functools
import hashlib
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mate_data.exports.eais_files import NOTE, is_edited
from mate_data.store.whole_file import written_whole
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, MateError
from mate_policies.eais.signals import Recording
from mate_policies.eais.weights import Weights, dataset_weights
from mate_policies.tables import ACTION, ENVIRONMENT, STATE, Tables

FORMAT = 1
_EVENTS, _LABEL = "privileged.events", "milestone"


class StaleWeights(MateError):
    """The dataset has changed since its weights were stored."""


class DatasetWeights:
    def __init__(self, tables: Tables, n_action_steps: int) -> None:
        self._tables, self.n_action_steps = tables, n_action_steps
        self.path = tables.root / "meta" / f"eais-{n_action_steps}.parquet"
        #: The columns that the weights come from.
        self.keys = [
            ACTION,
            *(key for key in (STATE, ENVIRONMENT, _EVENTS) if key in tables.features),
        ]
        self._columns = columns = tables.arrays([*self.keys, "episode_index"])
        self.index: Array = columns["index"][:, 0]
        self.episodes: Array = columns["episode_index"][:, 0]
        events = columns.get(_EVENTS)
        if events is not None and _LABEL in tables.names(_EVENTS):  # it comes from the task's rules
            events = np.delete(events, tables.names(_EVENTS).index(_LABEL), axis=1)
        self.recording = Recording(
            columns[ACTION], columns.get(STATE), columns.get(ENVIRONMENT), events, self.episodes
        )

    @functools.cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256(repr((self._tables.fps, self.n_action_steps, self.keys)).encode())
        for values in self._columns.values():
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()

    @property
    def has_event(self) -> Array:
        return np.asarray(self.recording.events).any(axis=1)

    def computed(self) -> Weights:
        return dataset_weights(self.recording, self.n_action_steps, self._tables.fps)

    def is_users_own(self) -> bool:
        """Whether a file is there whose weights were edited, or not written by ``store``."""
        try:
            return self.path.exists() and is_edited(self.path)
        except ValueError:
            return False  # it is damaged

    def store(self, weights: Weights) -> None:
        columns = {"index": self.index, "weight": weights.product, **weights._asdict()}
        note = {
            "format": FORMAT,
            "n_action_steps": self.n_action_steps,
            "data_sha256": self._digest,
        }
        with written_whole(self.path, ".parquet", overwrite=True) as file:
            pq.write_table(
                pa.table(columns, metadata={NOTE: json.dumps(note)}), file, use_dictionary=False
            )

    def stored(self) -> Array | None:
        """The stored ``weight`` of each frame, or None if there is no file for this ``n_action_steps``."""
        if not self.path.exists():
            return None
        advice = f"Run `mate eais` on it again, with --n-action-steps {self.n_action_steps}."
        try:
            table = pq.read_table(self.path)
            note, weights = json.loads(table.schema.metadata[NOTE]), table["weight"].to_numpy()
            version, digest = int(note["format"]), note["data_sha256"]
        except (pa.ArrowException, LookupError, TypeError, ValueError) as error:
            raise StaleWeights(
                f"The weights of {self._tables.root} are damaged. {advice}"
            ) from error
        if version > FORMAT:
            raise InputError(
                f"{self.path} has format {version}, and this MATE reads up to {FORMAT}. Upgrade it."
            )
        if digest != self._digest or len(weights) != len(self.index):
            raise StaleWeights(
                f"The weights of {self._tables.root} are stale: its frames have changed. {advice}"
            )
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise StaleWeights(
                f"The weights of {self._tables.root} are not all above zero. {advice}"
            )
        return weights
