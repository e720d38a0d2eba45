"""Draws a posed model with OpenGL."""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.backend import RenderRequest, RenderResult
from mate_envs.rendering.opengl import SharedContext
from mate_envs.robot.g1 import CAMERA_ASPECT


class Rasteriser:
    """``fine`` adds shadows and anti-aliasing, which cost several times as much without a GPU."""

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, gl_context: SharedContext, fine: bool
    ) -> None:
        self._model, self._data, self._gl_context = model, data, gl_context
        model.vis.quality.offsamples, model.vis.quality.shadowsize = (4, 2048) if fine else (0, 0)
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 100)
        self._options, self._camera = mujoco.MjvOption(), mujoco.MjvCamera()
        self._options.sitegroup[:] = 0
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = fine
        self._scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        with self._gl_context.as_current():
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR

    def load_colours(self) -> None:
        with self._gl_context.as_current():
            for texture in range(self._model.ntex):
                mujoco.mjr_uploadTexture(self._model, self._context, texture)

    def render(self, shot: RenderRequest) -> RenderResult:
        self._camera.fixedcamid = shot.camera
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, self._camera, everything, self._scene
        )
        if self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW]:
            for drawn in self._scene.geoms[: self._scene.ngeom]:
                if (
                    drawn.type == mujoco.mjtGeom.mjGEOM_PLANE and drawn.mat[2, 2] < 0.5
                ):  # no shadow of walls or ceiling
                    drawn.category = mujoco.mjtCatBit.mjCAT_DECOR
        for eye in self._scene.camera:
            eye.frustum_width = CAMERA_ASPECT * (eye.frustum_top - eye.frustum_bottom) / 2
        for flag in (mujoco.mjtRndFlag.mjRND_SEGMENT, mujoco.mjtRndFlag.mjRND_IDCOLOR):
            self._scene.flags[flag] = shot.geoms
        rgb = np.empty((shot.height, shot.width, 3), np.uint8)
        depth = np.empty((shot.height, shot.width), np.float32) if shot.depth else None
        viewport, context = mujoco.MjrRect(0, 0, shot.width, shot.height), self._context
        with self._gl_context.as_current():
            if shot.width > context.offWidth or shot.height > context.offHeight:
                mujoco.mjr_resizeOffscreen(
                    max(shot.width, context.offWidth), max(shot.height, context.offHeight), context
                )
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
            mujoco.mjr_render(viewport, self._scene, context)
            mujoco.mjr_readPixels(rgb, depth, viewport, context)
        rgb = rgb[::-1].copy()
        return RenderResult(
            rgb,
            None if depth is None else self._metres(depth[::-1]),
            self._geoms(rgb) if shot.geoms else None,
        )

    def _metres(self, reversed_z: Array) -> Array:
        near, far = self._scene.camera[0].frustum_near, self._scene.camera[0].frustum_far
        return (near * far / (near + reversed_z.astype(float) * (far - near))).astype(np.float32)

    def _geoms(self, id_colours: Array) -> Array:
        geoms = np.full(self._scene.ngeom + 1, -1)
        for drawn in self._scene.geoms[: self._scene.ngeom]:
            geoms[drawn.segid + 1] = drawn.objid
        return geoms[(id_colours @ (1, 2**8, 2**16)).astype(int)]

    def close(self) -> None:
        try:
            with self._gl_context.as_current():
                self._context.free()
        except Exception:  # at exit, or in a forked child, the context may be gone already
            pass

    __del__ = close
