"""The meshes and textures of a scene, which are named by the hash of their contents."""

import hashlib
import io
from xml.etree import ElementTree

from PIL import Image

from mate_envs.base.arrays import Array


def asset_name(content: bytes, suffix: str) -> str:
    """Returns the name of an asset in MJCF: the SHA-256 of its `content`, and `suffix`."""
    return hashlib.sha256(content).hexdigest() + suffix


def png(pixels: Array) -> bytes:
    """Returns uint8 RGB or RGBA `pixels` as a PNG file."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=3)
    return file.getvalue()


def parsed_mjcf(text: str) -> ElementTree.Element:
    """Returns the root of an XML `text`. Declarations are refused, as an entity can name a file."""
    if "<!" in text.replace("<!--", ""):
        raise ElementTree.ParseError("it has a declaration such as <!DOCTYPE>")
    return ElementTree.fromstring(text)
