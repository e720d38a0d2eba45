"""The session's status as text, on a board above the operator's line of sight."""

import math
import textwrap

import xr
from OpenGL import GL
from PIL import Image, ImageDraw, ImageFont

from mate_teleop.openxr.runtime import Runtime
from mate_teleop.openxr.swapchain import Swapchain
from mate_teleop.protocol import View
from mate_teleop.retarget.calibration import ROBOT_EYES_M

_WIDTH_PX = 1024
_HEIGHT_PX = 768
_LINE_PX = 38
_MARGIN_PX = 16
_LINE_LENGTH = 72
_BACKGROUND = "#1b1f27d0"
_HEADLINE_COLOUR = "#ffd166"
_TEXT_COLOUR = "#f2f4f8"
_SIZE_M = (1.2, 0.9)
_AHEAD_M = 1.3
_ABOVE_EYES_M = 0.38


class Board:
    """A board that floats in the operator's room.

    Args:
        runtime: The OpenXR session.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._room = runtime.room
        self._swapchain = Swapchain(runtime, _WIDTH_PX, _HEIGHT_PX)
        self._headline_font = ImageFont.load_default(36)
        self._text_font = ImageFont.load_default(28)
        self._lines: list[str] = []

    def layer(self, lines: list[str], view: View) -> xr.CompositionLayerQuad:
        """Returns the layer that shows `lines` ahead of an operator who stands at `view`."""
        if lines != self._lines:
            self._lines = lines
            self._upload(self._render())
        position = xr.Vector3f(
            view.x - _AHEAD_M * math.sin(view.yaw),
            view.y + ROBOT_EYES_M / view.scale + _ABOVE_EYES_M,
            view.z - _AHEAD_M * math.cos(view.yaw),
        )
        orientation = xr.Quaternionf(0, math.sin(view.yaw / 2), 0, math.cos(view.yaw / 2))
        return xr.CompositionLayerQuad(
            layer_flags=xr.CompositionLayerFlags.BLEND_TEXTURE_SOURCE_ALPHA_BIT,
            space=self._room,
            sub_image=self._swapchain.whole_image,
            pose=xr.Posef(orientation, position),
            size=xr.Extent2Df(*_SIZE_M),
        )

    def _render(self) -> Image.Image:
        wrapped = []
        for line in self._lines:
            wrapped += textwrap.wrap(line, _LINE_LENGTH)
        image = Image.new("RGBA", (_WIDTH_PX, _HEIGHT_PX))
        canvas = ImageDraw.Draw(image)
        # The text grows upwards, away from the work. The buttons, which come last, always fit.
        top_px = _HEIGHT_PX - len(wrapped) * _LINE_PX - 2 * _MARGIN_PX
        canvas.rectangle((0, top_px, _WIDTH_PX, _HEIGHT_PX), _BACKGROUND)
        for index, line in enumerate(wrapped):
            corner = (_MARGIN_PX, top_px + _MARGIN_PX + index * _LINE_PX)
            text = line.replace("\N{NO-BREAK SPACE}", " ")
            if index == 0:
                canvas.text(corner, text, _HEADLINE_COLOUR, self._headline_font)
            else:
                canvas.text(corner, text, _TEXT_COLOUR, self._text_font)
        return image

    def _upload(self, image: Image.Image) -> None:
        pixels = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes()
        with self._swapchain.texture() as texture:
            GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
            GL.glTexSubImage2D(
                GL.GL_TEXTURE_2D, 0, 0, 0, *image.size, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels
            )
            GL.glBindTexture(GL.GL_TEXTURE_2D, 0)
