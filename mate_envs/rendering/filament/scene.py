"""One scene in Filament."""

from typing import NamedTuple

import mujoco
import numpy as np
from mujoco import mjrf
from PIL import Image

from mate_envs.base.arrays import Array
from mate_envs.rendering.filament.environment import environment_ktx
from mate_envs.rendering.filament.messages import AddGeoms, Camera, OpenScene, Render
from mate_envs.rendering.filament.uploads import Uploads
from mate_envs.rendering.pbr.lights import DirectionalLight

#: The luminance that Filament's camera shows as white: f/16, 1/125 s and ISO 100.
_WHITE_NITS = 1.2 * 16**2 * 125
_SETTINGS: dict[str, str | float] = {
    "material.base_color_type": "srgb",
    "cg.output_color_space": "srgb",
    "cg.tone_mapping": "pbr_neutral",
    "dithering.type": "none",  # its noise changes with time
    "aa.fxaa": 0,
    "shadows.type": "pcf",
    "ao.quality": "low",
    "ao.radius": 0.9,
    "ao.power": 2.4,
}
#: With these, a shadow gets softer with the distance from what casts it.
_FINE_SETTINGS = _SETTINGS | {"shadows.type": "pcss", "ao.quality": "medium", "aa.fxaa": 1}
_LAMP_RADIUS_M = 0.25
#: Filament has no multisampling off the screen. So images up to this size are rendered twice as
#: wide and high, and reduced.
_LARGEST_SUPERSAMPLED_PIXELS = 2048


def _settings_model(fine: bool) -> mujoco.MjModel:
    """Filament takes a scene's settings only from a model."""
    spec = mujoco.MjSpec()
    for name, value in (_FINE_SETTINGS if fine else _SETTINGS).items():
        if isinstance(value, str):
            spec.add_text(name=f"filament.{name}", data=value)
        else:
            spec.add_numeric(name=f"filament.{name}", data=[value], size=1)
    spec.visual.quality.offsamples = 0
    spec.visual.headlight.active = False
    return spec.compile()


def _filament_camera(camera: Camera) -> mjrf.Camera:
    return mjrf.Camera(
        pos=camera.position.astype(np.float32),
        forward=-camera.rotation[:, 2].astype(np.float32),
        up=camera.rotation[:, 1].astype(np.float32),
        frustum_width=camera.near_m * camera.half_width,
        frustum_bottom=-camera.near_m * camera.half_height,
        frustum_top=camera.near_m * camera.half_height,
        frustum_near=camera.near_m,
        frustum_far=camera.far_m,
    )


class _UploadedGeom(NamedTuple):
    mesh: mjrf.Mesh
    index_count: int
    material: mjrf.Material
    casts_shadow: bool


class FilamentScene:
    """Lights and geoms that Filament holds.

    Args:
        context: Filament's context.
        message: The scene's lights and quality.
    """

    def __init__(self, context: mjrf.Context, message: OpenScene) -> None:
        self._context = context
        self._scene = context.create_scene(mjrf.SceneParams())
        self._scene.configure_from_model(_settings_model(message.fine))
        self._uploads = Uploads(context)
        self._renderables: dict[int, mjrf.Renderable] = {}
        self._geoms: dict[int, _UploadedGeom] = {}
        # Only one light can cast shadows. The weaker ones become part of the light from all around.
        ktx = environment_ktx(message.lights.ambient, message.lights.directional[1:])
        self._environment = self._uploads.environment(ktx)
        self._lights = [self._environment_light()]
        for light in message.lights.directional[:1]:
            self._lights.append(self._key_light(light, message.fine))
        for light in self._lights:
            self._scene.add_light(light)

    def _environment_light(self) -> mjrf.Light:
        return self._context.create_light(
            mjrf.LightParams(
                type=mjrf.LightType.LIGHT_IMAGE, texture=self._environment, intensity=_WHITE_NITS
            )
        )

    def _key_light(self, source: DirectionalLight, fine: bool) -> mjrf.Light:
        light = self._context.create_light(
            mjrf.LightParams(
                type=mjrf.LightType.LIGHT_DIRECTIONAL,
                color=source.rgb.astype(np.float32),
                intensity=np.pi * _WHITE_NITS,
                cast_shadow=True,
                shadow_map_size=1024 if fine else 512,
                bulb_radius=_LAMP_RADIUS_M,
            )
        )
        light.set_pose(np.zeros(3, np.float32), source.direction.astype(np.float32))
        return light

    def add(self, message: AddGeoms) -> None:
        """Upload the geoms of the `message`."""
        for geom, (mesh, material) in message.geoms.items():
            self._geoms[geom] = _UploadedGeom(
                mesh=self._uploads.mesh(mesh),
                index_count=mesh.faces.size,
                material=self._uploads.material(material),
                casts_shadow=geom in message.casters,
            )

    def _new_renderable(self, geom: _UploadedGeom) -> mjrf.Renderable:
        params = mjrf.RenderableParams(cast_shadow=geom.casts_shadow, receive_shadow=True)
        renderable = self._context.create_renderable(params)
        renderable.set_mesh(geom.mesh, 0, geom.index_count)
        renderable.set_material(geom.material)
        renderable.set_size(np.ones(3, np.float32))
        return renderable

    def show(self, geoms: list[int]) -> None:
        """Keep renderables for these `geoms` only.

        Filament frees the materials that an image does not use, and fails if a renderable of any
        scene still has one of them.
        """
        if geoms == list(self._renderables):
            return
        for renderable in self._renderables.values():
            self._scene.remove_renderable(renderable)
        self._renderables = {geom: self._new_renderable(self._geoms[geom]) for geom in geoms}
        for renderable in self._renderables.values():
            self._scene.add_renderable(renderable)

    def render(self, message: Render, target: mjrf.RenderTarget) -> Array:
        """Returns the uint8 RGB image that `message` asks for, rendered in `target`."""
        geoms = message.geoms.tolist()
        self.show(geoms)
        positions = message.positions.astype(np.float32)
        rotations = message.rotations.astype(np.float32)
        for geom, position, rotation in zip(geoms, positions, rotations, strict=True):
            self._renderables[geom].set_pose(position, rotation)

        is_small = max(message.height, message.width) <= _LARGEST_SUPERSAMPLED_PIXELS
        samples = 2 if is_small else 1
        height = samples * message.height
        width = samples * message.width
        target.resize(width, height)
        request = mjrf.RenderRequest(
            scene=self._scene,
            camera=_filament_camera(message.camera),
            viewport=mjrf.Rect(0, 0, width, height),
            target=target,
            reflections=False,
            headlight=False,
        )
        image = np.zeros((height, width, 3), np.uint8)
        read = mjrf.ReadRequest(target=target)
        read.set_buffer(image)
        self._context.wait_for_frame(self._context.render([request], [read]))
        self._uploads.free_sources()
        return np.array(Image.fromarray(image).reduce(samples))

    def close(self) -> None:
        """Empty the scene, so that Python may free its parts in any order."""
        self.show([])
        for light in self._lights:
            self._scene.remove_light(light)
        self._lights.clear()
