"""MuJoCo's XML. The whole file becomes one rigid model, with its joints at their zero."""

import posixpath
import re
from xml.etree import ElementTree

import mujoco
import numpy as np
import trimesh

from mate_envs.base.arrays import Array
from mate_envs.scene.assets import asset_name, has_declaration, png
from mate_envs.scene.models.formats.files import ModelFiles, decoded
from mate_envs.scene.models.formats.parts import Material, make_part, merged, rgba
from mate_envs.scene.models.limits import MAX_TEXTURE_PX, ModelError, check_parts, check_triangles
from mate_envs.scene.models.model import Collider, Model, Part, Primitive

_GEOM = mujoco.mjtGeom
#: What loads a plug-in or another model, multiplies itself, or is not rigid.
_REFUSED_TAGS = {"plugin", "model", "attach", "replicate", "composite", "flexcomp", "hfield"}
#: The sections that give a rigid model its shape. The others are dropped.
_SECTIONS = ("compiler", "default", "asset", "worldbody")
_COMPILER_SETTINGS = ("angle", "eulerseq", "autolimits", "inertiafromgeom", "inertiagrouprange")
_MESH_SUFFIXES = (".obj", ".stl", ".msh")
_MAX_INCLUDES = 32
_FIRST_HIDDEN_GROUP = 3
_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1)


def read_mjcf(files: ModelFiles, name: str) -> Model:
    """Returns the model in the file `name` of `files`."""
    folder = posixpath.dirname(name)
    root = _with_includes(files, files.read(name), folder)
    for element in root.iter():
        if element.tag in _REFUSED_TAGS:
            raise ModelError(f"it has a <{element.tag}>, but a model may hold only rigid geoms")
    root[:] = [section for section in root if section.tag in _SECTIONS]
    check_parts(len(root.findall("worldbody//geom")), "geoms")
    assets = _take_assets(root, files, folder)
    try:
        model = mujoco.MjModel.from_xml_string(ElementTree.tostring(root, "unicode"), assets)
    except ValueError as error:
        raise ModelError(f"MuJoCo refuses it: {' '.join(str(error).split())}") from error
    gives_mass = any({"mass", "density"} & element.attrib.keys() for element in root.iter())
    mass_kg = float(model.body_mass[1:].sum()) if gives_mass else 0.0
    return _rigid(model, mass_kg or None)


def _parsed(content: bytes) -> ElementTree.Element:
    # MuJoCo accepts comments that XML forbids, such as those with "--" in them.
    text = re.sub(r"<!--.*?(?:-->|$)", "", decoded(content), flags=re.DOTALL)
    if has_declaration(text):
        raise ModelError("it has a declaration such as <!DOCTYPE>, which MJCF does not need")
    return ElementTree.fromstring(text.lstrip())


def _with_includes(files: ModelFiles, content: bytes, folder: str) -> ElementTree.Element:
    root = _parsed(content)
    if root.tag != "mujoco":
        raise ModelError(f"its root is <{root.tag}>, so it is not MJCF")
    for _ in range(_MAX_INCLUDES):
        parent = root.find(".//include/..")
        if parent is None:
            return root
        index = [child.tag for child in parent].index("include")
        included = files.required(parent[index].attrib["file"], folder)
        parent[index : index + 1] = list(_parsed(included))
    raise ModelError(f"it has {_MAX_INCLUDES} or more includes, or includes itself")


def _take_assets(root: ElementTree.Element, files: ModelFiles, folder: str) -> dict[str, bytes]:
    """Read the files that `root` names, and rename them there, so that MuJoCo opens none."""
    settings: dict[str, str] = {}
    for compiler in root.iter("compiler"):
        settings |= compiler.attrib
        compiler.attrib = {key: settings[key] for key in _COMPILER_SETTINGS if key in settings}
    assets = {}
    for element in root.iter():
        references = [
            element.attrib.pop(key) for key in list(element.attrib) if key.startswith("file")
        ]
        if element.tag == "texture":
            _check_generated_size(element)
        if not references:
            continue
        directory = settings.get(f"{element.tag}dir", settings.get("assetdir", ""))
        reference = posixpath.join(directory, references[0].replace("\\", "/"))
        stem, suffix = posixpath.splitext(posixpath.basename(reference))
        if element.tag == "mesh" and suffix.lower() in _MESH_SUFFIXES:
            content = files.required(reference, folder)
        elif element.tag == "texture":
            pixels = files.texture(reference, folder)
            content = png(np.full((1, 1, 3), 180, np.uint8) if pixels is None else pixels)
            suffix = ".png"
            _simplify_texture(element)
        else:
            raise ModelError(f"its <{element.tag}> needs {reference!r}, which cannot be read")
        element.attrib.pop("content_type", None)
        element.attrib.setdefault("name", stem)
        element.attrib["file"] = asset_name(content, suffix.lower())
        assets[element.attrib["file"]] = content
    return assets


