"""Renders the scene from one of the operator's eyes, with MuJoCo in the current OpenGL context."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from OpenGL import GL

from mate_envs.base.arrays import Array, wrap_angle, yaw_of
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.robot import g1
from mate_envs.scene.room import SCENE_CAMERA
from mate_teleop.openxr import markers
from mate_teleop.protocol import Frame, HandCue, RawPose, View
from mate_teleop.protocol.scene import MjcfScene
from mate_teleop.retarget.poses import from_xr, yaw_rotation
from mate_teleop.scene_source import received_source

_SMOOTHING_S = 0.1  # takes the edge off the gait's sway
_NEAR_M = 0.03


class Cues(NamedTuple):
    """The server's cues for the `hands`, and whether the operator is `watching` a take."""

    hands: Sequence[HandCue] = ()
    watching: bool = False


_NO_CUES = Cues()


def _head_geoms(model: mujoco.MjModel, seat: str) -> list[int]:
    torso = model.body(f"{seat}/torso_link").id
    geoms = []
    for geom in np.flatnonzero(model.geom_bodyid == torso):
        mesh = model.geom_dataid[geom]
        if mesh >= 0 and model.mesh(mesh).name.startswith("head_link"):
            geoms.append(int(geom))
    return geoms


class EyeRenderer:
    """The operator's room rides on their robot, level and on the floor.

    Args:
        scene: The server's `scene` message.
        seat: The operator's robot.
        cameras: The names of its cameras. What the head cameras see is outlined.
        size: The width and height of the larger eye's image, in pixels.
    """

    def __init__(
        self, scene: MjcfScene, seat: str, cameras: Sequence[str], size: tuple[int, int]
    ) -> None:
        has_gpu = b"llvmpipe" not in GL.glGetString(GL.GL_RENDERER)
        self._visual = VisualModel(received_source(scene), has_gpu)
        model = self._visual.model
        self._head_geoms = _head_geoms(model, seat)
        model.vis.quality.offsamples = 4 if has_gpu else 0
        model.vis.quality.shadowsize = 0
        model.vis.global_.offwidth, model.vis.global_.offheight = size
        self._scene = mujoco.MjvScene(model, model.ngeom + markers.MAX_GEOMS)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = 0
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._head_cameras = [
            model.camera(f"{seat}/{name}").id for name in cameras if name.startswith("head")
        ]
        self._pelvis = self._visual.data.body(f"{seat}/pelvis")
        self._hands = [self._visual.data.site(f"{seat}/{side}_hand") for side in g1.SIDES]
        self._watching = False
        self._base = np.zeros(3)
        self._yaw = 0.0
        self._view = View()
        self._tick = math.inf

    def update(self, frame: Frame, elapsed_s: float, cues: Cues = _NO_CUES) -> None:
        """Pose the scene as in `frame`, with `cues`. `elapsed_s` has passed since the last call."""
        model = self._visual.model
        sections = [model.nq, model.nq + 3 * model.nmocap]
        qpos, mocap_pos, mocap_quat = np.split(frame.pose, sections)
        self._visual.pose(qpos, mocap_pos.reshape(-1, 3), mocap_quat.reshape(-1, 4))
        if cues.watching:
            self._stand_aside(frame)
        else:
            self._follow_robot(frame, math.inf if self._watching else elapsed_s)
        self._watching = cues.watching
        # An operator who drives sees from inside the head.
        model.geom_rgba[self._head_geoms, 3] = 1 if cues.watching else 0
        mujoco.mjv_updateScene(
            model,
            self._visual.data,
            self._options,
            None,
            mujoco.MjvCamera(),
            mujoco.mjtCatBit.mjCAT_ALL,
            self._scene,
        )
        if cues.watching:
            return
        for camera in self._head_cameras:
            markers.add_outline(self._scene, model, self._visual.data, camera)
        for hand, cue in zip(self._hands, cues.hands, strict=False):
            markers.add_hand(self._scene, hand.xpos, hand.xmat.reshape(3, 3), cue)

    def render(self, eye: RawPose, angles: Array, size: tuple[int, int], framebuffer: int) -> None:
        """Render one eye's image.

        Args:
            eye: The eye's pose in the operator's tracking space.
            angles: Of the left, right, lower and upper edge of its view, in radians.
            size: The image's width and height, in pixels.
            framebuffer: The OpenGL framebuffer that gets the image.
        """
        self._place_camera(eye, angles)
        context = self._context
        area = (0, 0, *size)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        mujoco.mjr_render(mujoco.MjrRect(*area), self._scene, context)
        buffers = [context.offFBO]
        if context.offSamples:
            buffers.append(context.offFBO_r)  # a multisampled image is resolved here first
        buffers.append(framebuffer)
        for source, target in itertools.pairwise(buffers):
            GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
            GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, target)
            GL.glBlitFramebuffer(*area, *area, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)

    def close(self) -> None:
        """Free the OpenGL resources."""
        self._context.free()

    def _follow_robot(self, frame: Frame, elapsed_s: float) -> None:
        """Move the room smoothly after the pelvis, and jump when the scene has been reset."""
        was_reset = frame.tick < self._tick
        self._tick = frame.tick
        blend = 1 if was_reset else 1 - math.exp(-elapsed_s / _SMOOTHING_S)
        pelvis_yaw = float(yaw_of(self._pelvis.xmat.reshape(3, 3)))
        self._base += blend * (self._pelvis.xpos * (1, 1, 0) - self._base)
        self._yaw += blend * wrap_angle(pelvis_yaw - self._yaw)

        # The server drags the view's origin after an operator who takes a step.
        old = self._view
        new = frame.view
        recalibrated = new.yaw != old.yaw or new.scale != old.scale
        view_blend = 1 if recalibrated else blend
        x = old.x + view_blend * (new.x - old.x)
        z = old.z + view_blend * (new.z - old.z)
        self._view = new._replace(x=x, z=z)

    def _stand_aside(self, frame: Frame) -> None:
        """Stand still below the scene's camera, since a ride that one does not steer makes ill."""
        camera = self._visual.data.camera(SCENE_CAMERA)
        backward = camera.xmat.reshape(3, 3)[:, 2]
        self._base = camera.xpos * (1, 1, 0)
        self._yaw = math.atan2(-backward[1], -backward[0])
        self._view = frame.view

    def _place_camera(self, eye: RawPose, angles: Array) -> None:
        view = self._view
        eye_in_room = from_xr(eye)
        base_in_room = from_xr((view.x, view.y, view.z, 0, 0, 0, 1)).position
        room_to_world = yaw_rotation(self._yaw - view.yaw)
        offset = room_to_world.apply(eye_in_room.position - base_in_room)
        position = self._base + view.scale * offset
        forward, _, up = (room_to_world @ eye_in_room.rotation).as_matrix().T
        left, right, bottom, top = _NEAR_M * np.tan(angles)
        # MuJoCo renders from the mean of its two stereo cameras.
        for camera in self._scene.camera:
            camera.pos = position
            camera.forward = forward
            camera.up = up
            camera.frustum_center = (left + right) / 2
            camera.frustum_width = (right - left) / 2
            camera.frustum_bottom = bottom
            camera.frustum_top = top
            camera.frustum_near = _NEAR_M
        headlight = self._scene.lights[0]
        headlight.pos = position
        headlight.dir = forward
