"""Materials as `UsdPreviewSurface`, with their textures as PNG files."""

from pathlib import Path

import numpy as np
from PIL import Image
from pxr import Gf, Sdf, Usd, UsdShade

from mate_envs.rendering.pbr.colour import linear_rgb
from mate_envs.rendering.pbr.materials import PbrMaterial, PbrTexture

#: The name of a mesh's texture coordinates.
UV_NAME = "st"
_TEXTURE_FOLDER = "textures"
_TYPES = Sdf.ValueTypeNames


class Materials:
    """Adds each material to a stage once.

    Args:
        stage: The stage.
        scope: The path below which the materials lie.
        folder: The folder of the stage's file.
    """

    def __init__(self, stage: Usd.Stage, scope: Sdf.Path, folder: Path) -> None:
        self._stage = stage
        self._scope = scope
        self._folder = folder
        self._materials: dict[PbrMaterial, UsdShade.Material] = {}
        self._files: dict[tuple[PbrTexture, tuple[float, ...]], str] = {}

    def bind(self, prim: Usd.Prim, material: PbrMaterial) -> None:
        """Give a `prim` that `material`."""
        if material not in self._materials:
            self._materials[material] = self._add(material)
        UsdShade.MaterialBindingAPI.Apply(prim).Bind(self._materials[material])

    def _shader(self, material: Sdf.Path, name: str, shader_id: str) -> UsdShade.Shader:
        shader = UsdShade.Shader.Define(self._stage, material.AppendChild(name))
        shader.CreateIdAttr(shader_id)
        return shader

    def _add(self, material: PbrMaterial) -> UsdShade.Material:
        path = self._scope.AppendChild(f"material_{len(self._materials)}")
        result = UsdShade.Material.Define(self._stage, path)
        surface = self._shader(path, "surface", "UsdPreviewSurface")
        result.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _TYPES.Token))
        surface.CreateInput("roughness", _TYPES.Float).Set(material.roughness)
        surface.CreateInput("metallic", _TYPES.Float).Set(material.metallic)
        diffuse = surface.CreateInput("diffuseColor", _TYPES.Color3f)
        emissive = surface.CreateInput("emissiveColor", _TYPES.Color3f)
        emissive.Set(Gf.Vec3f(0))  # Blender reports an input without a value as an error
        opacity = surface.CreateInput("opacity", _TYPES.Float)
        opacity.Set(material.rgba[3])
        if material.texture is None:
            colour = Gf.Vec3f(*linear_rgb(material.rgba[:3]).tolist())
            diffuse.Set(colour)
            emissive.Set(colour * material.emission)
            return result

        file = self._file(material.texture, material)
        image = self._image(path, "image", file)
        diffuse.ConnectToSource(image.CreateOutput("rgb", _TYPES.Float3))
        if material.is_transparent:
            opacity.ConnectToSource(image.CreateOutput("a", _TYPES.Float))
        if material.emission > 0:
            glow = self._image(path, "glow", file)
            glow.CreateInput("scale", _TYPES.Float4).Set(Gf.Vec4f(*[material.emission] * 3, 1))
            emissive.ConnectToSource(glow.CreateOutput("rgb", _TYPES.Float3))
        return result

    def _image(self, material: Sdf.Path, name: str, file: str) -> UsdShade.Shader:
        uv = self._shader(material, "uv", "UsdPrimvarReader_float2")
        uv.CreateInput("varname", _TYPES.String).Set(UV_NAME)
        image = self._shader(material, name, "UsdUVTexture")
        image.CreateInput("file", _TYPES.Asset).Set(file)
        image.CreateInput("sourceColorSpace", _TYPES.Token).Set("sRGB")
        image.CreateInput("wrapS", _TYPES.Token).Set("repeat")
        image.CreateInput("wrapT", _TYPES.Token).Set("repeat")
        image.CreateInput("st", _TYPES.Float2).ConnectToSource(
            uv.CreateOutput("result", _TYPES.Float2)
        )
        return image

    def _file(self, texture: PbrTexture, material: PbrMaterial) -> str:
        """The material's colour is multiplied into the image, so that no importer can drop it."""
        key = (texture, material.rgba)
        if key not in self._files:
            self._files[key] = f"./{_TEXTURE_FOLDER}/texture_{len(self._files)}.png"
            mode = "RGBA" if material.is_transparent else "RGB"
            pixels = np.asarray(Image.fromarray(texture.pixels).convert(mode))
            tinted = (pixels * material.rgba[: len(mode)]).round().clip(0, 255).astype(np.uint8)
            (self._folder / _TEXTURE_FOLDER).mkdir(exist_ok=True)
            Image.fromarray(tinted).save(self._folder / self._files[key], compress_level=3)
        return self._files[key]
