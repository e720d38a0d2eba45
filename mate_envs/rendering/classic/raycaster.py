"""The back end for machines without OpenGL."""

from typing import NamedTuple

import mujoco
import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.rendering.backend import FAR_M, Backend, RenderRequest, RenderResult
from mate_envs.rendering.queries.colours import COLOUR_ROLES, geom_colours, mean_texture_colour
from mate_envs.rendering.queries.culling import tan_half_fovy
from mate_envs.rendering.queries.geom_names import SHADOW_PREFIX, geoms_named
from mate_envs.robot.g1 import CAMERA_ASPECT
from mate_envs.scene.shapes import INVISIBLE_GROUP

_VISIBLE_GROUPS = np.array([1, 1, 1, 0, 0, 0], np.uint8)
_NO_BODY = -1


class _Hits(NamedTuple):
    """For each ray: the geom that it hits or -1, the depth there, and the surface's normal."""

    geoms: Array
    depth: Array
    normals: Array


def _pixel_centres(count: int) -> Array:
    """Along one axis of an image that reaches from -1 to 1."""
    return (2 * np.arange(count) + 1) / count - 1


class Raycaster(Backend):
    """Renders with MuJoCo's ray casting, in flat colours and without textures.

    Args:
        model: The model to render.
        data: Its state, which the caller keeps up to date.
    """

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model = model
        self._data = data
        self._painted_shadows = geoms_named(model, SHADOW_PREFIX)
        self.load_colours()

    @override
    def load_colours(self) -> None:
        model = self._model
        # The last colour is for rays that hit nothing, whose geom is -1.
        self._colours = np.vstack([geom_colours(model)[:, :3], np.zeros(3)])
        means = [mean_texture_colour(model, texture) for texture in range(model.ntex)]
        for geom in np.flatnonzero(model.geom_matid >= 0):
            texture = model.mat_texid[model.geom_matid[geom], COLOUR_ROLES].max()
            if texture >= 0:
                self._colours[geom] *= means[texture]

    @override
    def render(self, request: RenderRequest) -> RenderResult:
        model = self._model
        model.geom_group[self._painted_shadows] = INVISIBLE_GROUP  # a ray would stop at them
        axes = self._data.cam_xmat[request.camera].reshape(3, 3)
        origin = self._data.cam_xpos[request.camera]
        rays = self._rays(request) @ axes.T
        hits = self._cast(origin, rays, _NO_BODY)
        near_m = model.vis.map.znear * model.stat.extent
        if ((hits.geoms >= 0) & (hits.depth < near_m)).any():
            # The head camera sits just inside the head's shell.
            hits = self._cast(origin, rays, model.cam_bodyid[request.camera])

        headlight = model.vis.headlight
        light = headlight.ambient + np.abs(hits.normals @ axes[:, 2:]) * headlight.diffuse
        light += np.maximum(0, -hits.normals @ self._data.light_xdir.T) @ model.light_diffuse
        rgb = (255 * np.minimum(1, self._colours[hits.geoms] * light)).astype(np.uint8)
        depth = np.where(hits.geoms < 0, FAR_M, hits.depth).astype(np.float32)
        shape = (request.height, request.width)
        return RenderResult(rgb.reshape(*shape, 3), depth.reshape(shape), hits.geoms.reshape(shape))

    def _rays(self, request: RenderRequest) -> Array:
        """One per pixel, in the camera's frame. As z is -1, a multiple of a ray is a depth."""
        half_height = tan_half_fovy(self._model, request.camera)
        rays = np.empty((request.height, request.width, 3))
        rays[..., 0] = CAMERA_ASPECT * half_height * _pixel_centres(request.width)
        rays[..., 1] = -half_height * _pixel_centres(request.height)[:, None]
        rays[..., 2] = -1
        return rays.reshape(-1, 3)

    def _cast(self, origin: Array, rays: Array, skipped_body: int) -> _Hits:
        count = len(rays)
        hits = _Hits(np.empty(count, np.int32), np.empty(count), np.empty((count, 3)))
        mujoco.mj_multiRay(
            self._model,
            self._data,
            pnt=origin,
            vec=rays.ravel(),
            geomgroup=_VISIBLE_GROUPS,
            flg_static=True,
            bodyexclude=skipped_body,
            geomid=hits.geoms,
            dist=hits.depth,
            normal=hits.normals.ravel(),
            nray=count,
            cutoff=FAR_M,
        )
        return hits

    @override
    def close(self) -> None:
        """There is nothing to free."""
