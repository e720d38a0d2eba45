"""The Filament back end."""

import itertools
from collections.abc import Callable

import mujoco
import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.rendering.backend import Backend, RenderRequest, RenderResult
from mate_envs.rendering.filament.messages import AddGeoms, Camera, Message, OpenScene, Render
from mate_envs.rendering.filament.process import FilamentProcess, shared_process, vulkan_device
from mate_envs.rendering.pbr.geoms import PbrGeoms
from mate_envs.rendering.pbr.lights import model_lights
from mate_envs.rendering.queries.culling import tan_half_fovy
from mate_envs.rendering.queries.shadows import shadowless_geoms
from mate_envs.robot.g1 import CAMERA_ASPECT

_scene_numbers = itertools.count()


class _RemoteScene:
    """A model as Filament holds it. A geom is sent when it is first shown."""

    def __init__(
        self, process: FilamentProcess, model: mujoco.MjModel, data: mujoco.MjData, fine: bool
    ) -> None:
        self.process = process
        self._number = next(_scene_numbers)
        self._model = model
        self._data = data
        self._geoms = PbrGeoms(model)
        self._shadowless = shadowless_geoms(model)
        self._is_sent = np.zeros(model.ngeom, bool)
        self._changes: list[Message] = [OpenScene(self._number, model_lights(model, data), fine)]

    def _add(self, ids: list[int]) -> None:
        geoms = {geom: self._geoms.convert(geom) for geom in ids}
        casters = {
            geom
            for geom in set(ids) - self._shadowless
            if self._model.geom_castshadow[geom] and not geoms[geom].material.is_transparent
        }
        self._changes.append(AddGeoms(self._number, geoms, casters))
        self._is_sent[ids] = True

    def _camera(self, camera: int, shown: Array) -> Camera:
        model = self._model
        position = self._data.cam_xpos[camera]
        # Shadows are sharpest if their range ends with the scene.
        distances = np.linalg.norm(self._data.geom_xpos[shown] - position, axis=1)
        is_plane = model.geom_type[shown] == mujoco.mjtGeom.mjGEOM_PLANE.value
        radii = np.where(is_plane, model.geom_size[shown, :2].max(axis=1), model.geom_rbound[shown])
        half_height = tan_half_fovy(model, camera)
        return Camera(
            position=position,
            rotation=self._data.cam_xmat[camera].reshape(3, 3),
            half_width=CAMERA_ASPECT * half_height,
            half_height=half_height,
            near_m=model.vis.map.znear * model.stat.extent,
            far_m=float(np.max(distances + radii, initial=1.0)),
        )

    def render(self, request: RenderRequest) -> Array:
        shown = self._geoms.shown()
        unsent = shown[~self._is_sent[shown]]
        if len(unsent):
            self._add(unsent.tolist())
        message = Render(
            scene=self._number,
            camera=self._camera(request.camera, shown),
            height=request.height,
            width=request.width,
            geoms=shown,
            positions=self._data.geom_xpos[shown],
            rotations=self._data.geom_xmat[shown],
        )
        image = self.process.render(self._changes, message)
        self._changes = []
        return image

    def __del__(self) -> None:
        self.process.release(self._number)


class FilamentBackend(Backend):
    """Renders colours with Filament.

    Depth and segmentation come from the classic back end, so they do not depend on the renderer.

    Args:
        model: The model to render.
        data: Its state, which the caller keeps up to date.
        fine: Whether to use softer shadows and finer ambient occlusion.
        make_classic: Makes the classic back end, if it is needed.

    Raises:
        SetupError: This machine has no Vulkan.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        fine: bool,
        make_classic: Callable[[], Backend],
    ) -> None:
        vulkan_device()  # to fail now, and not with the first image
        self._model = model
        self._data = data
        self._fine = fine
        self._make_classic = make_classic
        self._classic: Backend | None = None
        self._scene: _RemoteScene | None = None

    @override
    def load_colours(self) -> None:
        self._scene = None

    def _colours(self, request: RenderRequest) -> Array:
        with shared_process() as process:
            if self._scene is None or self._scene.process is not process:
                self._scene = _RemoteScene(process, self._model, self._data, self._fine)
            return self._scene.render(request)

    @override
    def render(self, request: RenderRequest) -> RenderResult:
        if not (request.depth or request.geoms):
            return RenderResult(self._colours(request), None, None)
        if self._classic is None:
            self._classic = self._make_classic()
        result = self._classic.render(request)
        return result if request.geoms else result._replace(rgb=self._colours(request))

    @override
    def close(self) -> None:
        self._scene = None
        if self._classic is not None:
            self._classic.close()
