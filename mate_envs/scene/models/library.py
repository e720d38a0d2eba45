"""Furniture libraries of Sweet Home 3D: `.sh3f` files, each a zip of models and a catalogue."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mate_envs.base.errors import unknown
from mate_envs.base.files import user_path
from mate_envs.scene.models.limits import MAX_BYTES, TEXTURE_PX, ModelError
from mate_envs.scene.models.model import Model
from mate_envs.scene.models.reader import read_member

LIBRARY_SUFFIX = ".sh3f"
_REFERENCE = re.compile(r"(?P<library>.*\.sh3f)(?:#(?P<name>.*))?", re.IGNORECASE)
_CATALOGUE = "PluginFurnitureCatalog.properties"
_PROPERTY = re.compile(r"^[ \t]*(\w+)#(\d+)[ \t]*[=:][ \t]*(.*?)[ \t\r]*$", re.MULTILINE)
_LICENCE = re.compile(r"^license[ \t]*[=:][ \t]*(.*?)[ \t\r]*$", re.MULTILINE)
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\(.)")
_ZIP_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_IDENTITY = "1 0 0 0 1 0 0 0 1"


def split_reference(file: str) -> tuple[str, str | None]:
    """Returns the library and the model of a `file` such as `A.sh3f#mug`, or `file` and None."""
    parts = _REFERENCE.fullmatch(file)
    return (parts["library"], parts["name"] or "") if parts else (file, None)


@dataclass(frozen=True)
class CatalogueEntry:
    """One model of a library.

    Attributes:
        id: Its id, without the creator's prefix.
        name: Its English name, which other entries may share.
        category: Such as `"Kitchen"`.
        creator: Whom to credit.
        member: Its file in the library.
        size_m: Its width, depth and height.
        elevation_m: How far above the floor it usually is.
        rotation: The matrix, row by row, that turns the file's axes so that y is up.
    """

    id: str
    name: str
    category: str
    creator: str
    member: str
    size_m: tuple[float, float, float]
    elevation_m: float
    rotation: tuple[float, ...]


class _Members(Mapping[str, bytes]):
    """The files of a zip, each unpacked when it is asked for."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._infos = {info.filename: info for info in archive.infolist() if not info.is_dir()}

    def __getitem__(self, name: str) -> bytes:
        if self._infos[name].file_size > MAX_BYTES:
            raise ModelError(f"{name} is larger than the limit of {MAX_BYTES // 2**20} MiB")
        with self._archive.open(name) as member:
            return member.read(MAX_BYTES)

    def __contains__(self, name: object) -> bool:
        return name in self._infos

    def __iter__(self) -> Iterator[str]:
        return iter(self._infos)

    def __len__(self) -> int:
        return len(self._infos)


class Library:
    """A `.sh3f` file. It is open only while a model is read.

    Args:
        file: The file.

    Attributes:
        entries: Its models, in the catalogue's order.
        licence: What the catalogue says of their licence.

    Raises:
        ModelError: The file is not a library.
    """

    def __init__(self, file: str | os.PathLike[str]) -> None:
        self.path: Path = user_path(file)
        try:
            with zipfile.ZipFile(self.path) as archive:
                catalogue = _Members(archive)[_CATALOGUE].decode("latin-1")
            self.entries = _entries(catalogue)
            licence = _LICENCE.search(catalogue)
            self.licence = _ESCAPE.sub(_unescaped, licence[1]) if licence else ""
        except (*_ZIP_ERRORS, KeyError, ValueError) as error:
            raise ModelError(
                f"{self.path} cannot be read as a furniture library of Sweet Home 3D "
                f"({type(error).__name__}: {error})."
            ) from error

    def find(self, name: str) -> CatalogueEntry:
        """Returns the entry whose id is `name`, or else the first of that name, in any case."""
        by_id = [entry for entry in self.entries if entry.id.casefold() == name.casefold()]
        by_name = [entry for entry in self.entries if entry.name.casefold() == name.casefold()]
        if not by_id and not by_name:
            raise unknown(f"model of {self.path.name}", name, (entry.id for entry in self.entries))
        return (by_id or by_name)[0]

    def read(self, entry: CatalogueEntry, texture_px: int = TEXTURE_PX) -> Model:
        """Read one model.

        Args:
            entry: One of `entries`.
            texture_px: The longest side to which textures are scaled down.

        Returns:
            The model in metres, at the catalogue's size, with z up and its front towards -y. The
            origin is the centre of its base.
        """
        try:
            with zipfile.ZipFile(self.path) as archive:
                model = _read_entry(_Members(archive), entry.member, texture_px)
        except _ZIP_ERRORS as error:
            raise ModelError(f"{entry.member} of {self.path} is damaged: {error}.") from error
        upright = model.transformed(np.reshape(entry.rotation, (3, 3))).z_up("y")
        identity = repr((model.sha256, entry.size_m, entry.rotation))
        sha256 = hashlib.sha256(identity.encode()).hexdigest()
        return replace(upright.resized(entry.size_m).on_origin(), sha256=sha256)


def _read_entry(members: _Members, name: str, texture_px: int) -> Model:
    if not name.lower().endswith(".zip") or name not in members:
        return read_member(members, name, texture_px)
    with zipfile.ZipFile(io.BytesIO(members[name])) as archive:
        inner = _Members(archive)
        models = [member for member in inner if member.lower().endswith(".obj")]
        return read_member(inner, models[0] if models else name, texture_px)


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else escape[2]


def _entries(catalogue: str) -> tuple[CatalogueEntry, ...]:
    by_number: dict[int, dict[str, str]] = {}
    for key, number, value in _PROPERTY.findall(catalogue):
        by_number.setdefault(int(number), {})[key] = _ESCAPE.sub(_unescaped, value)
    return tuple(_entry(values) for _, values in sorted(by_number.items()) if "model" in values)


def _entry(values: Mapping[str, str]) -> CatalogueEntry:
    width, depth, height = (float(values[key]) / 100 for key in ("width", "depth", "height"))
    rotation = tuple(map(float, values.get("modelRotation", _IDENTITY).split()))
    is_valid = (
        np.isfinite([width, depth, height, *rotation]).all() and min(width, depth, height) > 0
    )
    if not is_valid or np.linalg.det(np.reshape(rotation, (3, 3))) == 0:
        raise ValueError(f"the size or rotation of {values['name']} is not valid")
    return CatalogueEntry(
        id=values.get("id", values["name"]).rpartition("#")[2],
        name=values["name"],
        category=values.get("category", ""),
        creator=values.get("creator", ""),
        member=values["model"].lstrip("/"),
        size_m=(width, depth, height),
        elevation_m=float(values.get("elevation", 0)) / 100,
        rotation=rotation,
    )
