"""The statistics of a LeRobot export, for each episode and for the whole.

LeRobot estimates those of the whole from those of its parts, which gives wrong quantiles and
indices. These are computed from the frames.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from mate_data.exports.lerobot_depth import DEPTH_LIMIT_MM, depth_mm
from mate_envs.base.arrays import Array

#: By name, such as `mean` or `q10`: a value for each entry of a vector or channel of an image.
Statistics = dict[str, Array]
#: By video key: how many pixels of each channel have each level.
Histograms = Mapping[str, Array]

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_RGB_LEVELS = np.arange(256) / 255
_DEPTH_LEVELS_M = np.arange(DEPTH_LIMIT_MM + 1) / 1000


def histogram(image: Array) -> Array:
    """Counts an image's pixels by their level.

    Args:
        image: uint8 of shape (height, width, 3), or depth in metres of shape (height, width, 1).

    Returns:
        Counts of shape (channels, levels). Depth has one level for each millimetre.
    """
    if image.dtype == np.uint8:
        return np.reshape(Image.fromarray(image).histogram(), (3, len(_RGB_LEVELS)))
    levels = np.rint(depth_mm(image)).astype(int)
    return np.bincount(levels.ravel(), minlength=len(_DEPTH_LEVELS_M))[None]


def write_statistics(root: Path, histograms: Iterable[Histograms]) -> None:
    """Gives statistics to a dataset that has none.

    Args:
        root: The dataset's folder.
        histograms: Those of each episode's images, in order.
    """
    features = json.loads((root / "meta/info.json").read_bytes())["features"]
    lengths = np.bincount(_column(root, "episode_index")[:, 0])
    whole: dict[str, Statistics] = {}
    by_episode: dict[str, list[Statistics]] = defaultdict(list)

    for key, feature in features.items():
        if feature["dtype"] in ("string", "video"):
            continue
        vectors = _column(root, key)
        whole[key] = _of_many_vectors(vectors)
        episodes = np.split(vectors, lengths.cumsum()[:-1])
        by_episode[key] = [_of_vectors(episode) for episode in episodes]

    totals: dict[str, Array] = {}
    for length, episode_histograms in zip(lengths, histograms, strict=True):
        for key, counts in episode_histograms.items():
            by_episode[key].append(_of_images(counts, int(length)))
            totals[key] = totals.get(key, 0) + counts
    for key, counts in totals.items():
        whole[key] = _of_images(counts, int(lengths.sum()))

    _add_to_episode_tables(root, by_episode)
    text = json.dumps(whole, indent=4, default=np.ndarray.tolist)
    (root / "meta/stats.json").write_text(text, encoding="utf-8")


def _of_images(counts: Array, frame_count: int) -> Statistics:
    levels = _RGB_LEVELS if len(counts) == 3 else _DEPTH_LEVELS_M
    shares = counts / counts.sum(axis=1, keepdims=True)
    mean = shares @ levels
    variance = (shares * (levels - mean[:, None]) ** 2).sum(axis=1)
    by_channel = {
        "min": np.where(counts > 0, levels, np.inf).min(axis=1),
        "max": np.where(counts > 0, levels, -np.inf).max(axis=1),
        "mean": mean,
        "std": np.sqrt(variance),
    }
    cumulative = shares.cumsum(axis=1)
    for name, quantile in _QUANTILES.items():
        by_channel[name] = levels[np.argmax(cumulative >= quantile, axis=1)]
    statistics = {name: values.reshape(-1, 1, 1) for name, values in by_channel.items()}
    statistics["count"] = np.array([frame_count])
    return statistics


def _of_vectors(vectors: Array) -> Statistics:
    values = vectors.astype(np.float64)
    quantiles = np.quantile(values, list(_QUANTILES.values()), axis=0)
    return {
        "min": values.min(axis=0),
        "max": values.max(axis=0),
        "mean": values.mean(axis=0),
        "std": values.std(axis=0),
        **dict(zip(_QUANTILES, quantiles, strict=True)),
        "count": np.array([len(values)]),
    }


def _of_many_vectors(vectors: Array) -> Statistics:
    """Goes entry by entry, which needs less memory."""
    entries = [_of_vectors(entry[:, None]) for entry in vectors.T]
    statistics = {name: np.concatenate([entry[name] for entry in entries]) for name in entries[0]}
    statistics["count"] = np.array([len(vectors)])
    return statistics


def _read(path: Path, columns: list[str] | None = None) -> pa.Table:
    with path.open("rb") as file:
        return pq.ParquetFile(file).read(columns)


def _column(root: Path, key: str) -> Array:
    """One key's values in the whole dataset, of shape (frames, entries)."""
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
