"""The scene from an eye, drawn by MuJoCo in the current OpenGL context."""

import itertools
import math
from collections.abc import Sequence

import mujoco
import numpy as np
from OpenGL import GL

from mate_data.playback.rebuild import closed_mjcf
from mate_envs.base.arrays import Array, wrap_angle, yaw_of
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.robot import g1
from mate_teleop.protocol import Frame, RawPose, View
from mate_teleop.retarget.poses import from_xr, yawed

_STEADYING_S, _EDGE_AT_M, _NEAR_M = 0.1, 0.5, 0.03
_EDGE_RGBA = np.array([1, 0.64, 0, 1], np.float32)


class Picture:
    """The operator's room rides on the robot ``seat``, level and on the floor. ``size`` is the larger eye's."""

    def __init__(self, mjcf: str, seat: str, cameras: Sequence[str], size: tuple[int, int]) -> None:
        fine = b"llvmpipe" not in GL.glGetString(GL.GL_RENDERER)
        self._stage = VisualModel(closed_mjcf(mjcf, "the server"), fine)
        model, data = self._stage.model, self._stage.data
        for geom in np.flatnonzero(model.geom_bodyid == model.body(f"{seat}/torso_link").id):
            if model.geom_dataid[geom] >= 0 and model.mesh(model.geom_dataid[geom]).name.startswith(
                "head_link"
            ):
                model.geom_rgba[geom, 3] = 0
        model.vis.quality.offsamples, model.vis.quality.shadowsize = 4 * fine, 0
        model.vis.global_.offwidth, model.vis.global_.offheight = size
        self._scene, self._options = mujoco.MjvScene(model, model.ngeom + 100), mujoco.MjvOption()
        self._scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = self._options.sitegroup[:] = 0
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._pelvis, self._base, self._yaw, self._tick = (
            data.body(f"{seat}/pelvis"),
            np.zeros(3),
            0.0,
            math.inf,
        )
        self._view = View()
        self._cameras = [
            model.camera(f"{seat}/{name}").id for name in cameras if name.startswith("head")
        ]

    def _add_edge(self, camera: int) -> None:
        """Of what a policy will see."""
        model, data, scene = self._stage.model, self._stage.data, self._scene
        half = math.tan(math.radians(model.cam_fovy[camera]) / 2)
        corners = np.array([(1, 1, -1), (-1, 1, -1), (-1, -1, -1), (1, -1, -1), (1, 1, -1)]) * (
            g1.CAMERA_ASPECT * half,
            half,
            1,
        )
        for start, end in itertools.pairwise(
            data.cam_xpos[camera] + _EDGE_AT_M * corners @ data.cam_xmat[camera].reshape(3, 3).T
        ):
            line = scene.geoms[scene.ngeom]
            mujoco.mjv_initGeom(
                line, mujoco.mjtGeom.mjGEOM_LINE, np.zeros(3), np.zeros(3), np.zeros(9), _EDGE_RGBA
            )
            mujoco.mjv_connector(line, mujoco.mjtGeom.mjGEOM_LINE, 2, start, end)
            scene.ngeom += 1

    def pose(self, frame: Frame, elapsed_s: float) -> None:
        model, data = self._stage.model, self._stage.data
        qpos, places, turns = np.split(frame.pose, [model.nq, model.nq + 3 * model.nmocap])
        self._stage.pose(qpos, places.reshape(-1, 3), turns.reshape(-1, 4))
        share = 1 if frame.tick < self._tick else 1 - math.exp(-elapsed_s / _STEADYING_S)
        self._base += share * (self._pelvis.xpos * (1, 1, 0) - self._base)
        self._yaw += share * wrap_angle(float(yaw_of(self._pelvis.xmat.reshape(3, 3))) - self._yaw)
        old, new = (
            self._view,
            frame.view,
        )  # the server drags its origin after an operator who takes a step
        dragged = share if new.yaw == old.yaw and new.scale == old.scale else 1
        self._view, self._tick = (
            new._replace(x=old.x + dragged * (new.x - old.x), z=old.z + dragged * (new.z - old.z)),
            frame.tick,
        )
        mujoco.mjv_updateScene(
            model,
            data,
            self._options,
            None,
            mujoco.MjvCamera(),
            mujoco.mjtCatBit.mjCAT_ALL,
            self._scene,
        )
        for camera in self._cameras:
            self._add_edge(camera)

    def _look(self, eye: RawPose, angles: Array) -> None:
        view, seen = self._view, from_xr(eye)
        turn, origin = (
            yawed(self._yaw - view.yaw),
            from_xr((view.x, view.y, view.z, 0, 0, 0, 1)).position,
        )
        position = self._base + view.scale * turn.apply(seen.position - origin)
        forward, _, up = (turn @ seen.rotation).as_matrix().T
        left, right, bottom, top = _NEAR_M * np.tan(angles)
        for camera in self._scene.camera:
            camera.pos, camera.forward, camera.up = position, forward, up
            camera.frustum_center, camera.frustum_width = (left + right) / 2, (right - left) / 2
            camera.frustum_bottom, camera.frustum_top, camera.frustum_near = bottom, top, _NEAR_M
        headlight = self._scene.lights[0]
        headlight.pos, headlight.dir = position, forward

    def draw(self, eye: RawPose, angles: Array, size: tuple[int, int], framebuffer: int) -> None:
        """``angles`` are those of the view's left, right, lower and upper edge."""
        self._look(eye, angles)
        context, area = self._context, (0, 0, *size)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        mujoco.mjr_render(mujoco.MjrRect(*area), self._scene, context)
        route = [context.offFBO, *([context.offFBO_r] if context.offSamples else []), framebuffer]
        for source, target in itertools.pairwise(route):
            GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
            GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, target)
            GL.glBlitFramebuffer(*area, *area, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)

    def close(self) -> None:
        self._context.free()
