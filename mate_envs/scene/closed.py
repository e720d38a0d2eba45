"""Checks that a scene from elsewhere opens no file and loads no plug-in."""

from collections.abc import Mapping
from xml.etree import ElementTree

from mate_envs.base.errors import InputError
from mate_envs.scene.assets import check_assets, has_declaration, unpacked_bytes

#: Elements of MJCF that load a file or a plug-in.
_LOADING_TAGS = {"include", "extension", "plugin", "model", "attach"}
#: With these, MuJoCo would look for an asset under another name, and then on the disk.
_PATH_SETTINGS = {"meshdir", "texturedir", "assetdir", "strippath"}
#: The elements that may name an asset, with its suffix and its content type.
_ASSET_KINDS = {"mesh": (".obj", "model/obj"), "texture": (".png", "image/png")}
#: The most that MuJoCo may read in all, as several elements can name one asset.
_MOST_READ_BYTES = 2**30
_MOST_FILES = 4096


def check_closed(mjcf: str, assets: Mapping[str, bytes]) -> None:
    """Check a scene before MuJoCo sees it.

    Args:
        mjcf: The scene, as MuJoCo's XML.
        assets: The only files that it may name.

    Raises:
        InputError: It is not safe. The message goes on from "The scene ...".
    """
    if has_declaration(mjcf):
        raise InputError("refers to files or plug-ins")
    try:
        elements = list(ElementTree.fromstring(mjcf).iter())
    except ElementTree.ParseError as error:
        raise InputError(f"is not XML: {error}") from error
    if any(_refers_outside(element, assets) for element in elements):
        raise InputError("refers to files or plug-ins")
    try:
        check_assets(assets)
    except InputError as error:
        raise InputError(f"is damaged: {error}") from error
    read = [assets[element.attrib["file"]] for element in elements if "file" in element.attrib]
    if len(read) > _MOST_FILES or sum(map(unpacked_bytes, read)) > _MOST_READ_BYTES:
        raise InputError("names its assets too often")


def _refers_outside(element: ElementTree.Element, assets: Mapping[str, bytes]) -> bool:
    if element.tag in _LOADING_TAGS:
        return True
    if assets and _PATH_SETTINGS & element.attrib.keys():
        return True
    file_attributes = [name for name in element.attrib if name.startswith("file")]
    if not file_attributes:
        return False
    if file_attributes != ["file"] or element.tag not in _ASSET_KINDS:
        return True
    suffix, content_type = _ASSET_KINDS[element.tag]
    name = element.attrib["file"]
    is_own = name in assets and name.endswith(suffix)
    return not is_own or element.get("content_type", content_type) != content_type
