"""The folder for what MATE can make or fetch again."""

import contextlib
import functools
import hashlib
import io
import os
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from mate_envs.base.arrays import Array
from mate_envs.base.extras import DISTRIBUTION
from mate_envs.base.files import replacing, user_path


def cache_folder() -> Path:
    """Returns `$MATE_CACHE`, or the platform's cache folder."""
    return user_path(os.environ.get("MATE_CACHE") or user_cache_path(DISTRIBUTION))


def keep(path: Path, content: bytes) -> None:
    """Write a file of the cache atomically. A cache that cannot be written is not an error.

    Args:
        path: The file.
        content: Its bytes.
    """
    with contextlib.suppress(OSError), replacing(path) as file:
        file.write(content)


@functools.cache
def code_hash(*places: Path) -> str:
    """Returns a hash of the Python files at or below the `places`, for a cache's key."""
    digest = hashlib.sha256()
    for place in places:
        for file in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            digest.update(file.read_bytes())
    return digest.hexdigest()


def cached_arrays(name: str, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """Get arrays from the cache. If they are missing or damaged there, make and keep them.

    Args:
        name: Their `.npz` file in the cache. It must change with all that they depend on.
        make: Makes them.

    Returns:
        The arrays, by name.
    """
    path = cache_folder() / name
    with (
        contextlib.suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
        np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as file,
    ):
        return dict(file)
    arrays = make()
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    keep(path, content.getvalue())
    return arrays
