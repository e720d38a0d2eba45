"""The head camera as the environment uses it: cropped to what the simulated camera sees."""

from deploy_g1.link.camera import CameraAddress, Stream, crop, find_stream
from mate_data.episode.camera_frames import Box, picture
from mate_envs.base.arrays import Array


class HeadCamera:
    """A connection to the head camera.

    Args:
        address: Where teleimager answers.
        fovy_deg: The vertical field of view of its images.

    Attributes:
        stream: The images.
        box: The part of each image that is used, once `wait_for_image` has returned.
    """

    def __init__(self, address: CameraAddress, fovy_deg: float) -> None:
        self.stream = Stream(find_stream(address))
        self.box: Box = (0, 0, 1, 1)
        self._fovy_deg = fovy_deg

    def wait_for_image(self) -> None:
        """Wait for a new image, and find the part to use from its size."""
        width, height = self.stream.first_size()
        self.box = crop(width, height, self._fovy_deg)

    def image(self, shape: tuple[int, int]) -> Array:
        """Returns the last image that was polled, as RGB at the height and width in `shape`."""
        return picture(self.stream.jpeg, self.box, shape)
