"""Wavefront OBJ, with its MTL files. trimesh reads the geometry, and opens no file itself."""

import io
import posixpath
import re
from dataclasses import dataclass

import numpy as np
from trimesh.exchange.obj import load_obj
from trimesh.geometry import triangulate_quads

from mate_envs.scene.assets import flipped_v
from mate_envs.scene.models.formats.files import ModelFiles, decoded
from mate_envs.scene.models.formats.parts import Material, make_part, merged, rgba
from mate_envs.scene.models.limits import check_parts, check_triangles
from mate_envs.scene.models.model import GREY, Model

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
#: An option before the name of a texture, such as `-s 2 2 1` or `-clamp on`.
_MAP_OPTION = re.compile(rf"-(?P<name>[a-z]+)(?P<values>(?: (?:{_NUMBER}|on|off))+) ")
_VERTEX_KINDS = ("v", "vt", "vn")


@dataclass
class _MtlEntry:
    """One material of an MTL file, which lies in `folder`."""

    folder: str = ""
    diffuse: tuple[float, ...] = GREY[:3]
    opacity: float = 1.0
    image: str = ""
    uv_scale: tuple[float, ...] = (1, 1)
    uv_offset: tuple[float, ...] = (0, 0)


@dataclass
class _Statements:
    """An OBJ's geometry, grouped by material, and the MTL files that it names."""

    vertices: list[str]
    faces: dict[str, list[str]]
    libraries: list[str]


def read_obj(files: ModelFiles, name: str) -> Model:
    """Returns the model in the file `name` of `files`."""
    statements = _statements(decoded(files.read(name)))
    check_parts(len(statements.faces), "materials")
    entries: dict[str, _MtlEntry] = {}
    for reference in statements.libraries:
        entries |= _read_mtl(files, reference, name)

    # Numbers stand for the materials, so that trimesh keeps them apart and needs no MTL file.
    lines = ["mtllib numbers", *statements.vertices]
    for number, face_lines in enumerate(statements.faces.values()):
        lines += [f"usemtl {number}", *face_lines]
    names = list(statements.faces)
    numbers = "".join(f"newmtl {number}\n" for number in range(len(names)))
    loaded = load_obj(io.StringIO("\n".join(lines)), resolver={"numbers": numbers.encode()})

    parts = []
    for mesh in loaded.get("geometry", {}).values():
        entry = entries.get(names[int(mesh["visual"].material.name)], _MtlEntry())
        uv = mesh["visual"].uv
        if uv is not None:
            uv = flipped_v(uv * entry.uv_scale + entry.uv_offset)
        colours = mesh.get("vertex_colors")
        if colours is not None and colours.max() > 1:
            colours = colours / 255
        faces = triangulate_quads(mesh["faces"])
        material = _material(files, entry)
        normals = mesh.get("vertex_normals")
        parts.append(make_part(mesh["vertices"], faces, material, normals, uv, colours))
    return Model(merged(parts))


def _split(text: str) -> list[tuple[str, str]]:
    """Each line's keyword in lower case, and the rest with single spaces."""
    lines = map(str.split, re.sub(r"\\\r?\n(?=[ \t]*[-\d])", " ", text).splitlines())
    return [(words[0].lower(), " ".join(words[1:])) for words in lines if words]


def _statements(text: str) -> _Statements:
    check_triangles(text.count("\nf "))  # before the slow work
    statements = _Statements([], {}, [])
    counts = dict.fromkeys(_VERTEX_KINDS, 0)
    material = ""
    triangles = 0
    for keyword, rest in _split(text):
        if keyword in counts:
            counts[keyword] += 1
            statements.vertices.append(f"{keyword} {rest.partition('#')[0]}")
        elif keyword == "f":
            corners = rest.partition("#")[0].split()
            if "-" in rest:
                corners = [_absolute(corner, counts) for corner in corners]
            if len(corners) >= 3:
                triangles += len(corners) - 2
                statements.faces.setdefault(material, []).append(f"f {' '.join(corners)}")
        elif keyword == "usemtl":
            material = rest
        elif keyword == "mtllib" and rest not in statements.libraries:
            statements.libraries.append(rest)
    check_triangles(triangles)
    check_parts(len(statements.libraries), "MTL files")
    return statements


def _absolute(corner: str, counts: dict[str, int]) -> str:
    """A negative index counts back from its own line. trimesh would count from the file's end."""
    indices = zip(corner.split("/"), counts.values(), strict=False)
    return "/".join(
        str(count + 1 + int(index)) if index.startswith("-") else index for index, count in indices
    )


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, re.findall(_NUMBER, text.replace(",", "."))))


def _read_mtl(files: ModelFiles, references: str, obj_name: str) -> dict[str, _MtlEntry]:
    """The materials of one `mtllib` line, whose spaces may part names or be in a name."""
    entries: dict[str, _MtlEntry] = {}
    for reference in re.split(r"(?i)(?<=\.mtl) ", references):
        name = files.find(reference, posixpath.dirname(obj_name))
        if name is None:
            continue
        entry = _MtlEntry()
        for keyword, rest in _split(decoded(files.read(name))):
            if keyword == "newmtl":
                entry = _MtlEntry(folder=posixpath.dirname(name))
                entries[rest] = entry
            elif keyword == "map_kd":
                _set_image(entry, rest)
            elif keyword == "kd" and (values := _numbers(rest)):
                entry.diffuse = (values * 3)[:3]  # a single value is a grey
            elif keyword == "d" and (values := _numbers(rest)):
                # Some programs write 0 for an opaque material.
                entry.opacity = values[0] or 1.0
    return entries


def _set_image(entry: _MtlEntry, statement: str) -> None:
    while option := _MAP_OPTION.match(statement):
        values = _numbers(option["values"])
        if option["name"] == "s":
            entry.uv_scale = (*values, 1, 1)[:2]
        elif option["name"] == "o":
            entry.uv_offset = (*values, 0, 0)[:2]
        statement = statement[option.end() :]
    entry.image = statement


def _material(files: ModelFiles, entry: _MtlEntry) -> Material:
    texture = files.texture(entry.image, entry.folder) if entry.image else None
    # As in Blender and Sweet Home 3D, a texture replaces the colour, which is often black.
    colour = entry.diffuse if texture is None else np.ones(3)
    return Material(rgba([*colour, entry.opacity]), texture)
