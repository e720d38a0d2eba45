"""How long `mate eais` takes on a million frames, compared with reading the same columns once.

    python -m benchmarks.eais_speed DATASET

It repeats the dataset's frames until there are a million, or as many as --frames says.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import typer

from mate_data.datasets.tables import Tables
from mate_data.eais.stored import DatasetWeights


def write_repeated(tables: Tables, keys: Sequence[str], folder: Path, total: int) -> None:
    """Write a dataset of `total` frames that repeats the columns `keys`, one file per copy."""
    frames = tables.table([*keys, "episode_index"])
    episodes = frames["episode_index"].to_numpy()
    num_episodes = episodes.max() + 1
    data_folder = folder / "data/chunk-000"
    data_folder.mkdir(parents=True)
    shutil.copytree(tables.root / "meta", folder / "meta", ignore=shutil.ignore_patterns("eais-*"))
    for copy, start in enumerate(range(0, total, len(frames))):
        table = frames.drop_columns(["index", "episode_index"])
        table = table.append_column("index", [start + np.arange(len(frames))])
        table = table.append_column("episode_index", [episodes + copy * num_episodes])
        pq.write_table(table[: total - start], data_folder / f"file-{copy:03d}.parquet")


def main(dataset: str, frames: int = 1_000_000) -> None:
    tables = Tables(dataset)
    keys = DatasetWeights(tables, 1).keys
    with tempfile.TemporaryDirectory() as folder:
        write_repeated(tables, keys, Path(folder), frames)

        start = time.perf_counter()
        widths = [values.shape[1] for values in Tables(folder).arrays(keys).values()]
        reading_s = time.perf_counter() - start

        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "mate_cli", "eais", folder], check=True)
        command_s = time.perf_counter() - start

    numbers = sum(widths) - 1  # the index is no input of the weights
    print(
        f"{numbers} numbers a frame: {command_s:.1f} s, "
        f"{command_s / reading_s:.1f} times the {reading_s:.1f} s of reading"
    )


if __name__ == "__main__":
    typer.run(main)
