"""The files that `mate eais` adds to a LeRobot export, and how they differ from a user's own."""

import contextlib
import re
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

#: The key under which `mate eais` describes the weights in the table's metadata.
NOTE = b"mate.eais"
_COLUMNS = {"index", "weight", "progress", "interaction"}


def is_edited(path: Path) -> bool:
    """Whether a table of weights was changed, or was not written by `mate eais`.

    Args:
        path: A Parquet file.

    Raises:
        ValueError: The file is damaged.
    """
    with path.open("rb") as file:
        table = pq.read_table(file)
    metadata = table.schema.metadata or {}
    if NOTE not in metadata or set(table.column_names) != _COLUMNS:
        return True
    product = np.multiply(table["progress"], table["interaction"])
    return not np.allclose(table["weight"], product)


def unedited_files(folder: Path) -> list[Path]:
    """Returns the weights in the export `folder` that are as `mate eais` left them, with plots."""
    paths = []
    for path in folder.glob("meta/eais-*.parquet"):
        with contextlib.suppress(OSError, ValueError):
            if re.fullmatch(r"eais-\d+", path.stem) and not is_edited(path):
                paths += [path.with_suffix(".png"), path]
    return [path for path in paths if path.is_file() and not path.is_symlink()]
