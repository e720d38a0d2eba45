"""A ring of images that the runtime shows."""

import contextlib
from collections.abc import Iterator

import xr
from OpenGL import GL

from mate_teleop.openxr.runtime import Runtime


class Swapchain:
    """Its images are sRGB, which is what MuJoCo's and Pillow's bytes mean, so those are copied in as they are."""

    def __init__(self, runtime: Runtime, width: int, height: int) -> None:
        usage = xr.SwapchainUsageFlags
        wanted = xr.SwapchainCreateInfo(
            usage_flags=usage.COLOR_ATTACHMENT_BIT | usage.TRANSFER_DST_BIT | usage.SAMPLED_BIT,
            format=GL.GL_SRGB8_ALPHA8,
            width=width,
            height=height,
            **dict.fromkeys(("sample_count", "face_count", "array_size", "mip_count"), 1),
        )
        self.size, self._handle = (width, height), xr.create_swapchain(runtime.session, wanted)
        self._images = xr.enumerate_swapchain_images(self._handle, xr.SwapchainImageOpenGLKHR)
        self.whole = xr.SwapchainSubImage(
            self._handle, xr.Rect2Di(xr.Offset2Di(0, 0), xr.Extent2Di(width, height))
        )

    @contextlib.contextmanager
    def texture(self) -> Iterator[int]:
        number = xr.acquire_swapchain_image(self._handle, xr.SwapchainImageAcquireInfo())
        xr.wait_swapchain_image(
            self._handle, xr.SwapchainImageWaitInfo(timeout=xr.INFINITE_DURATION)
        )
        yield self._images[number].image
        xr.release_swapchain_image(self._handle, xr.SwapchainImageReleaseInfo())
