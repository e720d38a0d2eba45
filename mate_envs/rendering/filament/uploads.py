"""Gives meshes, textures and materials to Filament."""

import numpy as np
from mujoco import mjrf

from mate_envs.base.arrays import Array
from mate_envs.rendering.pbr.materials import PbrMaterial, PbrTexture
from mate_envs.rendering.pbr.meshes import PbrMesh

_USAGE = mjrf.VertexAttributeUsage
_TYPE = mjrf.VertexAttributeType
_WHITE = PbrTexture(np.full((1, 1, 3), 255, np.uint8))


class Uploads:
    """Holds what one scene has uploaded, for as long as the scene needs it.

    Args:
        context: Filament's context.
    """

    def __init__(self, context: mjrf.Context) -> None:
        self._context = context
        self._meshes: dict[PbrMesh, mjrf.Mesh] = {}
        self._textures: dict[tuple[PbrTexture, bool], mjrf.Texture] = {}
        self._glows: list[mjrf.Texture] = []
        self._in_transit: list[mjrf.TextureData | mjrf.MeshData] = []
        self._white = self._upload_pixels(_WHITE.pixels)

    def mesh(self, mesh: PbrMesh) -> mjrf.Mesh:
        """Returns Filament's copy of `mesh`."""
        if mesh not in self._meshes:
            self._meshes[mesh] = self._upload_mesh(mesh)
        return self._meshes[mesh]

    def material(self, material: PbrMaterial) -> mjrf.Material:
        """Returns Filament's copy of `material`."""
        texture = material.texture or _WHITE
        key = (texture, material.is_transparent)
        if key not in self._textures:
            pixels = texture.pixels if material.is_transparent else texture.pixels[..., :3]
            self._textures[key] = self._upload_pixels(pixels)
        result = mjrf.Material(
            color=np.array(material.rgba, np.float32),
            roughness=material.roughness,
            metallic=material.metallic,
            emissive=material.emission,
        )
        result.color_texture = self._textures[key]
        result.metallic_texture = self._white  # Filament multiplies `metallic` by it
        if material.emission > 0:
            self._glows.append(self._upload_pixels(texture.pixels[..., :3] * material.rgba[:3]))
            result.emissive_texture = self._glows[-1]
        return result

    def environment(self, ktx: bytes) -> mjrf.Texture:
        """Returns Filament's copy of the cube map in the file `ktx`. The caller must hold it."""
        config = mjrf.TextureConfig(
            width=1,
            height=1,
            format=mjrf.PixelFormat.PIXEL_FORMAT_KTX,
            sampler_type=mjrf.SamplerType.TEXTURE_CUBE,
        )
        return self._upload_texture(config, ktx)

    def free_sources(self) -> None:
        """Call this after an image. MuJoCo copies what it uploads, and never frees the copies."""
        while self._in_transit:
            self._in_transit.pop().free()

    def _upload_texture(self, config: mjrf.TextureConfig, image: bytes) -> mjrf.Texture:
        texture = self._context.create_texture(config)
        data = mjrf.TextureData()
        data.set_image(image)
        texture.upload(data)
        self._in_transit.append(data)
        return texture

    def _upload_pixels(self, pixels: Array) -> mjrf.Texture:
        height, width, channels = pixels.shape
        rgba = np.full((height, width, 4), 255, np.uint8)  # few GPUs have a format without alpha
        rgba[..., :channels] = pixels
        if channels == 4:  # Filament expects colours that are multiplied by alpha
            rgba[..., :3] = pixels[..., :3] * (pixels[..., 3:] / 255) ** (1 / 2.2)
        config = mjrf.TextureConfig(
            width=width,
            height=height,
            format=mjrf.PixelFormat.PIXEL_FORMAT_RGBA8,
            color_space=mjrf.ColorSpace.COLORSPACE_SRGB,
            sampler_type=mjrf.SamplerType.TEXTURE_2D,
        )
        return self._upload_texture(config, rgba.tobytes())

    def _upload_mesh(self, mesh: PbrMesh) -> mjrf.Mesh:
        vector = _TYPE.VERTEX_ATTRIBUTE_TYPE_FLOAT3
        config = mjrf.MeshConfig(
            max_vertices=len(mesh.vertices),
            max_indices=mesh.faces.size,
            attributes=[
                mjrf.VertexAttribute(_USAGE.VERTEX_ATTRIBUTE_USAGE_POSITION, vector),
                mjrf.VertexAttribute(_USAGE.VERTEX_ATTRIBUTE_USAGE_NORMAL, vector),
                mjrf.VertexAttribute(
                    _USAGE.VERTEX_ATTRIBUTE_USAGE_UV, _TYPE.VERTEX_ATTRIBUTE_TYPE_FLOAT2
                ),
            ],
            interleaved=False,
            index_type=mjrf.IndexType.INDEX_TYPE_U32,
            primitive_type=mjrf.MeshPrimitiveType.MESH_PRIMITIVE_TYPE_TRIANGLES,
        )
        columns = (mesh.vertices, mesh.normals, mesh.uv)
        data = mjrf.MeshData(compute_bounds=True)
        data.set_vertices(config, b"".join(part.astype(np.float32).tobytes() for part in columns))
        data.set_indices(config, mesh.faces.astype(np.uint32).tobytes())
        result = self._context.create_mesh(config)
        result.upload(data)
        self._in_transit.append(data)
        return result
