"""Images of a scene in any state, from any of its cameras."""

import warnings

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import unknown
from mate_envs.rendering.backend import FAR_M, RenderRequest, RenderResult
from mate_envs.rendering.opengl import INSTALL_HINT, shared_context
from mate_envs.rendering.rasteriser import Rasteriser
from mate_envs.rendering.raycaster import Raycaster
from mate_envs.rendering.visual_model import VisualModel


class Renderer(VisualModel):
    """Pose it, then draw. A camera's whole 4:3 view fills the image, whatever the image's shape."""

    def __init__(self, mjcf: str, fine: bool = False) -> None:
        super().__init__(mjcf, fine)
        self._fine = fine
        self._cameras = {self.model.camera(i).name: i for i in range(self.model.ncam)}
        self._painter: Rasteriser | Raycaster
        if (context := shared_context()[1]) is not None:
            self._painter = Rasteriser(self.model, self.data, context, fine)
        else:
            warnings.warn(
                f"No OpenGL here: images are ray cast, which is slower and shows no textures. {INSTALL_HINT}",
                stacklevel=2,
            )
            self._painter = Raycaster(self.model, self.data)

    def restyle(self, scene: mujoco.MjModel) -> bool:
        if fits := super().restyle(scene):
            self._painter.load_colours()
        return fits

    def _render(
        self, camera: str, size: tuple[int, int], depth: bool = False, geoms: bool = False
    ) -> RenderResult:
        if camera not in self._cameras:
            raise unknown("camera", camera, self._cameras)
        if not self._fine:  # what is out of view may still cast a shadow
            self.focus(self._cameras[camera], size[0])
        return self._painter.render(RenderRequest(self._cameras[camera], *size, depth, geoms))

    def rgb(self, camera: str, size: tuple[int, int]) -> Array:
        """A uint8 image of ``size`` (height, width)."""
        return self._render(camera, size).rgb

    def rgb_and_depth(self, camera: str, size: tuple[int, int]) -> tuple[Array, Array]:
        """The image, and float32 metres along the optical axis."""
        picture = self._render(camera, size, depth=True)
        assert picture.depth is not None
        return picture.rgb, np.minimum(picture.depth, FAR_M)

    def pixels_of(self, camera: str, size: tuple[int, int], frame: str) -> int:
        """How many pixels show the body that carries a ``World``'s frame, or anything attached below it."""
        sensor = self.model.sensor(f"position:{frame}")
        on_site = sensor.objtype[0] == mujoco.mjtObj.mjOBJ_SITE
        body = self.model.site_bodyid[sensor.objid[0]] if on_site else sensor.objid[0]
        geoms = self._render(camera, size, geoms=True).geoms
        assert geoms is not None
        inside = np.arange(self.model.nbody) == body
        for child, parent in enumerate(self.model.body_parentid):
            inside[child] |= inside[parent]
        return int(inside[self.model.geom_bodyid[geoms[geoms >= 0]]].sum())

    def close(self) -> None:
        self._painter.close()
