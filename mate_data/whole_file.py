"""Writes a file that a user has named, so that it appears only when it is whole."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mate_envs.errors import InputError


@contextlib.contextmanager
def written_whole(path: Path, suffix: str, overwrite: bool) -> Iterator[BinaryIO]:
    if path.suffix.lower() != suffix:
        raise InputError(f"The file's name must end in {suffix}, and {path} does not.")
    if path.is_dir() or (path.exists() and not overwrite):
        raise InputError(f"{path} exists. Choose another name{'' if path.is_dir() else ', or pass --overwrite'}.")
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("wb")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        with file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
