"""Finds the user's files, and notices when they change."""

import functools
import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mate_envs.base.errors import InputError
from mate_envs.base.files import sha256_of
from mate_envs.base.json_types import JsonObject

#: The most files of any kind in a folder and below it.
MAX_FOLDER_FILES = 20_000
#: Hidden files, and the folders that macOS puts in archives and Synology on its drives.
_STRAY_PREFIXES = (".", "__MACOSX", "@eaDir")
_MOST_RECORDED = 20


@dataclass(frozen=True)
class PinnedFile:
    """A file, as it was when the look was checked. Its folder does not count for equality.

    Attributes:
        name: Its name, without folders.
        sha256: The hash of its contents.
        path: Where it is.
    """

    name: str
    sha256: str
    path: Path = field(compare=False, repr=False)

    def check(self, sha256: str | None = None) -> None:
        """Raise an `InputError` if the file is gone, or its present hash, `sha256`, is another."""
        if not self.path.is_file():
            raise InputError(
                f"The look needs {self.path}, which is not on this machine any more, or never was. "
                "A worker on another machine needs the look's files at the same paths."
            )
        if (sha256 or pin(self.path).sha256) != self.sha256:
            raise InputError(
                f"{self.path} has changed since the look was checked, so it would give other "
                "images. Restore the file, or start again with the new one."
            )


def stamp(path: Path) -> tuple[int, int, int]:
    """Returns numbers that change when the file at `path` is written."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@functools.lru_cache(maxsize=2048)
def _sha256(path: Path, _stamp: tuple[int, int, int]) -> str:
    return sha256_of(path)


def pin(path: Path) -> PinnedFile:
    """Returns the file at `path` as it is now."""
    try:
        return PinnedFile(path.name, _sha256(path, stamp(path)), path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from error


def files_in(folder: Path) -> list[Path]:
    """Returns the files in a `folder` and below it, without hidden ones, sorted by their paths."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder):
        folders[:] = [name for name in folders if not name.startswith(_STRAY_PREFIXES)]
        found += [Path(parent, name) for name in names if not name.startswith(_STRAY_PREFIXES)]
        if len(found) > MAX_FOLDER_FILES:
            raise InputError(
                f"{folder} holds more than {MAX_FOLDER_FILES:,} files. Name a folder that holds "
                "only what the look needs."
            )
    return sorted((path for path in found if path.is_file()), key=Path.as_posix)


def joint_hash(texts: Iterable[object]) -> str:
    """Returns one SHA-256 for all the `texts`, in their order."""
    return hashlib.sha256("\n".join(map(str, texts)).encode()).hexdigest()


def record_of(files: Sequence[PinnedFile]) -> JsonObject:
    """Returns the names and hashes of the `files`, or of many, their number and one hash."""
    if len(files) > _MOST_RECORDED:
        return {"file_count": len(files), "sha256": joint_hash(file.sha256 for file in files)}
    return {"files": [{"name": file.name, "sha256": file.sha256} for file in files]}
