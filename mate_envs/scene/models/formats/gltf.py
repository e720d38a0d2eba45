"""glTF 2, as `.glb` or `.gltf`. trimesh reads the geometry, and opens no file or image itself."""

import base64
import io
import json
import posixpath
import struct
from dataclasses import dataclass, field
from typing import cast
from urllib.parse import unquote

import numpy as np
import trimesh

from mate_envs.base.arrays import Array
from mate_envs.scene.assets import flipped_v
from mate_envs.scene.models.formats import gltf_types as gltf
from mate_envs.scene.models.formats.files import ModelFiles, decoded
from mate_envs.scene.models.formats.parts import Material, make_part, merged, rgba
from mate_envs.scene.models.limits import (
    MAX_BYTES,
    MAX_TRIANGLES,
    ModelError,
    check_parts,
    check_triangles,
)
from mate_envs.scene.models.model import GREY, Model, Part

_GLB_HEADER = struct.Struct("<4sIII4s")
_CHUNK_HEADER_BYTES = 8
_FLOAT = 5126
_GAMMA = 2.2
_MAX_NODES = 10_000
_HARMLESS_EXTENSIONS = (
    "KHR_materials_",
    "KHR_lights_",
    "KHR_texture_transform",
    "EXT_texture_webp",
)
_GEOMETRY_KEYS = ("asset", "scene", "scenes", "nodes", "meshes", "accessors", "bufferViews")


@dataclass(frozen=True, eq=False)
class _Mapped:
    """A material, and the affine map from a file's texture coordinates to its texture's."""

    material: Material
    uv_matrix: Array = field(default_factory=lambda: np.eye(2))
    uv_offset: Array = field(default_factory=lambda: np.zeros(2))


def read_gltf(files: ModelFiles, name: str) -> Model:
    """Returns the model in the file `name` of `files`."""
    header, binary = _unpacked(files.read(name))
    _check_encoding(header)
    _check_size(header)
    document = _Document(files, posixpath.dirname(name), header, binary)
    scene = document.scene()
    instances = [scene.graph[node] for node in scene.graph.nodes_geometry]
    meshes = [(pose, scene.geometry[key]) for pose, key in instances]
    meshes = [(pose, mesh) for pose, mesh in meshes if isinstance(mesh, trimesh.Trimesh)]
    check_triangles(sum(len(mesh.faces) for _, mesh in meshes))
    parts = []
    for pose, mesh in meshes:
        if not np.isfinite(pose).all():
            raise ModelError("the pose of a node is NaN or infinite")
        part = document.part(mesh)
        if part and np.linalg.det(pose[:3, :3]) != 0:  # a scale of zero hides a node
            parts.append(part.transformed(pose[:3, :3], pose[:3, 3]))
    return Model(merged(parts), up="y")


def _unpacked(content: bytes) -> tuple[gltf.Header, bytes]:
    """The JSON of a file, and the binary chunk if it is a GLB."""
    if not content.startswith(b"glTF"):
        return json.loads(decoded(content)), b""
    _, version, length, json_bytes, _ = _GLB_HEADER.unpack_from(content)
    if version != 2:
        raise ModelError(f"it is glTF {version}, and only glTF 2 can be read")
    if len(content) < length:
        raise ModelError(f"it is cut short, with {len(content):,} of its {length:,} bytes")
    json_end = _GLB_HEADER.size + json_bytes
    header = json.loads(content[_GLB_HEADER.size : json_end])
    return header, content[json_end + _CHUNK_HEADER_BYTES : length]


def _primitives(header: gltf.Header) -> list[gltf.Primitive]:
    return [primitive for mesh in header.get("meshes", []) for primitive in mesh["primitives"]]


def _check_encoding(header: gltf.Header) -> None:
    for extension in header.get("extensionsRequired", []):
        if not extension.startswith(_HARMLESS_EXTENSIONS):
            what = "Draco compression" if "draco" in extension else f"the extension {extension}"
            raise ModelError(f"it uses {what}. Export it again without that")
    for primitive in _primitives(header):
        for name in {"POSITION", "TEXCOORD_0"} & primitive["attributes"].keys():
            accessor = header["accessors"][primitive["attributes"][name]]
            if accessor["componentType"] != _FLOAT or "sparse" in accessor:
                raise ModelError(f"its {name} is quantised or sparse. Export it again without that")


