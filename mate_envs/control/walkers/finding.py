"""Turns the option ``walker`` into a walker. Its identity is the SHA-256 of its file."""

import functools
import hashlib
import http.client
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mate_envs.base.cache import cache_folder, keep
from mate_envs.base.errors import InputError, SetupError
from mate_envs.base.extras import require
from mate_envs.base.files import user_path
from mate_envs.control.walkers import falcon, own
from mate_envs.control.walkers.interface import WalkerFile

SHIPPED, FALCON, FILE_NAME = "mate", "falcon", "walker.npz"
WalkerName = str | os.PathLike[str] | WalkerFile
_DOWNLOAD_TIMEOUT_S = 30
_read: dict[str, WalkerFile] = {}


@functools.cache
def shipped_walker() -> WalkerFile:
    content = Path(__file__).with_name(FILE_NAME).read_bytes()
    return own.read(content, hashlib.sha256(content).hexdigest())


def name_of(sha256: str) -> str:
    """The value of ``walker`` that finds it again, whatever becomes of its file."""
    return {shipped_walker().sha256: SHIPPED, falcon.SHA256: FALCON}.get(sha256, sha256)


def is_hash(name: str) -> bool:
    return re.fullmatch("[0-9a-f]{64}", name) is not None


def _kept(sha256: str) -> Path:
    return cache_folder() / "walkers" / sha256


def read_walker(content: bytes, source: object) -> WalkerFile:
    """From here on, its hash finds it: in this process, and through a copy in the cache."""
    sha256 = hashlib.sha256(content).hexdigest()
    if sha256 == shipped_walker().sha256:
        return shipped_walker()
    if sha256 not in _read:
        try:
            if len(content) > own.MAX_BYTES:
                raise InputError(f"it is larger than {own.MAX_BYTES // 2**20} MiB")
            _read[sha256] = (own if content.startswith(b"PK") else falcon).read(content, sha256)
        except InputError as error:
            raise InputError(f"{source} is no walker: {error}.") from error
    if _cached(sha256) is None:
        keep(_kept(sha256), content)
    return _read[sha256]


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(own.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"The walker {path} cannot be read: {error.strerror}.") from error


def _cached(sha256: str) -> bytes | None:
    content = _content(_kept(sha256)) if os.path.isfile(_kept(sha256)) else b""  # noqa: PTH113, it never raises
    return content if hashlib.sha256(content).hexdigest() == sha256 else None


def _downloaded_falcon() -> bytes:
    import urllib.request

    try:
        with urllib.request.urlopen(falcon.URL, timeout=_DOWNLOAD_TIMEOUT_S) as answer:
            return bytes(answer.read(own.MAX_BYTES))
    except (OSError, http.client.HTTPException) as error:
        raise SetupError(
            f"FALCON could not be downloaded: {error}. Fetch {falcon.URL} yourself, and set MATE_FALCON to that file."
        ) from error


def _falcon() -> WalkerFile:
    require("falcon", "FALCON", "onnx")
    if source := os.environ.get("MATE_FALCON"):
        content = _content(user_path(source))
    elif falcon.SHA256 in _read:
        return _read[falcon.SHA256]
    else:
        source, content = falcon.URL, _cached(falcon.SHA256) or _downloaded_falcon()
    if (found := hashlib.sha256(content).hexdigest()) != falcon.SHA256:
        raise SetupError(
            f"{source} is not FALCON's published file: its SHA-256 is {found[:12]}, not {falcon.SHA256[:12]}."
        )
    return read_walker(content, source)


def _by_hash(sha256: str) -> WalkerFile:
    if sha256 in _read:
        return read_walker(_read[sha256].content, sha256)
    if content := _cached(sha256):
        return read_walker(content, _kept(sha256))
    raise InputError(
        f"The walker {sha256[:12]} has not been loaded on this machine. Give walker=PATH once."
    )


def find_walker(name: WalkerName | None) -> WalkerFile:
    """``"mate"``, ``"falcon"``, a file, a training run's folder, or the SHA-256 of a walker that was loaded before."""
    if isinstance(name, WalkerFile):
        return name
    if not isinstance(name, str | os.PathLike | None):
        raise InputError(
            f"walker must be {SHIPPED!r}, {FALCON!r} or the path of a file, not {name!r:.60}."
        )
    word = SHIPPED if name is None else name_of(name.lower()) if isinstance(name, str) else ""
    if name is None or word == SHIPPED:
        return shipped_walker()
    if word == FALCON:
        return _falcon()
    if is_hash(word):
        return _by_hash(word)
    path = user_path(name)
    path = path / FILE_NAME if os.path.isdir(path) else path  # noqa: PTH112
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(
            f"There is no walker at {path}. Give {SHIPPED!r}, {FALCON!r}, or what `mate train walker` wrote."
        )
    return read_walker(_content(path), path)


def pinned(options: Mapping[str, Any]) -> dict[str, Any]:
    """An environment's options with the walker itself in place of its name, since a file may change or be elsewhere."""
    return {
        name: find_walker(value) if name == "walker" else value for name, value in options.items()
    }
