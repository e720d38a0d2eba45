"""Frames of a real camera, which an episode without scene state keeps among its streams."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

#: Left, top, right and bottom, as shares of the image.
Box = tuple[float, float, float, float]
_MOST_PIXELS = 4096 * 4096


def opened(jpeg: bytes) -> "Image":
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
        if image.width * image.height > _MOST_PIXELS:
            raise ValueError(f"{image.width} x {image.height} pixels are more than 4096 x 4096")
        return image.convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"A camera frame is not a readable JPEG: {error}") from error


def picture(jpeg: bytes, box: Sequence[float], shape: tuple[int, int]) -> Array:
    """That part of the frame, at a height and a width."""
    from PIL import Image

    image = opened(jpeg)
    left, top, right, bottom = np.multiply(box, 2 * image.size).tolist()
    return np.array(image.resize(shape[::-1], Image.Resampling.HAMMING, (left, top, right, bottom)))


def as_streams(camera: str, frames: Sequence[tuple[int, bytes]], box: Box) -> dict[str, Array]:
    """``frames`` has each JPEG with the row in which it was first observed."""
    return {
        f"{camera}_jpeg": np.frombuffer(b"".join(jpeg for _, jpeg in frames), np.uint8),
        f"{camera}_ends": np.cumsum([len(jpeg) for _, jpeg in frames]),
        f"{camera}_rows": np.array([row for row, _ in frames], np.int32),
        f"{camera}_crop": np.array(box),
    }


def check_frames(episode: JointEpisode, agent: str) -> None:
    """Raise a ``MateError`` unless every frame that the robot's cameras recorded can be read."""
    streams = episode.streams.get(agent, {})
    for camera in (name.removesuffix("_jpeg") for name in streams if name.endswith("_jpeg")):
        for row in streams[f"{camera}_rows"].tolist():
            camera_image(episode, agent, camera, row, (8, 8))


def camera_image(
    episode: JointEpisode, agent: str, camera: str, row: int, shape: tuple[int, int]
) -> Array:
    """The image that the robot had at that row."""
    try:
        jpegs, ends, rows, box = (
            episode.streams[agent][f"{camera}_{key}"] for key in ("jpeg", "ends", "rows", "crop")
        )
    except KeyError:
        raise InputError(
            f"Episode {episode.id} has no scene state, and no frames of {agent}'s {camera}."
        ) from None
    try:
        frame = max(0, int(np.searchsorted(rows, row, "right")) - 1)
        return picture(
            jpegs[ends[frame - 1] if frame else 0 : ends[frame]].tobytes(), box.tolist(), shape
        )
    except (IndexError, TypeError, ValueError) as error:
        raise StoreError(
            f"The {camera} frames of episode {episode.id} are damaged: {error}"
        ) from error
