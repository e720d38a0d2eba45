"""Writes a file that a user has named, so that it appears only when it is whole."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mate_envs.base.errors import InputError
from mate_envs.base.files import clear_abandoned, replacing


@contextlib.contextmanager
def written_whole(path: Path, suffix: str, overwrite: bool) -> Iterator[BinaryIO]:
    """Open a file for writing. It appears under its name when the block ends without an error.

    Args:
        path: The file.
        suffix: What its name must end in, such as `".mp4"`.
        overwrite: Whether a file that exists may be replaced.

    Yields:
        A binary file to write to.
    """
    if path.suffix.lower() != suffix:
        raise InputError(f"The file's name must end in {suffix}, and {path} does not.")
    if path.is_dir():
        raise InputError(f"{path} exists. Choose another name.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or pass --overwrite.")
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(replacing(path))
        except (FileExistsError, NotADirectoryError) as error:
            raise InputError(f"Cannot write {path}: {path.parent} is not a folder.") from error
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        clear_abandoned(path.parent)
        yield file
