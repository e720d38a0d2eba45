"""Reads the columns of a LeRobot dataset from its Parquet files, without LeRobot or PyTorch."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.base.json_file import read_json
from mate_envs.robot.actions import ActionLayout
from mate_envs.robot.actions.lookup import layout_with_names

ACTION = "action"
STATE = "observation.state"
ENVIRONMENT = "observation.environment_state"
#: The key of an image is this, then the camera's name.
IMAGES = "observation.images."
#: A depth image has this before its camera's name.
DEPTH = "depth_"

INFO = "meta/info.json"
STATS = "meta/stats.json"


class Feature(TypedDict, total=False):
    """What a dataset's `meta/info.json` says about one column."""

    dtype: str
    shape: Sequence[int]
    #: The names of a vector's entries. Some datasets sort them into groups.
    names: list[str] | dict[str, list[str]] | None
    info: dict[str, object]


def entry_names(features: Mapping[str, Feature], key: str) -> list[str]:
    """Returns the names of the entries of the vector `key`. Empty if `features` has none."""
    names = features.get(key, {}).get("names") or []
    if isinstance(names, dict) and all(isinstance(group, list) for group in names.values()):
        return [name for group in names.values() for name in group]
    if names and all(isinstance(group, list) for group in names):  # as in Unitree's datasets
        return [name for group in names for name in group]
    return list(names)


def as_array(column: pa.ChunkedArray) -> Array:
    """Returns a `column` of numbers, or of nested lists of them, with shape (frames, numbers)."""
    values = column.combine_chunks()
    while True:
        if hasattr(values.type, "storage_type"):  # an extension type
            values = values.storage
        elif hasattr(values.type, "value_type"):  # a list
            values = values.flatten()
        else:
            return values.to_numpy(zero_copy_only=False).reshape(len(column), -1)


class Tables:
    """The columns of a LeRobot dataset, except for its videos.

    Args:
        dataset: A folder, or the id of a dataset in LeRobot's download folder.

    Attributes:
        root: The dataset's folder.
        fps: Its frames per second.
        version: The version of LeRobot's format.
        features: The description of each column, by key.
    """

    def __init__(self, dataset: str | Path) -> None:
        self.root = _find_dataset(dataset)
        try:
            info = json.loads((self.root / INFO).read_bytes())
            self.fps = float(info["fps"])
            self.version = str(info.get("codebase_version"))
            self.features: dict[str, Feature] = {
                key: Feature(**feature) for key, feature in info["features"].items()
            }
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"The {INFO} of {dataset} is damaged: {error!r}") from error

    @property
    def layout(self) -> ActionLayout | None:
        """The layout of its actions. None if they are another robot's, or several robots'."""
        return layout_with_names(self.names(ACTION))

    def names(self, key: str) -> list[str]:
        """Returns the names of the entries of the vector `key`. Empty if the dataset has none."""
        return entry_names(self.features, key)

    def _files(self) -> list[Path]:
        files = sorted(self.root.glob("data/*/*.parquet"))
        if not files:
            raise InputError(f"{self.root} holds no frames: its data folder has no Parquet files.")
        return files

    def has_column(self, key: str) -> bool:
        """Whether the frames have the column `key`. Some datasets do not list all in `features`."""
        return key in _read_columns(self._files()[0], None).column_names

    def table(self, keys: Sequence[str]) -> pa.Table:
        """Returns the columns `keys` and the column `index`, in the order of the frames.

        If no `index` tells all frames apart, they are numbered in the order of the files.
        """
        missing = [key for key in keys if key not in self.features and not self.has_column(key)]
        if missing:
            raise InputError(f"{self.root} has no column {missing[0]}.")
        has_index = self.has_column("index")
        columns = list(dict.fromkeys(["index", *keys] if has_index else keys))
        parts = [_read_columns(file, columns) for file in self._files()]
        table = pa.concat_tables(parts, promote_options="permissive")
        if has_index:
            index = as_array(table["index"])[:, 0] if len(table) else np.zeros(0)
            if (np.diff(index) > 0).all():
                return table
            if len(np.unique(index)) == len(index):
                return table.take(np.argsort(index))
            table = table.drop_columns("index")
        return table.add_column(0, "index", pa.array(np.arange(len(table))))

    def arrays(self, keys: Sequence[str]) -> dict[str, Array]:
        """Returns the columns `keys` and the column `index`, each with shape (frames, numbers)."""
        table = self.table(keys)
        arrays = {}
        for key in table.column_names:
            try:
                arrays[key] = as_array(table[key])
            except ValueError as error:
                raise InputError(
                    f"{self.root} has no frames, or frames of different sizes in the column {key}."
                ) from error
        return arrays

    def episode_numbers(self) -> Array:
        """Returns each frame's episode, counted anew. Some datasets give several one number."""
        keys = (
            ["episode_index", "frame_index"]
            if self.has_column("frame_index")
            else ["episode_index"]
        )
        columns = self.arrays(keys)
        begins = np.diff(columns["episode_index"][:, 0]) != 0
        if "frame_index" in columns:
            frames = columns["frame_index"][:, 0]
            begins |= frames[1:] < frames[:-1]
        return np.cumsum(np.append(False, begins))

    def fingerprint(self) -> str:
        """Returns a SHA-256 that identifies the dataset, wherever it lies.

        The images are not read: their statistics stand for them.
        """
        actions = self.arrays([ACTION])[ACTION]
        stats_file = self.root / STATS
        stats = read_json(stats_file) if stats_file.is_file() else {}
        description = json.dumps([self.features, stats], sort_keys=True)
        return hashlib.sha256(description.encode() + actions.tobytes()).hexdigest()

    def distinct(self, key: str) -> list[str]:
        """Returns the different texts in the column `key`, sorted. Empty without that column."""
        if key not in self.features:
            return []
        texts = self.table([key])[key].unique().to_pylist()
        return sorted(text for text in texts if text)


def _find_dataset(dataset: str | Path) -> Path:
    hub_folder = Path(os.environ.get("HF_HOME", "~/.cache/huggingface"))
    downloads = user_path(os.environ.get("HF_LEROBOT_HOME", hub_folder / "lerobot"))
    for folder in (user_path(dataset), downloads / dataset):
        if (folder / INFO).is_file():
            return folder
    if any(user_path(dataset).glob("*/dataset_info.json")):
        raise InputError(
            f"{dataset} is an RLDS dataset, and this needs one of LeRobot's. "
            "For EAIS weights in RLDS, export it again with --eais N."
        )
    raise InputError(
        f"{dataset} is no LeRobot dataset: it has no {INFO}. `mate export lerobot` writes one, "
        "and `hf download --repo-type dataset --local-dir DIR` fetches one."
    )


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    """Returns some `columns` of the Parquet file `path`, or all. The path is no pattern."""
    with path.open("rb") as file:
        return pq.ParquetFile(file).read(columns)


def _read_columns(file: Path, columns: list[str] | None) -> pa.Table:
    """With None, the table has all columns but no rows."""
    try:
        with file.open("rb") as opened:
            parquet = pq.ParquetFile(opened)
            schema = parquet.schema_arrow
            if columns is None:
                return schema.empty_table()
            missing = [key for key in columns if key not in schema.names]
            if missing:
                raise InputError(
                    f"{file} has no column {missing[0]}. If it is no part of the dataset, move it."
                )
            return parquet.read(columns)
    except pa.ArrowException as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{file} cannot be read: {reason}") from error
