"""Paths that users type, and files that appear only when they are whole."""

import contextlib
import hashlib
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_PARTIAL = ".mate-{}.partial"
_ABANDONED_AFTER_S = 600


def user_path(path: str | os.PathLike[str]) -> Path:
    """Returns `path` with `~` expanded. A name such as `~data`, which is nobody's home, stays."""
    return Path(os.path.expanduser(path))  # noqa: PTH111, pathlib's raises instead


def sha256_of(path: Path) -> str:
    """Returns the SHA-256 of the content of the file `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file atomically, making its folder if needed.

    Args:
        path: The file to create or replace.

    Yields:
        A hidden file. It replaces `path` once the block has ended without an error and the bytes
        are on the disk.
    """
    partial = path.with_name(_PARTIAL.format(uuid.uuid4().hex))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def clear_abandoned(folder: Path) -> None:
    """Remove the hidden files of `replacing` that killed processes have left in `folder`."""
    for partial in folder.glob(_PARTIAL.format("?" * 32)):
        with contextlib.suppress(OSError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_S:
                partial.unlink()
