"""The statistics of a LeRobot export, for each episode and for the whole.

LeRobot estimates those of the whole from those of its parts, which gives wrong quantiles and
indices. These are computed from the frames.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from mate_data.datasets.quantiles import QUANTILE_RANGES, Statistics, widened
from mate_data.datasets.tables import ACTION, ENVIRONMENT, INFO, STATE, STATS, read_table
from mate_data.exports.lerobot.histograms import DEPTH_LEVELS_M, RGB_LEVELS, Histograms
from mate_envs.base.arrays import Array

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}


def write_statistics(root: Path, histograms: Iterable[Histograms]) -> dict[str, list[Statistics]]:
    """Writes the statistics of a whole dataset, with quantiles that are safe to normalise by.

    Args:
        root: The dataset's folder.
        histograms: Those of each episode's images, in order.

    Returns:
        Those of each episode, by key. Each version of the format stores them in its own way.
    """
    features = json.loads((root / INFO).read_bytes())["features"]
    lengths = np.bincount(_column(root, "episode_index")[:, 0])
    whole: dict[str, Statistics] = {}
    by_episode: dict[str, list[Statistics]] = defaultdict(list)

    for key, feature in features.items():
        if feature["dtype"] in ("string", "video"):
            continue
        vectors = _column(root, key)
        whole[key] = _of_many_vectors(vectors)
        if key in (ACTION, STATE, ENVIRONMENT):
            for low, high in QUANTILE_RANGES:
                whole[key] |= widened(whole[key], low, high)
        episodes = np.split(vectors, lengths.cumsum()[:-1])
        by_episode[key] = [_of_vectors(episode) for episode in episodes]

    totals: dict[str, Array] = {}
    for length, episode_histograms in zip(lengths, histograms, strict=True):
        for key, counts in episode_histograms.items():
            by_episode[key].append(_of_images(counts, int(length)))
            totals[key] = totals.get(key, 0) + counts
    for key, counts in totals.items():
        whole[key] = _of_images(counts, int(lengths.sum()))

    text = json.dumps(whole, indent=4, default=np.ndarray.tolist)
    (root / STATS).write_text(text, encoding="utf-8")
    return by_episode


def _of_images(counts: Array, frame_count: int) -> Statistics:
    levels = RGB_LEVELS if len(counts) == 3 else DEPTH_LEVELS_M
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


def _column(root: Path, key: str) -> Array:
    """One key's values in the whole dataset, of shape (frames, entries)."""
    parts = []
    for path in sorted(root.glob("data/*/*.parquet")):
        column = read_table(path, [key])[key].combine_chunks()
        values = column.flatten() if pa.types.is_nested(column.type) else column
        parts.append(values.to_numpy(zero_copy_only=False).reshape(len(column), -1))
    return np.concatenate(parts)