def _check_size(header: gltf.Header) -> None:
    """Refuse from the JSON alone what would take long to read."""
    accessors = header.get("accessors", [])
    corners = 0
    for primitive in _primitives(header):
        corners += accessors[primitive.get("indices", primitive["attributes"]["POSITION"])]["count"]
    check_triangles(corners // 3)
    entries = sum(abs(accessor["count"]) for accessor in accessors)
    viewed_bytes = sum(abs(view["byteLength"]) for view in header.get("bufferViews", []))
    if entries > 50 * MAX_TRIANGLES or viewed_bytes > 2 * MAX_BYTES:
        raise ModelError("it holds too much data besides its triangles, such as animations")
    check_parts(len(header.get("materials", [])), "materials")

    nodes = header.get("nodes", [])
    instances = [header["meshes"][node["mesh"]] for node in nodes if "mesh" in node]
    if len(nodes) + sum(len(mesh["primitives"]) for mesh in instances) > _MAX_NODES:
        raise ModelError(f"it has more than {_MAX_NODES:,} nodes and primitives")
    scene = header.get("scenes", [gltf.Scene()])[header.get("scene", 0)]
    placed = [child for node in nodes for child in node.get("children", [])]
    placed += scene.get("nodes", [])
    if len(set(placed)) < len(placed) or min(placed, default=0) < 0:
        raise ModelError("its nodes do not form a tree")


def _displayed(linear: Array) -> Array:
    """Colours in glTF are linear, but its textures and MuJoCo's colours are not."""
    return np.clip(linear, 0, 1) ** (1 / _GAMMA)


class _Document:
    """The buffers and materials of one file, which lies in `folder`."""

    def __init__(self, files: ModelFiles, folder: str, header: gltf.Header, binary: bytes) -> None:
        self._files = files
        self._folder = folder
        self._header = header
        self._buffers = [
            self._content(buffer["uri"]) if "uri" in buffer else binary
            for buffer in header.get("buffers", [])
        ]
        self._materials = [self._mapped(material) for material in header.get("materials", [])]
        self._materials.append(_Mapped(Material(GREY)))

    def scene(self) -> trimesh.Scene:
        """The geometry. A material's name is its number."""
        kept = {key: value for key, value in self._header.items() if key in _GEOMETRY_KEYS}
        geometry = cast(gltf.Header, kept)
        for primitive in _primitives(geometry):
            primitive.setdefault("material", len(self._materials) - 1)
            primitive.pop("extensions", None)
        for node in geometry.get("nodes", []):
            node.pop("camera", None)
        geometry["materials"] = [{"name": str(i)} for i in range(len(self._materials))]
        buffers = {str(i): buffer for i, buffer in enumerate(self._buffers)}
        geometry["buffers"] = [{"uri": name} for name in buffers]
        text = io.BytesIO(json.dumps(geometry).encode())
        return trimesh.load_scene(text, file_type="gltf", resolver=buffers, process=False)

    def part(self, mesh: trimesh.Trimesh) -> Part | None:
        """One primitive of `scene`, in its own frame."""
        visual = mesh.visual
        assert isinstance(visual, trimesh.visual.TextureVisuals)
        mapped = self._materials[int(visual.material.name)]
        uv = visual.uv
        if uv is not None:
            as_in_file = flipped_v(uv)  # trimesh turns v up
            uv = as_in_file @ mapped.uv_matrix.T + mapped.uv_offset
        colours = visual.vertex_attributes.get("color")
        if colours is not None:
            full = np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1
            colours = _displayed(colours / full)
        # trimesh has no public way to ask for the file's normals without making up its own.
        normals = mesh._cache["vertex_normals"]
        return make_part(mesh.vertices, mesh.faces, mapped.material, normals, uv, colours)

    def _content(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return self._files.required(unquote(uri), self._folder)

    def _mapped(self, material: gltf.Material) -> _Mapped:
        metal = material.get("pbrMetallicRoughness", {})
        gloss = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
        *linear, alpha = gloss.get("diffuseFactor") or metal.get("baseColorFactor", (1, 1, 1, 1))
        is_opaque = material.get("alphaMode", "OPAQUE") == "OPAQUE"
        colour = rgba([*_displayed(np.array(linear)), 1 if is_opaque else alpha])
        reference = gloss.get("diffuseTexture") or metal.get("baseColorTexture")
        if not reference:
            return _Mapped(Material(colour))
        pixels = self._pixels(self._header["textures"][reference["index"]])
        if pixels is not None and is_opaque and pixels.shape[2] == 4:
            pixels = np.ascontiguousarray(pixels[..., :3])
        transform = reference.get("extensions", {}).get("KHR_texture_transform", {})
        angle = transform.get("rotation", 0)
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        matrix = rotation * transform.get("scale", (1, 1))
        return _Mapped(Material(colour, pixels), matrix, np.array(transform.get("offset", (0, 0))))

    def _pixels(self, texture: gltf.Texture) -> Array | None:
        number = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
        if number is None:
            return None
        image = self._header["images"][number]
        if "bufferView" in image:
            view = self._header["bufferViews"][image["bufferView"]]
            start = view.get("byteOffset", 0)
            content = self._buffers[view["buffer"]][start : start + view["byteLength"]]
        elif image["uri"].startswith("data:"):
            content = self._content(image["uri"])
        else:
            return self._files.texture(unquote(image["uri"]), self._folder)
        return self._files.pixels(content, f"image {number}")
