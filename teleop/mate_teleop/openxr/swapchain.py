"""A ring of images that the OpenXR runtime shows."""

import contextlib
from collections.abc import Iterator

import xr
from OpenGL import GL

from mate_teleop.openxr.runtime import Runtime


class Swapchain:
    """Its images are sRGB, as the bytes of MuJoCo and Pillow are, so those are copied unchanged.

    Args:
        runtime: The OpenXR session.
        width: Of an image, in pixels.
        height: Of an image, in pixels.

    Attributes:
        size: The width and the height.
        whole_image: What a layer names to show the newest image.
    """

    def __init__(self, runtime: Runtime, width: int, height: int) -> None:
        usage = xr.SwapchainUsageFlags
        info = xr.SwapchainCreateInfo(
            usage_flags=usage.COLOR_ATTACHMENT_BIT | usage.TRANSFER_DST_BIT | usage.SAMPLED_BIT,
            format=GL.GL_SRGB8_ALPHA8,
            width=width,
            height=height,
            sample_count=1,
            face_count=1,
            array_size=1,
            mip_count=1,
        )
        self.size = (width, height)
        self._handle = xr.create_swapchain(runtime.session, info)
        self._images = xr.enumerate_swapchain_images(self._handle, xr.SwapchainImageOpenGLKHR)
        area = xr.Rect2Di(xr.Offset2Di(0, 0), xr.Extent2Di(width, height))
        self.whole_image = xr.SwapchainSubImage(self._handle, area)

    @contextlib.contextmanager
    def texture(self) -> Iterator[int]:
        """Yields the OpenGL texture to render into next, and gives it to the runtime afterwards."""
        index = xr.acquire_swapchain_image(self._handle, xr.SwapchainImageAcquireInfo())
        wait_info = xr.SwapchainImageWaitInfo(timeout=xr.INFINITE_DURATION)
        xr.wait_swapchain_image(self._handle, wait_info)
        yield self._images[index].image
        xr.release_swapchain_image(self._handle, xr.SwapchainImageReleaseInfo())
