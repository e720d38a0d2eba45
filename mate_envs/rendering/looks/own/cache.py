"""Keeps what was prepared from the user's files, so that each file is decoded once per machine."""

from collections.abc import Callable
from pathlib import Path

from mate_envs.base.arrays import Array
from mate_envs.base.cache import cached_arrays, code_hash
from mate_envs.rendering.looks.own.files import joint_hash
from mate_envs.scene import models

Arrays = dict[str, Array]


#: What another version of this code has prepared must not be used.
_CODE = (Path(__file__).parent, Path(models.__file__).parent)


def prepared(key: str, prepare: Callable[[], Arrays]) -> Arrays:
    """Get arrays from the cache, or prepare and keep them.

    Args:
        key: Names all that they depend on, such as a file's hash.
        prepare: Makes them.

    Returns:
        The arrays, by name.
    """
    return cached_arrays(f"looks/{joint_hash([code_hash(*_CODE), key])}.npz", prepare)
