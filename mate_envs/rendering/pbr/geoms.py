"""The geoms of a model as meshes with materials. Equal meshes and textures are shared."""

import dataclasses
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.pbr.materials import (
    PbrMaterial,
    PbrTexture,
    geom_material,
    is_robot_shell,
    model_texture,
)
from mate_envs.rendering.pbr.meshes import PbrMesh, asset_mesh, primitive_mesh, smoothed_mesh
from mate_envs.rendering.queries.colours import geom_colours
from mate_envs.rendering.queries.geom_names import SHADOW_PREFIX, geoms_named

#: MuJoCo shows the geoms of the groups below this one.
_FIRST_HIDDEN_GROUP = 3


class PbrGeom(NamedTuple):
    """What a geom shows: a `mesh` in the geom's frame, and its `material`."""

    mesh: PbrMesh
    material: PbrMaterial


class _MeshKey(NamedTuple):
    """Geoms with equal keys have equal meshes."""

    geom_type: int
    asset: int
    size: tuple[float, ...]
    repeats: tuple[float, ...]


class PbrGeoms:
    """Converts the geoms of a model as they are needed.

    Args:
        model: The scene. If its sizes or colours change, make a new converter.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._meshes: dict[_MeshKey, PbrMesh] = {}
        self._textures: dict[int, PbrTexture] = {}
        self._colours = geom_colours(model)
        self._is_real = self._colours[:, 3] > 0
        self._is_real[geoms_named(model, SHADOW_PREFIX)] = False

    def shown(self) -> Array:
        """Returns the ids of the geoms that the model's groups show, without painted shadows."""
        return np.flatnonzero(self._is_real & (self._model.geom_group < _FIRST_HIDDEN_GROUP))

    def convert(self, geom: int) -> PbrGeom:
        """Returns the mesh and the material of the geom with the id `geom`."""
        model = self._model
        material = geom_material(model, geom, tuple(self._colours[geom].tolist()), self._texture)
        key = _MeshKey(
            geom_type=int(model.geom_type[geom]),
            asset=int(model.geom_dataid[geom]),
            size=tuple(model.geom_size[geom]),
            repeats=(1, 1) if material.texture is None else self._texture_repeats(geom),
        )
        if key not in self._meshes:
            mesh = self._mesh(geom)
            self._meshes[key] = dataclasses.replace(mesh, uv=mesh.uv * key.repeats)
        return PbrGeom(self._meshes[key], material)

    def _texture(self, texture: int) -> PbrTexture:
        if texture not in self._textures:
            self._textures[texture] = model_texture(self._model, texture)
        return self._textures[texture]

    def _texture_repeats(self, geom: int) -> tuple[float, ...]:
        material = self._model.geom_matid[geom]
        repeats = self._model.mat_texrepeat[material]
        repeats = np.where(repeats > 0, repeats, 1)
        if self._model.mat_texuniform[material]:
            size = self._model.geom_size[geom, :2]
            repeats = repeats * np.where(size > 0, size, 1)
        return tuple(repeats)

    def _mesh(self, geom: int) -> PbrMesh:
        model = self._model
        geom_type = mujoco.mjtGeom(model.geom_type[geom])
        if is_robot_shell(model, geom):
            return smoothed_mesh(model, model.geom_dataid[geom])
        if geom_type == mujoco.mjtGeom.mjGEOM_MESH:
            return asset_mesh(model, model.geom_dataid[geom])
        return primitive_mesh(geom_type, model.geom_size[geom], model.vis.quality.numslices)
