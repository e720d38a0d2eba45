"""How an export encodes a camera's colour images as H.264."""

from fractions import Fraction
from pathlib import Path

import av

from mate_envs.base.arrays import Array

PIXEL_FORMAT = "yuv420p"
CRF = 20
PRESET = "veryfast"
#: Training reads single frames, and decodes each from the keyframe before it.
KEYFRAME_INTERVAL = 2
#: With B-frames, LeRobot cannot join a video of a frame or two to a longer one. Without
#: `cpu-independent`, x264's AVX-512 code encodes the same images differently, depending on what the
#: process's memory held before.
X264_OPTIONS = {"x264-params": "bframes=0:cpu-independent=1"}
#: LeRobot refuses a frame that is further from its timestamp.
_TIME_TOLERANCE_S = 1e-4


class VideoFile:
    """Writes an MP4 file, image by image. Close it after the last.

    Args:
        path: The file.
        fps: Frames per second.
        height: That of the images, in pixels.
        width: That of the images, in pixels.
    """

    def __init__(self, path: Path, fps: int, height: int, width: int) -> None:
        self._container = av.open(str(path), "w", options={"movflags": "faststart"})
        options = {"crf": str(CRF), "preset": PRESET, "g": str(KEYFRAME_INTERVAL), **X264_OPTIONS}
        self._stream = self._container.add_stream("h264", Fraction(fps), options)
        self._stream.height = height
        self._stream.width = width
        self._stream.pix_fmt = PIXEL_FORMAT
        self._stream.thread_count = 1  # the result must not depend on the number of cores

    def add(self, image: Array) -> None:
        """Appends an `image`: uint8 of shape (height, width, 3)."""
        frame = av.VideoFrame.from_ndarray(image, format="rgb24")
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        """Writes what the encoder still holds, and closes the file."""
        with self._container:
            self._container.mux(self._stream.encode(None))


def image_at(path: Path, time_s: float) -> Array | None:
    """Returns the image that the video `path` shows at `time_s`, or None if it has none there."""
    with av.open(str(path)) as container:
        container.seek(round(time_s * av.time_base))
        for frame in container.decode(video=0):
            if frame.time is not None and abs(frame.time - time_s) < _TIME_TOLERANCE_S:
                return frame.to_ndarray(format="rgb24")
    return None
