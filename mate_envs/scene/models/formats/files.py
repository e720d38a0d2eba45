"""The files that a model may refer to: those in its own folder tree, or in its own archive."""

import hashlib
import io
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from mate_envs.base.arrays import Array
from mate_envs.scene.models.limits import MAX_BYTES, MAX_TEXTURE_PX, ModelError, check_parts

#: Pillow's other formats include some that start another program.
_IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TGA", "TIFF", "WEBP")
_TOO_LARGE = f"with its textures, it is larger than the limit of {MAX_BYTES // 2**20} MiB"


def decoded(content: bytes) -> str:
    """Returns the text of a file in UTF-8 or, as older programs write it, in Latin-1."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("latin-1")


def _places(reference: str, folder: str) -> Iterator[str]:
    """Where a file may be. A reference is often a path on the machine of the model's author."""
    steps = [step for step in reference.strip().strip('"').replace("\\", "/").split("/") if step]
    for first in range(len(steps)):
        yield posixpath.normpath(posixpath.join(folder, *steps[first:]))
    if steps:
        yield posixpath.normpath(posixpath.join(folder, "textures", steps[-1]))


class ModelFiles(ABC):
    """Reads the files of one model, within the limits.

    Args:
        texture_px: The longest side to which textures are scaled down.

    Attributes:
        missing: The references that led to nothing that could be read.
    """

    def __init__(self, texture_px: int) -> None:
        self.missing: list[str] = []
        self._texture_px = texture_px
        self._contents: dict[str, bytes] = {}
        self._textures: dict[bytes, Array | None] = {}

    @abstractmethod
    def _name_at(self, place: str) -> str | None:
        """The name of the file at a relative path in any letter case, if it may be read."""

    @abstractmethod
    def _load(self, name: str) -> bytes:
        """A file's contents. `read` limits the size of all files together."""

    def find(self, reference: str, folder: str = "") -> str | None:
        """Returns the name of the file that a file in `folder` means, or notes it as missing."""
        names = map(self._name_at, _places(reference, folder))
        name = next(filter(None, names), None)
        if name is None and reference not in self.missing:
            self.missing.append(reference)
        return name

    def read(self, name: str) -> bytes:
        """Returns the contents of the model's own file, or of one that `find` has named."""
        if name not in self._contents:
            self._contents[name] = self._load(name)
            if sum(map(len, self._contents.values())) > MAX_BYTES:
                raise ModelError(_TOO_LARGE)
        return self._contents[name]

    def required(self, reference: str, folder: str = "") -> bytes:
        """Returns the contents of a file without which the model has no shape."""
        name = self.find(reference, folder)
        if name is None:
            raise ModelError(f"it needs {reference[:200]!r}, which is not in its folder or below")
        return self.read(name)

    def texture(self, reference: str, folder: str = "") -> Array | None:
        """Returns the pixels of the image that a file in `folder` refers to, or None."""
        name = self.find(reference, folder)
        return None if name is None else self.pixels(self.read(name), reference)

    def pixels(self, content: bytes, label: str) -> Array | None:
        """Returns the pixels of an image's `content`. If it is damaged, `label` is missing."""
        if content not in self._textures:
            check_parts(len(self._textures) + 1, "textures")
            try:
                self._textures[content] = _pixels(content, label, self._texture_px)
            except (OSError, SyntaxError):
                self._textures[content] = None
                self.missing.append(label)
        return self._textures[content]

    @property
    def sha256(self) -> str:
        """A hash of all that has been read. Names and folders do not count."""
        digests = [hashlib.sha256(content).digest() for content in self._contents.values()]
        return hashlib.sha256(b"".join(digests)).hexdigest()


def _pixels(content: bytes, label: str, longest_px: int) -> Array:
    too_large = ModelError(f"its texture {label} has a side of more than {MAX_TEXTURE_PX} pixels")
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=_IMAGE_FORMATS)
    except Image.DecompressionBombError:
        raise too_large from None
    if max(image.size) > MAX_TEXTURE_PX:
        raise too_large
    image.draft("RGB", (longest_px, longest_px))
    if image.mode.startswith("I;16"):  # Pillow would clip these to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((longest_px, longest_px))
    pixels = np.asarray(image)
    is_opaque = image.mode == "RGB" or pixels[..., 3].min() == 255
    return np.ascontiguousarray(pixels[..., :3]) if is_opaque else pixels


class FolderFiles(ModelFiles):
    """The files in a folder and below it. Neither `..` nor a link leads out of it.

    Args:
        folder: The folder of the model's own file.
        texture_px: The longest side to which textures are scaled down.
    """

    def __init__(self, folder: Path, texture_px: int) -> None:
        super().__init__(texture_px)
        self._folder = folder.resolve()

    def _name_at(self, place: str) -> str | None:
        path = self._folder
        for step in place.split("/"):
            entries = sorted(entry.name for entry in path.iterdir()) if path.is_dir() else []
            matches = [entry for entry in entries if entry.casefold() == step.casefold()]
            if not matches:
                return None
            path /= step if step in matches else matches[0]
            if not path.resolve().is_relative_to(self._folder):
                return None
        return path.relative_to(self._folder).as_posix() if path.is_file() else None

    def _load(self, name: str) -> bytes:
        path = self._folder / name
        if path.stat().st_size > MAX_BYTES:
            raise ModelError(_TOO_LARGE)
        return path.read_bytes()


class ArchiveFiles(ModelFiles):
    """The members of an archive.

    Args:
        members: The contents of each, by its path. Only those that the model needs are read.
        texture_px: The longest side to which textures are scaled down.
    """

    def __init__(self, members: Mapping[str, bytes], texture_px: int) -> None:
        super().__init__(texture_px)
        self._members = members
        self._names = {name.casefold(): name for name in members}

    def _name_at(self, place: str) -> str | None:
        name = self._names.get(place.casefold())
        return place if name and place in self._members else name

    def _load(self, name: str) -> bytes:
        return self._members[name]
