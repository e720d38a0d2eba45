"""The physically based material of a geom."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.queries.colours import COLOUR_ROLES
from mate_envs.scene.shapes import STEEL


@dataclass(frozen=True, eq=False)
class PbrTexture:
    """An image.

    Attributes:
        pixels: uint8 sRGB, of shape (height, width, 3), or 4 with alpha. The first row is the top.
    """

    pixels: Array


@dataclass(frozen=True)
class PbrMaterial:
    """A material of the metallic-roughness model.

    Attributes:
        rgba: Its sRGB colour and its opacity, from 0 to 1. They multiply the texture.
        texture: Its image, if it has one. The image's alpha counts only if the opacity is below 1.
        roughness: From 0 for a mirror to 1 for chalk.
        metallic: 1 for bare metal, and 0 for anything else.
        emission: The share of its colour that it shows without any light.
    """

    rgba: tuple[float, ...]
    texture: PbrTexture | None
    roughness: float
    metallic: float
    emission: float

    @property
    def is_transparent(self) -> bool:
        """Whether things behind it can be seen."""
        return self.rgba[3] < 1


class _Finish(NamedTuple):
    roughness: float
    metallic: float = 0.0


_ALUMINIUM = _Finish(0.4, 0.5)
_STEEL = _Finish(0.35, 0.9)
_PLASTIC = _Finish(0.45)
_GLASS = _Finish(0.1)
_PAINT = _Finish(0.6)
_PLASTER = _Finish(0.9)


def is_robot_shell(model: mujoco.MjModel, geom: int) -> bool:
    """Returns whether `geom` of `model` is one of a G1's meshes."""
    root = model.body(model.body_rootid[model.geom_bodyid[geom]])
    is_mesh = model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH.value
    return bool(is_mesh and model.geom_matid[geom] < 0 and root.name.endswith("/pelvis"))


def _guessed_finish(model: mujoco.MjModel, geom: int) -> _Finish:
    """For a geom that has only a colour, as the robot and the plain room do."""
    rgba = model.geom_rgba[geom]
    if is_robot_shell(model, geom):
        return _ALUMINIUM if rgba[:3].mean() > 0.5 else _PLASTIC
    if rgba[3] < 1:
        return _GLASS
    if np.abs(rgba[:3] - STEEL).max() < 1e-3:
        return _STEEL
    return _PLASTER if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE.value else _PAINT


def model_texture(model: mujoco.MjModel, texture: int) -> PbrTexture:
    """Returns the image with the id `texture` in `model`. Of a cube map, it is the first face."""
    pixels, _ = mujoco.mj_loadTexture(model, texture)
    if model.tex_type[texture] != mujoco.mjtTexture.mjTEXTURE_2D.value:
        pixels = pixels[: pixels.shape[1]]
    is_grey = pixels.shape[2] < 3
    return PbrTexture(pixels[..., [0, 0, 0]] if is_grey else pixels)


def geom_material(
    model: mujoco.MjModel,
    geom: int,
    rgba: tuple[float, ...],
    texture_of: Callable[[int], PbrTexture],
) -> PbrMaterial:
    """Get a geom's material.

    Args:
        model: The scene.
        geom: The geom's id.
        rgba: Its colour.
        texture_of: Gives the texture with an id.

    Returns:
        The material. What the model does not say is guessed.
    """
    material = model.geom_matid[geom]
    if material < 0:
        finish = _guessed_finish(model, geom)
        return PbrMaterial(rgba, None, finish.roughness, finish.metallic, emission=0.0)

    roughness = model.mat_roughness[material]
    if roughness < 0:  # it was made for the classic renderer
        gloss = model.mat_specular[material] * model.mat_shininess[material]
        roughness = _PAINT.roughness - (_PAINT.roughness - _GLASS.roughness) * min(gloss, 1)
    textures = model.mat_texid[material, COLOUR_ROLES].tolist()
    texture = next((texture_of(texture) for texture in textures if texture >= 0), None)
    return PbrMaterial(
        rgba=rgba,
        texture=texture,
        roughness=float(roughness),
        metallic=max(float(model.mat_metallic[material]), 0.0),
        emission=float(model.mat_emission[material]),
    )
