"""The stereo layer: one image for each eye."""

from collections.abc import Sequence

import numpy as np
import xr
from OpenGL import GL

from mate_teleop.openxr.eye_renderer import Cues, EyeRenderer
from mate_teleop.openxr.runtime import STEREO, Runtime, raw_pose
from mate_teleop.openxr.swapchain import Swapchain
from mate_teleop.protocol import Frame
from mate_teleop.protocol.scene import MjcfScene

_VALID = xr.ViewStateFlags.POSITION_VALID_BIT | xr.ViewStateFlags.ORIENTATION_VALID_BIT


class Eyes:
    """Renders the scene into the swapchains of both eyes.

    Args:
        runtime: The OpenXR session.
        seat: The operator's robot.
        cameras: The names of that robot's cameras.
    """

    def __init__(self, runtime: Runtime, seat: str, cameras: Sequence[str]) -> None:
        self._runtime = runtime
        self._seat = seat
        self._cameras = cameras
        eyes = xr.enumerate_view_configuration_views(runtime.instance, runtime.system, STEREO)
        self._swapchains = [
            Swapchain(runtime, eye.recommended_image_rect_width, eye.recommended_image_rect_height)
            for eye in eyes
        ]
        self._framebuffer = GL.glGenFramebuffers(1)
        self._renderer: EyeRenderer | None = None
        self._scene: MjcfScene | None = None
        self._last_time_ns = 0

    def layers(
        self, scene: MjcfScene, frame: Frame, cues: Cues, time_ns: int
    ) -> list[xr.CompositionLayerProjection]:
        """Render both eyes.

        Args:
            scene: The newest `scene` message.
            frame: The newest frame.
            cues: What to show besides the scene.
            time_ns: When the images will be shown.

        Returns:
            One layer, or none while the runtime does not know where the eyes are.
        """
        room = self._runtime.room
        locate_info = xr.ViewLocateInfo(STEREO, time_ns, room)
        state, eyes = xr.locate_views(self._runtime.session, locate_info)
        if state.view_state_flags & _VALID != _VALID:
            return []
        renderer = self._renderer_for(scene)
        renderer.update(frame, elapsed_s=(time_ns - self._last_time_ns) / 1e9, cues=cues)
        self._last_time_ns = time_ns

        views = []
        for eye, swapchain in zip(eyes, self._swapchains, strict=True):
            fov = eye.fov
            angles = np.array([fov.angle_left, fov.angle_right, fov.angle_down, fov.angle_up])
            with swapchain.texture() as texture:
                GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
                GL.glFramebufferTexture2D(
                    GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_TEXTURE_2D, texture, 0
                )
                renderer.render(raw_pose(eye.pose), angles, swapchain.size, self._framebuffer)
            views.append(xr.CompositionLayerProjectionView(eye.pose, fov, swapchain.whole_image))
        return [xr.CompositionLayerProjection(space=room, views=views)]

    def close(self) -> None:
        """Free the renderer."""
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    def _renderer_for(self, scene: MjcfScene) -> EyeRenderer:
        if self._renderer is None or scene != self._scene:
            self.close()
            width = max(swapchain.size[0] for swapchain in self._swapchains)
            height = max(swapchain.size[1] for swapchain in self._swapchains)
            self._renderer = EyeRenderer(scene, self._seat, self._cameras, (width, height))
        self._scene = scene  # comparing is quick once both are the same object
        return self._renderer
