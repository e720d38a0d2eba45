"""The files that `mate eais` adds to a LeRobot export, as far as is needed to tell them from a user's."""

import contextlib
import re
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

#: The key of the table's metadata.
NOTE = b"mate.eais"
_COLUMNS = {"index", "weight", "progress", "interaction"}


def is_edited(path: Path) -> bool:
    """Whether the weights were changed, or not written by `mate eais`. Raises ``ValueError`` for a damaged file."""
    with path.open("rb") as file:
        table = pq.read_table(file)
    if NOTE not in (table.schema.metadata or {}) or set(table.column_names) != _COLUMNS:
        return True
    return not np.allclose(table["weight"], np.multiply(table["progress"], table["interaction"]))


def unedited_files(folder: Path) -> list[Path]:
    """The weights that are as `mate eais` has stored them, and their plots."""
    paths = []
    for path in folder.glob("meta/eais-*.parquet"):
        with contextlib.suppress(OSError, ValueError):
            if re.fullmatch(r"eais-\d+", path.stem) and not is_edited(path):
                paths += [path.with_suffix(".png"), path]
    return [path for path in paths if path.is_file() and not path.is_symlink()]
