"""Turns the option `walker` into a walker. A walker's identity is the SHA-256 of its file."""

import copyreg
import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from mate_envs.base.cache import cache_folder, keep
from mate_envs.base.errors import InputError, SetupError
from mate_envs.base.extras import require
from mate_envs.base.files import user_path
from mate_envs.control.walkers import falcon, own
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.robot.actions import STANDARD, ActionLayout

SHIPPED = "mate"
WHOLE_BODY = "whole_body"
FALCON = "falcon"
#: What stands for the walker's hash in an action mode that has no walker.
NO_WALKER = "none"
#: The name of the walker's file in the folder of a training run.
FILE_NAME = "walker.npz"
#: What the option `walker` may be.
WalkerName = str | os.PathLike[str] | WalkerFile

_SHIPPED_FILES = {SHIPPED: FILE_NAME, WHOLE_BODY: "whole_body.npz"}
_Option = TypeVar("_Option")
_DOWNLOAD_TIMEOUT_S = 30
_ZIP_SIGNATURE = b"PK"
#: The walkers that this process has read, by their hash.
_read: dict[str, WalkerFile] = {}


def find_walker(name: object, layout: ActionLayout = STANDARD) -> WalkerFile:
    """Find the walker that a user names.

    Args:
        name: `"mate"`, `"whole_body"`, `"falcon"`, a file, the folder of a training run, the
            SHA-256 of a walker that was loaded on this machine before, a `WalkerFile`, or None.
        layout: The action mode, whose own walker is the one for None.

    Returns:
        The walker.

    Raises:
        InputError: If there is no such walker, its file is not a walker's, or the mode has none.
        SetupError: If FALCON cannot be had.
    """
    if not layout.has_walker:
        raise InputError(
            f"action_mode={layout.mode!r} has no walker: its action moves every joint. "
            "Leave out the option walker, or choose another action_mode."
        )
    if name is None:
        return shipped_walker(SHIPPED if layout.lean is None else WHOLE_BODY)
    if isinstance(name, WalkerFile):
        return name
    if isinstance(name, os.PathLike):
        return _by_path(user_path(name))
    if not isinstance(name, str):
        raise InputError(
            f"walker must be {SHIPPED!r}, {WHOLE_BODY!r}, {FALCON!r} or the path of a file, "
            f"not {name!r:.60}."
        )
    word = name_of(name.lower())
    if word in _SHIPPED_FILES:
        return shipped_walker(word)
    if word == FALCON:
        if layout.lean is not None:  # before it is downloaded
            raise cannot_bend(layout)
        return _falcon()
    if is_hash(word):
        return _by_hash(word)
    return _by_path(user_path(name))


def cannot_bend(layout: ActionLayout) -> InputError:
    """Returns the error for a walker that cannot follow the lean of this `layout`."""
    return InputError(
        f"action_mode={layout.mode!r} needs a walker that squats and leans, and this one cannot. "
        f"Give walker={WHOLE_BODY!r}, or a run of `mate train walker --whole-body=true`."
    )


def shipped_walker(name: str = SHIPPED) -> WalkerFile:
    """Returns the walker that comes with MATE under this `name`: `SHIPPED` or `WHOLE_BODY`."""
    return _read_shipped(name)


@functools.cache
def _read_shipped(name: str) -> WalkerFile:
    content = Path(__file__).with_name(_SHIPPED_FILES[name]).read_bytes()
    return own.read(content, _hash(content))


def read_walker(content: bytes, source: object) -> WalkerFile:
    """Read a walker, and keep a copy in the cache, so that its hash finds it in any process.

    Args:
        content: The bytes of an .npz or an ONNX file.
        source: Where they come from, for the error message.

    Returns:
        The walker.
    """
    sha256 = _hash(content)
    if name_of(sha256) in _SHIPPED_FILES:
        return shipped_walker(name_of(sha256))
    if sha256 not in _read:
        try:
            _read[sha256] = _parse(content, sha256)
        except InputError as error:
            raise InputError(f"{source} is no walker: {error}.") from error
    if _cached(sha256) is None:
        keep(_cache_path(sha256), content)
    return _read[sha256]


def name_of(sha256: str) -> str:
    """Returns the value of `walker` that finds the walker `sha256`, even if its file is gone."""
    names = {shipped_walker(name).sha256: name for name in _SHIPPED_FILES}
    names[falcon.SHA256] = FALCON
    return names.get(sha256, sha256)


