"""Adds modelled things to the spec of a scene that is rendered."""

from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material, Texture
from mate_envs.rendering.looks.modelling.triangles import Triangles, joined
from mate_envs.rendering.queries.geom_names import LOOK_PREFIX
from mate_envs.scene.shapes import INVISIBLE_GROUP, LOOKS_ONLY


class Part(NamedTuple):
    """A geom that a look has added, and its mesh in the frame of the geom's body."""

    geom: mujoco.MjsGeom
    mesh: Triangles
    material: Material


class SceneEditor:
    """Changes how a scene is shown. It adds no body or joint, so the scene's states still fit.

    Args:
        spec: The scene. It is changed in place.

    Attributes:
        parts: What has been added so far.
    """

    def __init__(self, spec: mujoco.MjSpec) -> None:
        self.spec = spec
        self.parts: list[Part] = []
        self._materials: dict[Material, str] = {}
        self._textures: dict[Texture, str] = {}

    def hide(self, body: mujoco.MjsBody) -> None:
        """Stop showing the geoms that `body`, and the bodies below it, have now."""
        for geom in body.find_all("geom"):
            geom.group = INVISIBLE_GROUP

    def add(self, body: mujoco.MjsBody, thing: Builder) -> list[mujoco.MjsGeom]:
        """Fix a thing to a body.

        Args:
            body: The body.
            thing: The thing, in the body's frame.

        Returns:
            One new geom for each material. A geom is culled as a whole, so a thing should be
            compact: a wall with its furniture, and not the whole room.
        """
        geoms = []
        for material, meshes in thing.parts.items():
            mesh = joined(meshes)
            geom = body.add_geom(
                type=mujoco.mjtGeom.mjGEOM_MESH,
                meshname=self._add_mesh(mesh, material.texture),
                material=self._material_name(material),
                **LOOKS_ONLY,
            )
            self.parts.append(Part(geom, mesh, material))
            geoms.append(geom)
        return geoms

    def _add_mesh(self, mesh: Triangles, texture: Texture | None) -> str:
        name = f"{LOOK_PREFIX}{len(self.parts)}"
        asset = self.spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
        faces = mesh.faces.ravel().tolist()
        asset.uservert = mesh.vertices.ravel().tolist()
        asset.usernormal = mesh.normals.ravel().tolist()
        asset.userface = faces
        if texture is not None:
            uv = mesh.uv if texture.size_m is None else mesh.uv_m / texture.size_m
            asset.usertexcoord = uv.ravel().tolist()
            asset.userfacetexcoord = faces
        return name

    def _material_name(self, material: Material) -> str:
        if material not in self._materials:
            self._materials[material] = f"{LOOK_PREFIX}{len(self._materials)}"
            gloss = 1 - material.roughness
            asset = self.spec.add_material(
                name=self._materials[material],
                rgba=(*material.colour, 1)[:4],
                emission=material.emission,
                roughness=material.roughness,
                metallic=material.metallic,
                specular=gloss * (0.4 + 0.6 * material.metallic),
                shininess=gloss,
            )
            if material.texture is not None:
                role = mujoco.mjtTextureRole.mjTEXROLE_RGB
                asset.textures[role] = self._texture_name(material.texture)
        return self._materials[material]

    def _texture_name(self, texture: Texture) -> str:
        if texture not in self._textures:
            self._textures[texture] = f"{LOOK_PREFIX}{len(self._textures)}"
            height, width, channels = texture.pixels.shape
            asset = self.spec.add_texture(
                name=self._textures[texture],
                type=mujoco.mjtTexture.mjTEXTURE_2D,
                width=width,
                height=height,
                nchannel=channels,
            )
            asset.data = np.ascontiguousarray(texture.pixels).tobytes()
        return self._textures[texture]
