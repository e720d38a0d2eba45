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

#: A part of an image: left, top, right and bottom, as shares of its width and height.
Box = tuple[float, float, float, float]
_MOST_PIXELS = 4096 * 4096
_TINY_SHAPE = (8, 8)


def opened(jpeg: bytes) -> "Image":
    """Returns the RGB image in `jpeg`. A damaged or huge one raises an `InputError`."""
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
        if image.width * image.height > _MOST_PIXELS:
            raise ValueError(f"{image.width} x {image.height} pixels are more than 4096 x 4096")
        return image.convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"A camera frame is not a readable JPEG: {error}") from error


def picture(jpeg: bytes, box: Sequence[float], shape: tuple[int, int]) -> Array:
    """Crop and resize a camera frame.

    Args:
        jpeg: The frame.
        box: The part to keep, as a `Box`.
        shape: The height and the width of the result, in pixels.

    Returns:
        An RGB image of shape (height, width, 3).
    """
    from PIL import Image

    image = opened(jpeg)
    left, top, right, bottom = box
    crop = (left * image.width, top * image.height, right * image.width, bottom * image.height)
    height, width = shape
    return np.array(image.resize((width, height), Image.Resampling.HAMMING, crop))


def as_streams(camera: str, frames: Sequence[tuple[int, bytes]], box: Box) -> dict[str, Array]:
    """Pack a camera's frames into arrays.

    Args:
        camera: The camera's name.
        frames: Each JPEG, after the tick in which it was first observed.
        box: The part of each frame that the policy saw.

    Returns:
        Entries for the robot's streams.
    """
    ticks = [t for t, _ in frames]
    jpegs = [jpeg for _, jpeg in frames]
    return {
        f"{camera}_jpeg": np.frombuffer(b"".join(jpegs), np.uint8),
        f"{camera}_ends": np.cumsum([len(jpeg) for jpeg in jpegs]),
        f"{camera}_rows": np.array(ticks, np.int32),
        f"{camera}_crop": np.array(box),
    }


def check_frames(episode: JointEpisode, agent: str) -> None:
    """Raise a `MateError` unless every camera frame of `agent` in `episode` can be read."""
    streams = episode.streams.get(agent, {})
    cameras = [name.removesuffix("_jpeg") for name in streams if name.endswith("_jpeg")]
    for camera in cameras:
        for t in streams[f"{camera}_rows"].tolist():
            camera_image(episode, agent, camera, t, _TINY_SHAPE)


def camera_image(
    episode: JointEpisode, agent: str, camera: str, t: int, shape: tuple[int, int]
) -> Array:
    """Get the image that a real robot had at some time.

    Args:
        episode: An episode with camera frames.
        agent: The robot.
        camera: Its camera.
        t: The state, from 0 to T.
        shape: The height and the width of the result, in pixels.

    Returns:
        The latest frame by then, cropped as for the policy, of shape (height, width, 3).
    """
    try:
        streams = episode.streams[agent]
        jpegs = streams[f"{camera}_jpeg"]
        ends = streams[f"{camera}_ends"]
        ticks = streams[f"{camera}_rows"]
        box = streams[f"{camera}_crop"]
    except KeyError:
        raise InputError(
            f"Episode {episode.id} has no scene state, and no frames of {agent}'s {camera}."
        ) from None
    try:
        frame = max(0, int(np.searchsorted(ticks, t, "right")) - 1)
        begin = ends[frame - 1] if frame > 0 else 0
        jpeg = jpegs[begin : ends[frame]].tobytes()
        return picture(jpeg, box.tolist(), shape)
    except (IndexError, TypeError, ValueError) as error:
        raise StoreError(
            f"The {camera} frames of episode {episode.id} are damaged: {error}"
        ) from error
