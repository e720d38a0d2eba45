"""The meshes and textures of a scene, which are named by the hash of their contents.

They may come from an episode or a server, so they are checked before MuJoCo reads them.
"""

import hashlib
import io
import re
import struct
from collections.abc import Mapping

import numpy as np
from PIL import Image

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

#: The most that the assets of one scene may hold, with their textures unpacked.
MAX_SCENE_BYTES = 512 * 2**20

_NAME = re.compile(r"[0-9a-f]{64}\.(obj|png|json)")
_PNG_HEADER = struct.Struct(">16sII")
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_OBJ = re.compile(
    rb"(?P<v>(?:v [-\d. ]+\n)++)(?P<vn>(?:vn [-\d. ]+\n)++)(?P<vt>(?:vt [-\d. ]+\n)*+)"
    rb"(?P<f>(?:f [\d/ ]+\n)++)"
)


def asset_name(content: bytes, suffix: str) -> str:
    """Returns the name of an asset in MJCF: the SHA-256 of its `content`, and `suffix`."""
    return hashlib.sha256(content).hexdigest() + suffix


def is_asset_name(name: str) -> bool:
    """Whether `name` has the form of an asset's name. Such a name leads into no other folder."""
    return _NAME.fullmatch(name) is not None


def png(pixels: Array) -> bytes:
    """Returns uint8 RGB or RGBA `pixels` as a PNG file."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=3)
    return file.getvalue()


def flipped_v(uv: Array) -> Array:
    """Returns the texture coordinates `uv` with 1 - v. In OBJ, v runs up, and in glTF down."""
    return uv * (1, -1) + (0, 1)


def obj(vertices: Array, normals: Array, uv: Array | None, faces: Array) -> bytes:
    """Write triangles as an OBJ file, in the one form that `check_assets` accepts.

    Args:
        vertices: Positions in metres, of shape (V, 3).
        normals: Unit vectors, of shape (V, 3).
        uv: Texture coordinates with v down, of shape (V, 2), or None.
        faces: Indices, of shape (F, 3).

    Returns:
        The file.
    """
    blocks = [_lines("v %.5f %.5f %.5f", vertices), _lines("vn %.3f %.3f %.3f", normals)]
    if uv is None:
        blocks.append(_lines("f %d//%d %d//%d %d//%d", np.repeat(faces + 1, 2, axis=1)))
    else:
        blocks.append(_lines("vt %.4f %.4f", flipped_v(uv)))
        blocks.append(_lines("f %d/%d/%d %d/%d/%d %d/%d/%d", np.repeat(faces + 1, 3, axis=1)))
    return "".join(blocks).encode()


def _lines(pattern: str, rows: Array) -> str:
    """One line for each row. They are formatted in one call, since a mesh has so many."""
    template = f"{pattern}\n" * len(rows)
    return template % tuple(rows.ravel().tolist())


def check_assets(assets: Mapping[str, bytes]) -> None:
    """Raise an `InputError` unless the `assets` have their hashes, their forms and a safe size."""
    total_bytes = 0
    for name, content in assets.items():
        suffix = f".{name.rpartition('.')[2]}"
        if not is_asset_name(name) or name != asset_name(content, suffix):
            raise InputError(f"the asset {name!r:.80} is not named by the hash of its contents")
        if suffix == ".png" and not _is_png(content):
            raise InputError(f"the asset {name} is not a PNG file")
        total_bytes += unpacked_bytes(content)
        if total_bytes > MAX_SCENE_BYTES:
            raise InputError(f"the assets hold more than {MAX_SCENE_BYTES // 2**20} MiB")
        if suffix == ".obj" and not _is_plain_obj(content):
            raise InputError(f"the asset {name} is not a plain list of triangles")


def _is_png(content: bytes) -> bool:
    return len(content) >= _PNG_HEADER.size and content.startswith(_PNG_START)


def unpacked_bytes(content: bytes) -> int:
    """Returns about how much memory the asset with that `content` takes once MuJoCo has read it."""
    if not _is_png(content):
        return len(content)
    _, width, height = _PNG_HEADER.unpack_from(content)
    return max(4 * width * height, len(content))


def _is_plain_obj(content: bytes) -> bool:
    """It names no other file, and its faces name only what it has."""
    blocks = _OBJ.fullmatch(content)
    if blocks is None:
        return False
    counts = {blocks[kind].count(b"\n") for kind in ("v", "vn", "vt") if blocks[kind]}
    numbers = blocks["f"].replace(b"f", b" ").replace(b"/", b" ").decode()
    indices = np.fromstring(numbers, np.int64, sep=" ")
    return len(counts) == 1 and bool(((indices >= 1) & (indices <= counts.pop())).all())


def has_declaration(xml: str) -> bool:
    """Whether `xml` has a declaration, such as that of an entity, which can name a file."""
    return "<!" in xml.replace("<!--", "")
