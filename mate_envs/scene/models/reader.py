"""Reads a model from a file or an archive. It opens nothing outside the model's own folder tree."""

import os
import posixpath
import struct
from collections.abc import Mapping
from dataclasses import replace
from pkgutil import resolve_name

from mate_envs.base.files import user_path
from mate_envs.scene.models.formats.files import ArchiveFiles, FolderFiles, ModelFiles
from mate_envs.scene.models.limits import TEXTURE_PX, ModelError, check_triangles
from mate_envs.scene.models.model import Model

#: The format of each suffix, in lower case.
SUFFIXES = {
    ".obj": "obj",
    ".glb": "gltf",
    ".gltf": "gltf",
    ".stl": "stl",
    ".xml": "mjcf",
    ".mjcf": "mjcf",
}
#: What parsing a malformed file can raise.
_PARSE_ERRORS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
)


def read_model(file: str | os.PathLike[str], texture_px: int = TEXTURE_PX) -> Model:
    """Read an OBJ, GLB, glTF, STL or MJCF file, with its materials and textures.

    Args:
        file: The file.
        texture_px: The longest side to which textures are scaled down.

    Returns:
        The model, in the file's own units and axes.

    Raises:
        ModelError: It is missing, damaged or too large. The message names the file and the cause.
    """
    path = user_path(file)
    if not path.is_file():
        raise ModelError(f"The model {path} cannot be used: there is no such file.")
    return _read(FolderFiles(path.parent, texture_px), path.name, str(path))


def read_member(members: Mapping[str, bytes], name: str, texture_px: int = TEXTURE_PX) -> Model:
    """Read a model from an archive, as `read_model` does from a folder.

    Args:
        members: The archive's files, by their paths. Only those that the model needs are read.
        name: The path of the model's own file.
        texture_px: The longest side to which textures are scaled down.

    Returns:
        The model, in the file's own units and axes.
    """
    if name not in members:
        raise ModelError(f"The model {name} cannot be used: it is not in the archive.")
    return _read(ArchiveFiles(members, texture_px), name, name)


def _read(files: ModelFiles, name: str, label: str) -> Model:
    try:
        model = _parse(files, name)
    except ModelError as error:
        raise ModelError(f"The model {label} cannot be used: {error}.") from None
    except OSError as error:
        raise ModelError(f"The model {label} cannot be read: {error}.") from error
    except _PARSE_ERRORS as error:
        raise ModelError(
            f"The model {label} is damaged or cut short ({type(error).__name__}: {error})."
        ) from error
    return replace(model, missing=tuple(files.missing), sha256=files.sha256)


def _parse(files: ModelFiles, name: str) -> Model:
    kind = SUFFIXES.get(posixpath.splitext(name)[1].lower())
    if kind is None:
        raise ModelError(f"its name must end in one of {', '.join(SUFFIXES)}")
    content = files.read(name)
    if not content:
        raise ModelError("the file is empty")
    if content.startswith(b"version https://git-lfs"):
        raise ModelError("the file is only a pointer of Git LFS. Run `git lfs pull`")
    # The readers are imported on first use, because importing trimesh is slow.
    read = resolve_name(f"mate_envs.scene.models.formats.{kind}:read_{kind}")
    model: Model = read(files, name)
    if not model.parts:
        raise ModelError("it has no triangles")
    check_triangles(model.triangle_count)
    return model
