"""Reads the columns of a LeRobot dataset straight from its Parquet files, without LeRobot or PyTorch."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_policies.json_file import read_json

ACTION, STATE, ENVIRONMENT = "action", "observation.state", "observation.environment_state"
IMAGES = "observation.images."
#: A depth image has this before its camera's name.
DEPTH = "depth_"


def _downloads() -> Path:
    hub = Path(os.environ.get("HF_HOME", "~/.cache/huggingface"))
    return user_path(os.environ.get("HF_LEROBOT_HOME", hub / "lerobot"))


def as_array(column: pa.ChunkedArray) -> Array:
    """One row per frame, whether the column holds numbers or nested lists of them."""
    values = column.combine_chunks()
    while hasattr(values.type, "storage_type") or hasattr(values.type, "value_type"):
        values = values.storage if hasattr(values.type, "storage_type") else values.flatten()
    return values.to_numpy(zero_copy_only=False).reshape(len(column), -1)


class Tables:
    """``dataset`` is a folder, or the id of a dataset in LeRobot's own folder."""

    def __init__(self, dataset: str | Path) -> None:
        places = (user_path(dataset), _downloads() / dataset)
        found = [place for place in places if (place / "meta/info.json").is_file()]
        if not found:
            raise InputError(
                f"{dataset} is no LeRobot dataset: it has no meta/info.json. `mate export lerobot` writes one, "
                "and `hf download --repo-type dataset --local-dir DIR` fetches one."
            )
        self.root = found[0]
        try:
            info = json.loads((self.root / "meta/info.json").read_bytes())
            self.fps: float = float(info["fps"])
            self.version = str(info.get("codebase_version"))
            self.features: dict[str, dict[str, Any]] = {
                key: dict(each) for key, each in info["features"].items()
            }
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"The meta/info.json of {dataset} is damaged: {error!r}") from error

    def names(self, key: str) -> list[str]:
        """The names of a vector's entries, or none if the dataset does not give them."""
        names = self.features.get(key, {}).get("names") or []
        if isinstance(names, dict) and all(isinstance(group, list) for group in names.values()):
            return [name for group in names.values() for name in group]
        return list(names)

    def table(self, keys: Sequence[str]) -> pa.Table:
        """These columns and ``index``, in the order of the frames."""
        if missing := [key for key in keys if key not in self.features]:
            raise InputError(f"{self.root} has no column {missing[0]}.")
        if not (files := sorted(self.root.glob("data/*/*.parquet"))):
            raise InputError(f"{self.root} holds no frames: its data folder has no Parquet files.")
        parts = []
        for file in files:
            try:
                parts.append(pq.read_table(file, columns=list(dict.fromkeys(["index", *keys]))))
            except pa.ArrowException as error:
                raise InputError(f"{file} cannot be read: {str(error).splitlines()[0]}") from error
        table = pa.concat_tables(parts, promote_options="permissive")
        return table if (np.diff(table["index"].to_numpy()) > 0).all() else table.sort_by("index")

    def arrays(self, keys: Sequence[str]) -> dict[str, Array]:
        table = self.table(keys)
        try:
            return {key: as_array(table[key]) for key in table.column_names}
        except ValueError as error:
            raise InputError(f"{self.root} has no frames, or frames of different sizes.") from error

    def fingerprint(self) -> str:
        """Tells this dataset from another, wherever it lies. Its statistics stand for its images."""
        actions, stats = self.arrays([ACTION])[ACTION], self.root / "meta/stats.json"
        described = json.dumps(
            [self.features, read_json(stats) if stats.is_file() else {}], sort_keys=True
        )
        return hashlib.sha256(described.encode() + actions.tobytes()).hexdigest()

    def distinct(self, key: str) -> list[str]:
        """The values of a text column, or none if the dataset lacks it."""
        return (
            sorted(filter(None, self.table([key])[key].unique().to_pylist()))
            if key in self.features
            else []
        )
