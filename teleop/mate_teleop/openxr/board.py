"""The session's state as text, on a board above the operator's line of sight."""

import math
import textwrap

import xr
from OpenGL import GL
from PIL import Image, ImageDraw, ImageFont

from mate_teleop.openxr.runtime import Runtime
from mate_teleop.openxr.swapchain import Swapchain
from mate_teleop.protocol import View
from mate_teleop.retarget.calibration import ROBOT_EYES_M

_SIZE, _LINE, _MARGIN, _LETTERS = (1024, 512), 38, 16, 72
_AHEAD_M, _ABOVE_M = 1.3, 0.1


class Board:
    def __init__(self, runtime: Runtime) -> None:
        self._room, self._chain = runtime.room, Swapchain(runtime, *_SIZE)
        self._fonts, self._lines = [ImageFont.load_default(size) for size in (36, 28)], list[str]()

    def _paint(self) -> None:
        rows = [row for line in self._lines for row in textwrap.wrap(line, _LETTERS)]
        pen = ImageDraw.Draw(image := Image.new("RGBA", _SIZE))
        pen.rectangle((0, 0, _SIZE[0], len(rows) * _LINE + 2 * _MARGIN), "#1b1f27d0")
        for number, row in enumerate(rows):
            place = _MARGIN, _MARGIN + number * _LINE
            pen.text(
                place,
                row.replace("\N{NO-BREAK SPACE}", " "),
                "#f2f4f8" if number else "#ffd166",
                self._fonts[number > 0],
            )
        pixels = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes()
        with self._chain.texture() as texture:
            GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
            GL.glTexSubImage2D(
                GL.GL_TEXTURE_2D, 0, 0, 0, *_SIZE, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels
            )
            GL.glBindTexture(GL.GL_TEXTURE_2D, 0)

    def layer(self, lines: list[str], view: View) -> xr.CompositionLayerQuad:
        if lines != self._lines:
            self._lines = lines
            self._paint()
        height = view.y + ROBOT_EYES_M / view.scale + _ABOVE_M
        place = xr.Vector3f(
            view.x - _AHEAD_M * math.sin(view.yaw), height, view.z - _AHEAD_M * math.cos(view.yaw)
        )
        return xr.CompositionLayerQuad(
            layer_flags=xr.CompositionLayerFlags.BLEND_TEXTURE_SOURCE_ALPHA_BIT,
            space=self._room,
            sub_image=self._chain.whole,
            pose=xr.Posef(
                xr.Quaternionf(0, math.sin(view.yaw / 2), 0, math.cos(view.yaw / 2)), place
            ),
            size=xr.Extent2Df(1.2, 0.6),
        )