def _check_generated_size(texture: ElementTree.Element) -> None:
    if max(int(texture.get(side, 0)) for side in ("width", "height")) > MAX_TEXTURE_PX // 4:
        raise ModelError(f"it generates a texture of more than {MAX_TEXTURE_PX // 4} pixels a side")


def _simplify_texture(texture: ElementTree.Element) -> None:
    """Any image is valid as a 2D texture. A geom without coordinates gets its mean colour."""
    kept = ("name", "hflip", "vflip")
    texture.attrib = {key: value for key, value in texture.attrib.items() if key in kept}
    texture.attrib["type"] = "2d"


def _rigid(model: mujoco.MjModel, mass_kg: float | None) -> Model:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    geoms = np.flatnonzero(model.geom_type != int(_GEOM.mjGEOM_PLANE)).tolist()
    meshes = [model.geom_dataid[geom] for geom in geoms if model.geom_dataid[geom] >= 0]
    check_triangles(int(model.mesh_facenum[meshes].sum()))
    textures = [_texture(model, texture) for texture in range(model.ntex)]
    materials = {geom: _material(model, geom, textures) for geom in geoms}
    solid = [geom for geom in geoms if model.geom_contype[geom] or model.geom_conaffinity[geom]]
    seen = _seen(model, [geom for geom in geoms if materials[geom].colour[3] > 0], solid)

    parts = []
    colliders = []
    for geom in geoms:
        part = _part(model, geom, materials[geom])
        if part is None:
            continue
        pose = (data.geom_xmat[geom].reshape(3, 3), data.geom_xpos[geom])
        if geom in seen:
            parts.append(part.transformed(*pose))
        if geom in solid:
            colliders.append(Collider(part.vertices, _primitive(model, geom)).transformed(*pose))
    return Model(merged(parts), up="z", colliders=tuple(colliders), mass_kg=mass_kg)


def _seen(model: mujoco.MjModel, geoms: list[int], solid: list[int]) -> list[int]:
    """The geoms to render. Collision geoms are left out if they have a group of their own."""
    shown = [geom for geom in geoms if model.geom_group[geom] < _FIRST_HIDDEN_GROUP] or geoms
    visual_groups = {model.geom_group[geom] for geom in shown if geom not in solid}
    return [geom for geom in shown if model.geom_group[geom] in visual_groups] or shown


def _texture(model: mujoco.MjModel, texture: int) -> Array:
    shape = (model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture])
    start = model.tex_adr[texture]
    return model.tex_data[start : start + np.prod(shape)].reshape(shape).copy()


def _material(model: mujoco.MjModel, geom: int, textures: list[Array]) -> Material:
    material = model.geom_matid[geom]
    colour = model.geom_rgba[geom]
    if material < 0:
        return Material(rgba(colour))
    if tuple(colour) == _DEFAULT_RGBA:
        colour = model.mat_rgba[material]
    texture = model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]
    return Material(rgba(colour), textures[texture] if texture >= 0 else None)


def _primitive(model: mujoco.MjModel, geom: int) -> Primitive | None:
    kind = _GEOM(model.geom_type[geom])
    if kind == _GEOM.mjGEOM_MESH:
        return None
    return Primitive(kind, model.geom_size[geom].copy(), np.zeros(3), np.eye(3))


def _part(model: mujoco.MjModel, geom: int, material: Material) -> Part | None:
    """A geom's triangles, in its own frame."""
    primitive = _primitive(model, geom)
    if primitive:
        surface = _surface(primitive)
        return make_part(surface.vertices, surface.faces, material)
    mesh = model.geom_dataid[geom]
    faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
    corners = model.mesh_vert[model.mesh_vertadr[mesh] + model.mesh_face[faces].ravel()]
    uv = None
    if model.mesh_texcoordadr[mesh] >= 0:
        indices = model.mesh_texcoordadr[mesh] + model.mesh_facetexcoord[faces].ravel()
        uv = model.mesh_texcoord[indices]
    return make_part(corners, np.arange(len(corners)).reshape(-1, 3), material, uv=uv)


def _surface(primitive: Primitive) -> trimesh.Trimesh:
    radius, half_length, _ = primitive.size
    if primitive.kind == _GEOM.mjGEOM_BOX:
        return trimesh.creation.box(2 * primitive.size)
    if primitive.kind == _GEOM.mjGEOM_CYLINDER:
        return trimesh.creation.cylinder(radius, 2 * half_length, sections=32)
    if primitive.kind == _GEOM.mjGEOM_CAPSULE:
        return trimesh.creation.capsule(2 * half_length, radius, count=(12, 12))
    radii = primitive.size if primitive.kind == _GEOM.mjGEOM_ELLIPSOID else radius
    return trimesh.creation.icosphere(subdivisions=2).apply_scale(radii)
