"""How long `mate eais` takes on a million frames, beside reading the same columns once.

python -m benchmarks.eais_speed DATASET repeats that dataset's frames until there are a million, or --frames.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import typer

from mate_policies.eais.stored import DatasetWeights
from mate_policies.tables import Tables


def repeat(tables, keys, folder, total):
    frames = tables.table([*keys, "episode_index"])
    episodes = frames["episode_index"].to_numpy()
    (folder / "data/chunk-000").mkdir(parents=True)
    shutil.copytree(tables.root / "meta", folder / "meta", ignore=shutil.ignore_patterns("eais-*"))
    for copy, start in enumerate(range(0, total, len(frames))):
        numbers = {
            "index": start + np.arange(len(frames)),
            "episode_index": episodes + copy * (episodes.max() + 1),
        }
        table = frames.drop_columns(list(numbers))
        for name, values in numbers.items():
            table = table.append_column(name, [values])
        pq.write_table(table[: total - start], folder / f"data/chunk-000/file-{copy:03d}.parquet")


def main(dataset: str, frames: int = 1_000_000):
    tables = Tables(dataset)
    keys = DatasetWeights(tables, 1).keys
    with tempfile.TemporaryDirectory() as folder:
        repeat(tables, keys, Path(folder), frames)
        start = time.perf_counter()
        numbers = sum(values.shape[1] for values in Tables(folder).arrays(keys).values()) - 1
        middle = time.perf_counter()
        subprocess.run([sys.executable, "-m", "mate_cli", "eais", folder], check=True)
        command, reading = time.perf_counter() - middle, middle - start
    print(
        f"{numbers} numbers a frame: {command:.1f} s, {command / reading:.1f} times the {reading:.1f} s of reading"
    )


if __name__ == "__main__":
    typer.run(main)
