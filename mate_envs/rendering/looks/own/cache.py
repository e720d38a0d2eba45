"""Keeps what was prepared from the user's files, so that each file is decoded once per machine."""

import functools
import io
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.cache import cache_folder, keep
from mate_envs.rendering.looks.own.files import joint_hash, pin
from mate_envs.scene import models

Arrays = dict[str, Array]


@functools.cache
def _code_hash() -> str:
    """What another version of the code has prepared must not be used."""
    folders = (Path(__file__).parent, Path(models.__file__).parent)
    sources = [source for folder in folders for source in sorted(folder.rglob("*.py"))]
    return joint_hash(pin(source).sha256 for source in sources)


def prepared(key: str, prepare: Callable[[], Arrays]) -> Arrays:
    """Get arrays from the cache, or prepare and keep them.

    Args:
        key: Names all that they depend on, such as a file's hash.
        prepare: Makes them.

    Returns:
        The arrays, by name.
    """
    path = cache_folder() / "looks" / f"{joint_hash([_code_hash(), key])}.npz"
    try:
        with np.load(io.BytesIO(path.read_bytes())) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        pass
    arrays = prepare()
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    keep(path, content.getvalue())
    return arrays
