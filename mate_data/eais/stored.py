"""A LeRobot dataset's weights, and the file in its `meta` folder that holds them."""

import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mate_data.datasets.tables import Feature, Tables
from mate_data.eais.columns import Inputs
from mate_data.eais.files import NOTE, is_edited, unedited_files
from mate_data.eais.weights import Weights, check_action_steps, dataset_weights
from mate_data.store.whole_file import written_whole
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, MateError

FORMAT = 1


class StaleWeights(MateError):
    """The dataset has changed since its weights were stored."""


class DatasetWeights:
    """Computes, stores and reads the weights of a dataset.

    Args:
        tables: The dataset.
        n_action_steps: How many actions of each chunk the policy executes.
        action: The columns of the action. By default, those of the stored weights, or those with
            the usual names.
        state: The same for the state.

    Attributes:
        path: The file of the weights. Each `n_action_steps` has its own.
        keys: The columns that the weights come from.
        index: Each frame's index in the dataset, of shape (frames,).
        episodes: The number of each frame's episode, of shape (frames,).
        recording: The frames.
    """

    def __init__(
        self,
        tables: Tables,
        n_action_steps: int,
        action: Sequence[str] = (),
        state: Sequence[str] = (),
    ) -> None:
        self._tables = tables
        self.n_action_steps = n_action_steps
        self.path = _path(tables.root, n_action_steps)
        self._inputs = self._choose_inputs(action, state)
        self.keys = self._inputs.all_keys()
        self._columns = tables.arrays([*self.keys, "episode_index"])
        self.index: Array = self._columns["index"][:, 0]
        self.episodes: Array = self._columns["episode_index"][:, 0]
        self.recording = self._inputs.recording(
            self._columns, tables.features, tables.episode_numbers()
        )

    def _choose_inputs(self, action: Sequence[str], state: Sequence[str]) -> Inputs:
        """The user's columns, or else those that any stored weights came from."""
        features = self._tables.features
        stored = _inputs_of(self.path, features)
        if stored and not action and not state:
            return stored
        for path in self.path.parent.glob("eais-*.parquet"):
            stored = stored or _inputs_of(path, features)
        if stored:
            return Inputs.find(features, action or stored.action, state or stored.state)
        return Inputs.find(features, action, state)

    @functools.cached_property
    def _data_sha256(self) -> str:
        """A hash of all that the weights depend on."""
        settings = (self._tables.fps, self.n_action_steps, self.keys)
        digest = hashlib.sha256(repr(settings).encode())
        for values in self._columns.values():
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()

    @property
    def has_event(self) -> Array:
        """Whether each frame has an event, of shape (frames,)."""
        return self.recording.events.any(axis=1)

    def computed(self) -> Weights:
        """Returns the weights that the frames give, whatever is stored."""
        return dataset_weights(self.recording, self.n_action_steps, self._tables.fps)

    def is_users_own(self) -> bool:
        """Whether the file holds weights that were edited, or not written by `store`."""
        try:
            return self.path.exists() and is_edited(self.path)
        except ValueError:
            return False  # it is damaged

    def store(self, weights: Weights) -> None:
        """Write `weights` to the file, with a hash of the frames that they are for."""
        columns = {
            "index": self.index,
            "weight": weights.product,
            "progress": weights.progress,
            "interaction": weights.interaction,
        }
        note = {
            "format": FORMAT,
            "n_action_steps": self.n_action_steps,
            "data_sha256": self._data_sha256,
            "columns": self._inputs._asdict(),
        }
        table = pa.table(columns, metadata={NOTE: json.dumps(note)})
        with written_whole(self.path, ".parquet", overwrite=True) as file:
            pq.write_table(table, file, use_dictionary=False)

    def stored(self) -> Array | None:
        """Read the weights from the file.

        Returns:
            The weight of each frame, of shape (frames,). None if there is no file.

        Raises:
            StaleWeights: If the file is damaged, or the dataset's frames have changed.
        """
        if not self.path.exists():
            return None
        try:
            table = pq.read_table(self.path)
            weights = table["weight"].to_numpy()
            note = json.loads(table.schema.metadata[NOTE])
            version = int(note["format"])
            data_sha256 = note["data_sha256"]
        except (pa.ArrowException, LookupError, TypeError, ValueError) as error:
            raise self._unusable("damaged") from error
        if version > FORMAT:
            raise InputError(
                f"{self.path} has format {version}, and this MATE reads up to {FORMAT}. Upgrade it."
            )
        if data_sha256 != self._data_sha256 or len(weights) != len(self.index):
            raise self._unusable("stale: its frames, or the columns to use, have changed")
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise self._unusable("not all above zero")
        return weights

    def _unusable(self, reason: str) -> StaleWeights:
        return StaleWeights(
            f"The weights of {self._tables.root} are {reason}. "
            f"Run `mate eais` on it again, with --n-action-steps {self.n_action_steps}."
        )


def _inputs_of(path: Path, features: Mapping[str, Feature]) -> Inputs | None:
    """The columns that the weights in `path` came from, if the dataset still has them."""
    try:
        with path.open("rb") as file:
            note = json.loads(pq.read_schema(file).metadata[NOTE])
        inputs = Inputs(**note["columns"]) if "columns" in note else Inputs.standard(features)
        return inputs if inputs.action and set(inputs.all_keys()) <= features.keys() else None
    except (OSError, LookupError, TypeError, ValueError):  # `stored` says what is wrong
        return None


def add_weights(root: Path, n_action_steps: int) -> None:
    """Computes and stores the weights for `n_action_steps` in the dataset `root`."""
    weights = DatasetWeights(Tables(root), n_action_steps)
    weights.store(weights.computed())


def check_may_store(root: Path, n_action_steps: int) -> None:
    """Refuses a wrong `n_action_steps`, or weights for it in `root` that are the user's own."""
    check_action_steps(n_action_steps)
    path = _path(root, n_action_steps)
    if path.exists() and path not in unedited_files(root):
        raise InputError(
            f"{path} holds weights of your own, or is damaged. Move it, or leave out --eais."
        )


def _path(root: Path, n_action_steps: int) -> Path:
    return root / "meta" / f"eais-{n_action_steps}.parquet"
