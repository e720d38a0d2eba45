"""Compiles the loops that run in every tick with Numba, and keeps the machine code on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

_PACKAGE = Path(__file__).parents[1]
#: Compiled code takes its constants, and the functions that it calls, from these folders.
_SHARED_FOLDERS = ("base", "robot", "control", "sim")


def _cache_folder() -> Path:
    """A folder for this state of the source.

    Numba compiles a function again only when that function's own file changes. After an update of
    another file, it would go on with the old constants and callees.
    """
    stamp = hashlib.sha256()
    for folder in _SHARED_FOLDERS:
        for file in sorted((_PACKAGE / folder).rglob("*.py")):
            stamp.update(file.read_bytes())
    base = Path(numba.config.CACHE_DIR or _PACKAGE / "__pycache__")  # type: ignore[attr-defined]
    return base / f"numba-{stamp.hexdigest()[:12]}"


_CACHE_FOLDER = _cache_folder()


def compiled(function: Function) -> Function:
    """Compile a function of plain loops when it is first called.

    Compiled code does not check its indices, and is compiled again for each kind of array that it
    is given. So its callers check shapes, and pass arrays of one dtype and memory order.

    Args:
        function: It may take numbers, arrays and tuples of them, and call other compiled functions.

    Returns:
        The compiled function. Where the package is read-only, Numba keeps it in the user's cache.
    """
    users_setting = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(_CACHE_FOLDER)  # type: ignore[attr-defined]
    try:
        return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = users_setting  # type: ignore[attr-defined]
