"""Draws a posed model with MuJoCo's ray casting, on machines without OpenGL: flat colours and no textures."""

import mujoco
import numpy as np

from mate_envs.rendering.backend import FAR_M, RenderRequest, RenderResult
from mate_envs.robot.g1 import CAMERA_ASPECT

_VISIBLE_GROUPS = np.array([1, 1, 1, 0, 0, 0], np.uint8)


class Raycaster:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data = model, data
        self.load_colours()

    def load_colours(self) -> None:
        model = self._model
        self._colours = np.vstack(
            [model.geom_rgba[:, :3], np.zeros(3)]
        )  # the last row is for rays that hit nothing
        for geom in np.flatnonzero(model.geom_matid >= 0):
            texture = model.mat_texid[model.geom_matid[geom]].max()
            if texture >= 0:
                start, count = (
                    model.tex_adr[texture],
                    model.tex_height[texture] * model.tex_width[texture],
                )
                self._colours[geom] = (
                    model.tex_data[start : start + 3 * count].reshape(-1, 3).mean(axis=0) / 255
                )

    def render(self, shot: RenderRequest) -> RenderResult:
        model, data, shape = self._model, self._data, (shot.height, shot.width)
        half = np.tan(np.radians(model.cam_fovy[shot.camera]) / 2)
        up, right = ((2 * np.arange(count) + 1) / count - 1 for count in shape)
        rays = np.stack(
            np.broadcast_arrays(CAMERA_ASPECT * half * right, -half * up[:, None], -1), axis=-1
        )
        axes = data.cam_xmat[shot.camera].reshape(3, 3)
        rays, count = rays.reshape(-1, 3) @ axes.T, shot.height * shot.width
        geoms, depth, normals = np.empty(count, np.int32), np.empty(count), np.empty((count, 3))
        origin, near_m = data.cam_xpos[shot.camera], model.vis.map.znear * model.stat.extent
        for skipped in (
            -1,
            model.cam_bodyid[shot.camera],
        ):  # the head camera sits just inside the head's shell
            hits = (geoms, depth, normals.ravel())
            mujoco.mj_multiRay(
                model,
                data,
                origin,
                rays.ravel(),
                _VISIBLE_GROUPS,
                True,
                skipped,
                *hits,
                count,
                FAR_M,
            )
            if not ((geoms >= 0) & (depth < near_m)).any():
                break
        headlight = model.vis.headlight
        light = headlight.ambient + np.abs(normals @ axes[:, 2:]) * headlight.diffuse
        light += np.maximum(0, -normals @ data.light_xdir.T) @ model.light_diffuse
        rgb = (255 * np.minimum(1, self._colours[geoms] * light)).astype(np.uint8)
        depth = np.where(geoms < 0, FAR_M, depth).astype(np.float32)
        return RenderResult(rgb.reshape(*shape, 3), depth.reshape(shape), geoms.reshape(shape))

    def close(self) -> None:
        """There is nothing to free."""
