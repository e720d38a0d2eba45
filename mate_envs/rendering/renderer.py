"""Images of a scene in any state, from any of its cameras."""

import functools
import itertools
import warnings

import mujoco
import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import unknown
from mate_envs.rendering.backend import FAR_M, Backend, RenderRequest, RenderResult
from mate_envs.rendering.classic.opengl import INSTALL_HINT, shared_context
from mate_envs.rendering.classic.rasteriser import Rasteriser
from mate_envs.rendering.classic.raycaster import Raycaster
from mate_envs.rendering.looks.camera.faults import CameraFaults, sample_camera_faults
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.options import DEFAULT_OPTIONS, FILAMENT, RenderOptions
from mate_envs.rendering.queries import pinhole
from mate_envs.rendering.queries.colours import geom_colours
from mate_envs.rendering.queries.geom_names import CLUTTER_PREFIX, geoms_named
from mate_envs.rendering.queries.labels import geom_labels, segmentation_names
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.robot import g1
from mate_envs.scene.source import SceneSource


def _classic_backend(model: mujoco.MjModel, data: mujoco.MjData, fine: bool) -> Backend:
    _, context = shared_context()
    return Raycaster(model, data) if context is None else Rasteriser(model, data, context, fine)


class Renderer(VisualModel):
    """Renders a scene with OpenGL, with Filament, or by ray casting. Call `pose` first.

    A camera's whole 4:3 view fills the image, whatever the image's shape. In a random look, the
    robots' cameras have faults, unless the options turn those off.

    Args:
        source: The simulated scene.
        options: How it is rendered.
        look: The episode's look, or None for the plain room.
    """

    def __init__(
        self,
        source: SceneSource,
        options: RenderOptions = DEFAULT_OPTIONS,
        look: Look | None = None,
    ) -> None:
        super().__init__(source, options.fine, look, options.people)
        self._fine = options.fine
        self._cameras = {self.model.camera(i).name: i for i in range(self.model.ncam)}
        self._faults: dict[str, CameraFaults] = {}
        if look is not None and look.is_randomized and options.camera_faults:
            self._add_camera_faults(look)
        self._is_filament = options.renderer == FILAMENT
        self._backend: Backend
        if self._is_filament:
            from mate_envs.rendering.filament.backend import FilamentBackend

            classic = functools.partial(_classic_backend, self.model, self.data, fine=False)
            self._backend = FilamentBackend(self.model, self.data, options.fine, classic)
        else:
            self._backend = _classic_backend(self.model, self.data, options.fine)
        if isinstance(self._backend, Raycaster):
            warnings.warn(
                "No OpenGL here: images are ray cast, which is slower and shows no textures. "
                f"{INSTALL_HINT}",
                stacklevel=2,
            )

    def _add_camera_faults(self, look: Look) -> None:
        for agent, name in itertools.product(self.agents, g1.CAMERAS):
            camera = f"{agent}/{name}"
            faults = sample_camera_faults(look, camera)
            faults.mount.apply(self.model, self._cameras[camera])
            self._faults[camera] = faults

    @override
    def copy_appearance(self, scene: mujoco.MjModel) -> bool:
        copied = super().copy_appearance(scene)
        if copied:
            self._backend.load_colours()
        return copied

    def _camera_id(self, camera: str) -> int:
        if camera not in self._cameras:
            raise unknown("camera", camera, self._cameras)
        return self._cameras[camera]

    def _render(
        self, camera: str, size: tuple[int, int], depth: bool = False, geoms: bool = False
    ) -> RenderResult:
        camera_id = self._camera_id(camera)
        height, width = size
        # These images are not culled, because what is out of view may still cast a shadow.
        if self._fine or (self._is_filament and not geoms):
            self.show_all()
        else:
            self.cull(camera_id, height)
        if geoms:
            self.hide_painted_shadows()
        return self._backend.render(RenderRequest(camera_id, height, width, depth, geoms))

    def rgb(self, camera: str, size: tuple[int, int]) -> Array:
        """Render a colour image.

        Args:
            camera: A name such as `"scene"` or `"robot_0/head"`.
            size: (height, width) in pixels.

        Returns:
            A uint8 array of shape (height, width, 3).
        """
        rgb = self._render(camera, size).rgb
        if camera not in self._faults:
            return rgb
        faults = self._faults[camera]
        return faults.colour.apply(rgb, faults.frame_rng(self.data.qpos))

    def rgb_and_depth(self, camera: str, size: tuple[int, int]) -> tuple[Array, Array]:
        """Render a colour image and a depth image.

        Args:
            camera: A name such as `"scene"` or `"robot_0/head"`.
            size: (height, width) in pixels.

        Returns:
            The image as from `rgb`, and float32 metres along the optical axis, up to `FAR_M`, of
            shape (height, width). A camera with faults gives 0 where it has no reading.
        """
        if self.look is not None:
            return self.rgb(camera, size), self._depth_in_look(camera, size)
        result = self._render(camera, size, depth=True)
        assert result.depth is not None
        return result.rgb, np.minimum(result.depth, FAR_M)

    def _depth_in_look(self, camera: str, size: tuple[int, int]) -> Array:
        # The depth of a colour image would lack the look's see-through things, such as a bottle.
        result = self._render(camera, size, depth=True, geoms=True)
        assert result.depth is not None
        assert result.geoms is not None
        depth = np.minimum(result.depth, FAR_M)
        if camera not in self._faults:
            return depth
        faults = self._faults[camera]
        is_see_through = geom_colours(self.model)[:, 3] < 1
        focal_length_px = float(self.intrinsics(camera, size)[0, 0])
        rng = faults.frame_rng(self.data.qpos)
        return faults.depth.apply(depth, is_see_through[result.geoms], focal_length_px, rng)

    @property
    def segmentation_names(self) -> tuple[str, ...]:
        """What each label of a segmentation image stands for. The label is the index."""
        return segmentation_names(self.model)

    @functools.cached_property
    def _geom_labels(self) -> Array:
        return geom_labels(self.model)

    def segmentation(self, camera: str, size: tuple[int, int]) -> Array:
        """Render what each pixel shows. A see-through thing hides what lies behind it.

        Args:
            camera: A name such as `"scene"` or `"robot_0/head"`.
            size: (height, width) in pixels.

        Returns:
            Indices of `segmentation_names`, as int16 of shape (height, width).
        """
        geoms = self._render(camera, size, geoms=True).geoms
        assert geoms is not None
        return self._geom_labels[geoms]

    def intrinsics(self, camera: str, size: tuple[int, int]) -> Array:
        """Returns `pinhole.intrinsics` of the `camera`, for images of that `size`."""
        return pinhole.intrinsics(self.model, self._camera_id(camera), size)

    def camera_pose(self, camera: str) -> Array:
        """Returns `pinhole.camera_pose` of the `camera`, with its mount error."""
        return pinhole.camera_pose(self.data, self._camera_id(camera))

    def pixels_of(self, camera: str, size: tuple[int, int], frame: str) -> int:
        """Measure how much of something a camera sees.

        Args:
            camera: A name such as `"robot_0/head"`.
            size: (height, width) in pixels.
            frame: One of a `World`'s frames.

        Returns:
            The number of pixels that show the frame's body, or any body attached below it.
        """
        in_subtree = np.arange(self.model.nbody) == self._body_of(frame)
        for child, parent in enumerate(self.model.body_parentid):  # parents come first
            in_subtree[child] |= in_subtree[parent]
        geoms = self._render(camera, size, geoms=True).geoms
        assert geoms is not None
        is_counted = in_subtree[self.model.geom_bodyid]
        is_counted[geoms_named(self.model, CLUTTER_PREFIX)] = False  # it is fixed to its table
        return int(is_counted[geoms[geoms >= 0]].sum())

    def _body_of(self, frame: str) -> int:
        sensor = self.model.sensor(f"position:{frame}")
        if sensor.objtype[0] == mujoco.mjtObj.mjOBJ_SITE:
            return self.model.site_bodyid[sensor.objid[0]]
        return sensor.objid[0]

    def close(self) -> None:
        """Free the back end's resources."""
        self._backend.close()
