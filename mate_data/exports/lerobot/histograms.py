"""Counts the pixels of an episode's images as they are rendered, for the dataset's statistics."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from mate_data.exports.depth import DEPTH_LIMIT_MM, depth_mm
from mate_data.exports.frames import CameraValues, Frames
from mate_envs.base.arrays import Array

#: By video key: how many pixels of each channel have each level.
Histograms = Mapping[str, Array]

#: The folder of a shard that has the histograms of each episode's images.
HISTOGRAMS = "histograms"
RGB_LEVELS = np.arange(256) / 255
DEPTH_LEVELS_M = np.arange(DEPTH_LIMIT_MM + 1) / 1000


def counted(frames: Frames, shard: Path, number: int) -> Iterator[CameraValues]:
    """Renders an episode, and saves its histograms after the last frame.

    Args:
        frames: The episode.
        shard: The folder of its shard.
        number: Its place in that shard.

    Yields:
        What the cameras give for each frame.
    """
    histograms: dict[str, Array] = {}
    for cameras in frames.camera_values(frames.ticks.tolist()):
        for key, image in cameras.images.items():
            histograms[key] = histograms.get(key, 0) + _histogram(image)
        yield cameras
    (shard / HISTOGRAMS).mkdir(exist_ok=True)
    np.savez_compressed(shard / HISTOGRAMS / f"{number:06d}.npz", allow_pickle=False, **histograms)


def histograms_of(shards: Iterable[Path]) -> Iterator[Histograms]:
    """Yields the histograms of each episode's images in the folders `shards`, in order."""
    for shard in shards:
        for path in sorted((shard / HISTOGRAMS).iterdir()):
            with np.load(path) as arrays:
                yield dict(arrays)


def _histogram(image: Array) -> Array:
    """Counts of shape (channels, levels). Depth has one level for each millimetre."""
    if image.dtype == np.uint8:
        return np.reshape(Image.fromarray(image).histogram(), (3, len(RGB_LEVELS)))
    levels = np.rint(depth_mm(image)).astype(int)
    return np.bincount(levels.ravel(), minlength=len(DEPTH_LEVELS_M))[None]
