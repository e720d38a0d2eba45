"""Checks the entries of a look that name colours and files."""

import difflib
import os
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path, PureWindowsPath
from typing import cast, get_args

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.files import user_path
from mate_envs.base.options import number, plain
from mate_envs.rendering.looks.own.furniture import Furniture, read_furniture
from mate_envs.rendering.looks.own.photos import Photos, read_photos
from mate_envs.rendering.looks.sampler import Rgb
from mate_envs.scene.models.mesh import UNITS_M
from mate_envs.scene.models.model import Up

#: What the longer side of a photograph shows by default: a phone's view from 1.4 m or from 0.7 m.
_PHOTO_SIZES_M = {"floor": 2.0, "walls": 2.0, "tables": 1.0}
_SURFACE = "an image file, a folder of images, or red, green and blue from 0 to 1"
_FURNITURE = "a folder of models or a .sh3f library"
#: What quoted text makes of `\tables`, `\floor`, `\room`, `\new` and `\bench`.
_ESCAPED = "\t\f\r\n\b"


def _settings(key: str, value: object, optional: Sequence[str]) -> Mapping[str, object]:
    """An entry is a path, or a dict of a path and settings."""
    if not isinstance(value, Mapping):
        return {"path": value}
    if "files" in value or "file_count" in value:
        raise InputError(
            f"The look's {key} is a record, which names files by their hashes and cannot find "
            "them. Give the look that names those files, as in look='my_lab.toml'."
        )
    wrong = [name for name in value if name not in ("path", *optional)]
    if wrong:
        raise unknown(f"key of the look's {key}", wrong[0], ("path", *optional))
    if "path" not in value:
        raise InputError(f'The look\'s {key} lacks the key "path".')
    return value


def _why_missing(text: str, path: Path) -> str:
    """The end of the message for a `path` that does not exist, which the user gave as `text`."""
    if any(character in text for character in _ESCAPED):
        return f"there is no {text!r}. A backslash changed the letter after it, so write / instead."
    if PureWindowsPath(text).drive:
        return f"there is no {text} on this machine. Give a path that starts at the look's folder."
    try:
        neighbours = [each.name for each in path.parent.iterdir()]
    except (OSError, ValueError):
        neighbours = []
    by_lower_case = {name.lower(): name for name in neighbours}
    nearest = difflib.get_close_matches(path.name.lower(), by_lower_case, n=1, cutoff=0.7)
    hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    return f"there is no {path}.{hint}"


def _path(key: str, value: object, folder: Path, expected: str) -> Path:
    if not isinstance(value, str | os.PathLike) or value == "":
        raise InputError(f"The look's {key} must be {expected}, not {value!r:.80}.")
    # A look file that was written on Windows has backslashes between its folders.
    text = os.fspath(value).replace("\\", "/")
    path = (folder / user_path(text)).absolute()
    # Unlike pathlib's, these tests raise nothing for a name that is too long or not allowed.
    if not os.path.isfile(path) and not os.path.isdir(path):  # noqa: PTH112, PTH113
        raise InputError(f"The look's {key} must be {expected}, but {_why_missing(text, path)}")
    return path


def _colour(key: str, channels: list[object]) -> Rgb:
    if len(channels) != 3 or not all(isinstance(channel, Real) for channel in channels):
        raise InputError(f"The look's {key} must be {_SURFACE}, not {channels!r:.80}.")
    numbers = cast(list[float], channels)
    if min(numbers) >= 0 and 1 < max(numbers) <= 255:
        shares = [round(channel / 255, 3) for channel in numbers]
        raise InputError(
            f"The colour of the look's {key} must be from 0 to 1, not {channels}. If that is from "
            f"0 to 255, write {shares}."
        )
    red, green, blue = (number(f"A colour of the look's {key}", each, 0, 1) for each in channels)
    return red, green, blue


def surface_entry(key: str, value: object, folder: Path) -> Photos | Rgb:
    """Check what a look says of a surface.

    Args:
        key: `"floor"`, `"walls"` or `"tables"`.
        value: What the user gave.
        folder: Where relative paths start.

    Returns:
        Its photographs or its colour.
    """
    if isinstance(plain(value), list):
        return _colour(key, plain(value))
    settings = _settings(key, value, ["size_m"])
    size_m = settings.get("size_m", _PHOTO_SIZES_M[key])
    size_m = number(f"The size_m of the look's {key}", size_m, 0.05, 20)
    return read_photos(_path(key, settings["path"], folder, _SURFACE), size_m)


def furniture_entry(value: object, folder: Path) -> Furniture:
    """Returns the furniture that a look names with `value`. Relative paths start at `folder`."""
    settings = _settings("furniture", value, ["unit", "up"])
    unit = str(settings.get("unit", "m"))
    if unit not in UNITS_M:
        raise unknown("unit", unit, UNITS_M)
    up = settings.get("up")
    if up is not None and up not in get_args(Up):
        raise unknown("axis for up", up, get_args(Up))
    path = _path("furniture", settings["path"], folder, _FURNITURE)
    return read_furniture(path, UNITS_M[unit], cast(Up | None, up))
