"""The statistics of a LeRobot export, for each episode and for the whole.

LeRobot estimates the whole's from its parts', which gives wrong quantiles and indices. These come from the rows.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mate_data.exports.lerobot_depth import DEPTH_LIMIT_MM, depth_mm
from mate_envs.base.arrays import Array

#: By name, such as ``mean`` or ``q10``, a value for each entry of a vector or each channel of an image.
Statistics = dict[str, Array]
#: By video key, how many pixels of each channel have each level.
Histograms = Mapping[str, Array]

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_RGB_LEVELS = np.arange(256) / 255
_DEPTH_LEVELS_M = np.arange(DEPTH_LIMIT_MM + 1) / 1000


def histogram(image: Array) -> Array:
    """Counts by channel and level, of an RGB image or of a depth image in metres."""
    if image.dtype == np.uint8:
        return np.array(
            [np.bincount(image[..., channel].ravel(), minlength=256) for channel in range(3)]
        )
    return np.bincount(np.rint(depth_mm(image)).astype(int).ravel(), minlength=DEPTH_LIMIT_MM + 1)[
        None
    ]


def _of_images(counts: Array, frames: int) -> Statistics:
    levels = _RGB_LEVELS if len(counts) == 3 else _DEPTH_LEVELS_M
    shares = counts / counts.sum(axis=1, keepdims=True)
    mean = shares @ levels
    by_channel = {
        "min": np.where(counts, levels, np.inf).min(axis=1),
        "max": np.where(counts, levels, -np.inf).max(axis=1),
        "mean": mean,
        "std": np.sqrt((shares * (levels - mean[:, None]) ** 2).sum(axis=1)),
    }
    for name, quantile in _QUANTILES.items():
        by_channel[name] = levels[np.argmax(shares.cumsum(axis=1) >= quantile, axis=1)]
    return {name: values.reshape(-1, 1, 1) for name, values in by_channel.items()} | {
        "count": np.array([frames])
    }


def _of_rows(rows: Array) -> Statistics:
    values = rows.astype(np.float64)
    return {
        "min": values.min(axis=0),
        "max": values.max(axis=0),
        "mean": values.mean(axis=0),
        "std": values.std(axis=0),
        **dict(
            zip(_QUANTILES, np.quantile(values, list(_QUANTILES.values()), axis=0), strict=True)
        ),
        "count": np.array([len(values)]),
    }


def _of_many_rows(rows: Array) -> Statistics:
    """Entry by entry, which needs less memory."""
    entries = [_of_rows(entry[:, None]) for entry in rows.T]
    joined = {name: np.concatenate([entry[name] for entry in entries]) for name in entries[0]}
    return joined | {"count": np.array([len(rows)])}


def _read(path: Path, columns: list[str] | None = None) -> pa.Table:
    with path.open("rb") as file:
        return pq.ParquetFile(file).read(columns)


def _column(root: Path, key: str) -> Array:
    """A row for each frame of the dataset."""
    parts = []
    for path in sorted(root.glob("data/*/*.parquet")):
        column = _read(path, [key])[key].combine_chunks()
        values = column.flatten() if pa.types.is_nested(column.type) else column
        parts.append(values.to_numpy(zero_copy_only=False).reshape(len(column), -1))
    return np.concatenate(parts)


def _add_to_episode_tables(root: Path, by_episode: Mapping[str, Sequence[Statistics]]) -> None:
    for path in root.glob("meta/episodes/*/*.parquet"):
        table = _read(path)
        indices = table["episode_index"].to_pylist()
        for key, episodes in by_episode.items():
            for name in episodes[0]:
                values = pa.array([episodes[index][name].tolist() for index in indices])
                table = table.append_column(f"stats/{key}/{name}", values)
        with path.open("wb") as file:
            pq.write_table(table.replace_schema_metadata(), file)


def write_statistics(root: Path, histograms: Iterable[Histograms]) -> None:
    """Give statistics to a dataset that has none. ``histograms`` has those of each episode's images, in order."""
    features = json.loads((root / "meta/info.json").read_bytes())["features"]
    lengths = np.bincount(_column(root, "episode_index")[:, 0])
    whole: dict[str, Statistics] = {}
    by_episode: dict[str, list[Statistics]] = defaultdict(list)
    for key, feature in features.items():
        if feature["dtype"] not in ("string", "video"):
            rows = _column(root, key)
            whole[key] = _of_many_rows(rows)
            by_episode[key] = [_of_rows(part) for part in np.split(rows, lengths.cumsum()[:-1])]

    totals: dict[str, Array] = {}
    for length, episode in zip(lengths, histograms, strict=True):
        for key, counts in episode.items():
            by_episode[key].append(_of_images(counts, int(length)))
            totals[key] = totals.get(key, 0) + counts
    whole |= {key: _of_images(counts, int(lengths.sum())) for key, counts in totals.items()}

    _add_to_episode_tables(root, by_episode)
    (root / "meta/stats.json").write_text(
        json.dumps(whole, indent=4, default=np.ndarray.tolist), encoding="utf-8"
    )
