"""The stereo layer: one picture for each eye."""

from typing import Any

import numpy as np
import xr
from OpenGL import GL

from mate_teleop.openxr.picture import Picture
from mate_teleop.openxr.runtime import STEREO, Runtime, raw_pose
from mate_teleop.openxr.swapchain import Swapchain
from mate_teleop.protocol import Frame

_VALID = xr.ViewStateFlags.POSITION_VALID_BIT | xr.ViewStateFlags.ORIENTATION_VALID_BIT


class Eyes:
    def __init__(self, runtime: Runtime, welcome: dict[str, Any]) -> None:
        self._runtime, self._seat, self._cameras = (
            runtime,
            welcome["seat"],
            welcome["cameras"][welcome["seat"]],
        )
        eyes = xr.enumerate_view_configuration_views(runtime.instance, runtime.system, STEREO)
        self._chains = [
            Swapchain(runtime, eye.recommended_image_rect_width, eye.recommended_image_rect_height)
            for eye in eyes
        ]
        self._framebuffer, self._mjcf, self._drawn_ns = GL.glGenFramebuffers(1), "", 0
        self._picture: Picture | None = None

    def _posed(self, mjcf: str, frame: Frame, time_ns: int) -> Picture:
        if self._picture is None or mjcf != self._mjcf:
            self.close()
            width, height = map(max, zip(*(chain.size for chain in self._chains), strict=True))
            self._picture, self._mjcf = (
                Picture(mjcf, self._seat, self._cameras, (width, height)),
                mjcf,
            )
        self._picture.pose(frame, (time_ns - self._drawn_ns) / 1e9)
        self._drawn_ns = time_ns
        return self._picture

    def layers(self, mjcf: str, frame: Frame, time_ns: int) -> list[xr.CompositionLayerProjection]:
        """Empty while the runtime does not know where the eyes are."""
        runtime, drawn = self._runtime, []
        state, eyes = xr.locate_views(
            runtime.session, xr.ViewLocateInfo(STEREO, time_ns, runtime.room)
        )
        if state.view_state_flags & _VALID != _VALID:
            return []
        picture = self._posed(mjcf, frame, time_ns)
        for eye, chain in zip(eyes, self._chains, strict=True):
            angles = np.array(
                [eye.fov.angle_left, eye.fov.angle_right, eye.fov.angle_down, eye.fov.angle_up]
            )
            with chain.texture() as texture:
                GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
                GL.glFramebufferTexture2D(
                    GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_TEXTURE_2D, texture, 0
                )
                picture.draw(raw_pose(eye.pose), angles, chain.size, self._framebuffer)
            drawn.append(xr.CompositionLayerProjectionView(eye.pose, eye.fov, chain.whole))
        return [xr.CompositionLayerProjection(space=runtime.room, views=drawn)]

    def close(self) -> None:
        if self._picture is not None:
            self._picture.close()
            self._picture = None
