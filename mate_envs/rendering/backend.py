"""The interface of a rendering back end: what it is asked for, and what it returns."""

from typing import NamedTuple, Protocol

from mate_envs.base.arrays import Array

#: The largest depth, which is also that of a pixel that shows nothing.
FAR_M = 20.0


class RenderRequest(NamedTuple):
    """One image to render.

    Attributes:
        camera: The camera's id in the model.
        height: The image's height in pixels.
        width: Its width in pixels.
        depth: Whether the depth is needed.
        geoms: Whether the segmentation is needed. The colours may then be meaningless.
    """

    camera: int
    height: int
    width: int
    depth: bool
    geoms: bool


class RenderResult(NamedTuple):
    """A rendered image. What was not requested may be None.

    Attributes:
        rgb: The colours, as uint8 of shape (height, width, 3).
        depth: Metres along the optical axis, as float32 of shape (height, width).
        geoms: The id of the geom at each pixel, or -1 for none.
    """

    rgb: Array
    depth: Array | None
    geoms: Array | None


class Backend(Protocol):
    """Renders one MuJoCo model, in the state that its data has at the time."""

    def load_colours(self) -> None:
        """Read the model's colours and textures again, after they have changed."""

    def render(self, request: RenderRequest) -> RenderResult:
        """Returns the image that `request` asks for."""

    def close(self) -> None:
        """Free the back end's resources."""
