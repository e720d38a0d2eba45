"""Lets one command at a time write an export, a run or a result."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from mate_envs.base.errors import MateError

#: The lock of a folder that is filled in place lies inside it, under this name.
LOCK_NAME = ".mate.lock"


class FolderInUse(MateError):
    """Another command is writing to the same folder."""


def lock_beside(folder: Path) -> Path:
    """Returns the lock file of a `folder` that must not exist yet, or is replaced as a whole."""
    folder = folder.resolve()
    return folder.with_name(f".{folder.name}{LOCK_NAME}")


@contextlib.contextmanager
def locked(folder: Path, lock_file: Path) -> Iterator[None]:
    """Hold a lock during the block. A killed process holds no lock.

    Args:
        folder: What the lock protects, for the error message.
        lock_file: The lock. It is removed afterwards.

    Yields:
        Nothing, once the lock is held.

    Raises:
        FolderInUse: At once, if another command holds the lock.
    """
    lock = filelock.FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise FolderInUse(
            f"Another command is writing to {folder}. Wait until it ends, or choose another place."
        ) from None
    try:
        yield
    finally:
        # This is safe while the lock is held, since filelock accepts no lock on a removed file.
        with contextlib.suppress(OSError):
            lock_file.unlink()
        lock.release()
