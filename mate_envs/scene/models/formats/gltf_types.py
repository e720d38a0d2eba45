"""The parts of glTF's JSON that are read, with the names that its specification gives them."""

from typing import TypedDict


class Accessor(TypedDict):
    """An array in a buffer."""

    componentType: int
    count: int


class BufferView(TypedDict, total=False):
    """A stretch of a buffer."""

    buffer: int
    byteOffset: int
    byteLength: int


class Source(TypedDict, total=False):
    """A buffer or an image: where its bytes are."""

    uri: str
    bufferView: int


class Texture(TypedDict, total=False):
    """A reference to an image. An extension may name another one."""

    source: int
    extensions: dict[str, "Texture"]


class TextureTransform(TypedDict, total=False):
    """The extension KHR_texture_transform."""

    offset: list[float]
    rotation: float
    scale: list[float]


class TextureInfo(TypedDict, total=False):
    """A material's reference to a texture."""

    index: int
    extensions: dict[str, TextureTransform]


class Shading(TypedDict, total=False):
    """The colour of a material, in the metallic model or in the older specular one."""

    baseColorFactor: list[float]
    baseColorTexture: TextureInfo
    diffuseFactor: list[float]
    diffuseTexture: TextureInfo


class Material(TypedDict, total=False):
    """What a primitive looks like."""

    name: str
    alphaMode: str
    pbrMetallicRoughness: Shading
    extensions: dict[str, Shading]


class Primitive(TypedDict, total=False):
    """Triangles with one material."""

    attributes: dict[str, int]
    indices: int
    material: int
    extensions: object


class Mesh(TypedDict):
    """What a node shows."""

    primitives: list[Primitive]


class Node(TypedDict, total=False):
    """A frame in the tree of a scene."""

    children: list[int]
    mesh: int
    camera: int


class Scene(TypedDict, total=False):
    """The roots of a tree of nodes."""

    nodes: list[int]


class Header(TypedDict, total=False):
    """The JSON of a whole file."""

    extensionsRequired: list[str]
    scene: int
    scenes: list[Scene]
    nodes: list[Node]
    meshes: list[Mesh]
    accessors: list[Accessor]
    bufferViews: list[BufferView]
    buffers: list[Source]
    materials: list[Material]
    textures: list[Texture]
    images: list[Source]