def is_hash(name: str) -> bool:
    """Whether `name` is a SHA-256 in lower-case hexadecimal."""
    return re.fullmatch("[0-9a-f]{64}", name) is not None


def pinned(options: Mapping[str, _Option]) -> dict[str, _Option | WalkerFile]:
    """Put the walker itself in place of its name, since its file may change or be elsewhere.

    Args:
        options: An environment's options.

    Returns:
        A copy of them. If it has a `walker`, that is a `WalkerFile`.
    """
    result: dict[str, _Option | WalkerFile] = dict(options)
    if options.get("walker") is not None:
        result["walker"] = find_walker(options["walker"])
    return result


def _pickled(walker: WalkerFile) -> tuple[Callable[..., WalkerFile], tuple[bytes, str]]:
    """A walker is pickled as its bytes, which also makes its hash known where it is unpickled."""
    return read_walker, (walker.content, "The pickled walker")


copyreg.pickle(WalkerFile, _pickled)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _parse(content: bytes, sha256: str) -> WalkerFile:
    if len(content) > own.MAX_BYTES:
        raise InputError(f"it is larger than {own.MAX_BYTES // 2**20} MiB")
    if content.startswith(_ZIP_SIGNATURE):
        return own.read(content, sha256)
    return falcon.read(content, sha256)


def _content(path: Path) -> bytes:
    """Of a file that is too large, it reads only enough to show that."""
    try:
        with path.open("rb") as file:
            return file.read(own.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"The walker {path} cannot be read: {error.strerror}.") from error


def _cache_path(sha256: str) -> Path:
    return cache_folder() / "walkers" / sha256


def _cached(sha256: str) -> bytes | None:
    """The copy in the cache, if it is there and intact."""
    path = _cache_path(sha256)
    if not os.path.isfile(path):  # noqa: PTH113  (unlike Path.is_file, it never raises)
        return None
    content = _content(path)
    return content if _hash(content) == sha256 else None


def _by_path(path: Path) -> WalkerFile:
    if os.path.isdir(path):  # noqa: PTH112  (unlike Path.is_dir, it never raises)
        path = path / FILE_NAME
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(
            f"There is no walker at {path}. "
            f"Give {SHIPPED!r}, {WHOLE_BODY!r}, {FALCON!r}, or what `mate train walker` wrote."
        )
    return read_walker(_content(path), path)


def _by_hash(sha256: str) -> WalkerFile:
    if sha256 in _read:
        return read_walker(_read[sha256].content, sha256)  # this restores a deleted cache
    content = _cached(sha256)
    if content is None:
        raise InputError(
            f"The walker {sha256[:12]} has not been loaded on this machine. Give walker=PATH once."
        )
    return read_walker(content, _cache_path(sha256))


def _falcon() -> WalkerFile:
    require("falcon", "FALCON", "onnx")
    users_file = os.environ.get("MATE_FALCON")
    if users_file:
        content = _content(user_path(users_file))
        found = _hash(content)
        if found != falcon.SHA256:
            raise SetupError(
                f"{users_file} is not FALCON's published file: "
                f"its SHA-256 is {found[:12]}, not {falcon.SHA256[:12]}."
            )
        return read_walker(content, users_file)
    if falcon.SHA256 in _read:
        return _read[falcon.SHA256]
    return read_walker(_cached(falcon.SHA256) or _download_falcon(), falcon.URL)


def _download_falcon() -> bytes:
    import pooch  # it is slow to import, and rarely needed

    downloader = pooch.HTTPDownloader(timeout=_DOWNLOAD_TIMEOUT_S)
    try:
        # The cache may be read-only, so it is left to `read_walker` to try it.
        with tempfile.TemporaryDirectory() as folder:
            path = pooch.retrieve(falcon.URL, falcon.SHA256, path=folder, downloader=downloader)
            return _content(Path(path))
    except OSError as error:
        raise SetupError(
            f"FALCON could not be downloaded: {error}. "
            f"Fetch {falcon.URL} yourself, and set MATE_FALCON to that file."
        ) from error
    except ValueError as error:  # the hash differs
        raise SetupError(f"{falcon.URL} is not FALCON's published file: {error}") from error
