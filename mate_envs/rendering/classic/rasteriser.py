"""The OpenGL back end."""

import mujoco
import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.rendering.backend import Backend, RenderRequest, RenderResult
from mate_envs.rendering.classic.opengl import SharedContext
from mate_envs.rendering.queries.shadows import shadowless_geoms
from mate_envs.robot.g1 import CAMERA_ASPECT


class Rasteriser(Backend):
    """Renders with MuJoCo's OpenGL renderer, off the screen.

    Args:
        model: The model to render.
        data: Its state, which the caller keeps up to date.
        gl_context: The process's OpenGL context.
        fine: Whether to add anti-aliasing, which takes several times as long without a GPU.
    """

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, gl_context: SharedContext, fine: bool
    ) -> None:
        self._model = model
        self._data = data
        self._gl_context = gl_context
        model.vis.quality.offsamples = 4 if fine else 0
        # The buffer grows with the first image. A vector environment keeps many of them.
        model.vis.global_.offwidth = 1
        model.vis.global_.offheight = 1
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 100)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        self._shadowless = shadowless_geoms(model) if model.vis.quality.shadowsize else set()
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        with self._gl_context.as_current():
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR

    @override
    def load_colours(self) -> None:
        with self._gl_context.as_current():
            for texture in range(self._model.ntex):
                mujoco.mjr_uploadTexture(self._model, self._context, texture)

    @override
    def render(self, request: RenderRequest) -> RenderResult:
        self._update_scene(request)
        shape = (request.height, request.width)
        rgb = np.empty((*shape, 3), np.uint8)
        z_buffer = np.empty(shape, np.float32) if request.depth else None
        viewport = mujoco.MjrRect(0, 0, request.width, request.height)
        with self._gl_context.as_current():
            self._grow_buffer(request.width, request.height)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
            mujoco.mjr_render(viewport, self._scene, self._context)
            mujoco.mjr_readPixels(rgb, z_buffer, viewport, self._context)
        # OpenGL's images begin at the bottom.
        rgb = rgb[::-1].copy()
        depth = None if z_buffer is None else self._depth_m(z_buffer[::-1])
        geoms = self._geom_ids(rgb) if request.geoms else None
        return RenderResult(rgb, depth, geoms)

    def _update_scene(self, request: RenderRequest) -> None:
        scene = self._scene
        self._camera.fixedcamid = request.camera
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, self._camera, everything, scene
        )
        has_shadows = self._model.vis.quality.shadowsize > 0 and not request.geoms
        scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = has_shadows
        if has_shadows:
            for geom in scene.geoms[: scene.ngeom]:
                if geom.objid in self._shadowless:
                    geom.category = mujoco.mjtCatBit.mjCAT_DECOR  # which casts no shadow
        # The field of view is the camera's, whatever the image's shape.
        for eye in scene.camera:
            eye.frustum_width = CAMERA_ASPECT * (eye.frustum_top - eye.frustum_bottom) / 2
        scene.flags[mujoco.mjtRndFlag.mjRND_SEGMENT] = request.geoms
        scene.flags[mujoco.mjtRndFlag.mjRND_IDCOLOR] = request.geoms

    def _grow_buffer(self, width: int, height: int) -> None:
        context = self._context
        if width > context.offWidth or height > context.offHeight:
            width = max(width, context.offWidth)
            height = max(height, context.offHeight)
            mujoco.mjr_resizeOffscreen(width, height, context)

    def _depth_m(self, reversed_z: Array) -> Array:
        near = self._scene.camera[0].frustum_near
        far = self._scene.camera[0].frustum_far
        return (near * far / (near + reversed_z.astype(float) * (far - near))).astype(np.float32)

    def _geom_ids(self, id_colours: Array) -> Array:
        """MuJoCo writes a geom's `segid` plus 1 as a 24-bit colour, with red as the low byte."""
        geom_by_code = np.full(self._scene.ngeom + 1, -1)
        for geom in self._scene.geoms[: self._scene.ngeom]:
            geom_by_code[geom.segid + 1] = geom.objid
        red, green, blue = np.moveaxis(id_colours, 2, 0).astype(np.int32)
        return geom_by_code.take(red | green << 8 | blue << 16)

    @override
    def close(self) -> None:
        try:
            with self._gl_context.as_current():
                self._context.free()
        except Exception:  # at exit, or in a forked child, the context may be gone already
            pass

    def __del__(self) -> None:
        self.close()
