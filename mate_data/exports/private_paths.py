"""Keeps this machine's folders, which hold user names, and passwords out of shared files.

`public` cuts each path down to its last part, and takes the password out of each address. That
is all that an export needs. A training run must find its paths again to resume, so `hidden` makes
the same cut and leaves a token, such as `<path 3fa9c2d1e0b4>/data`. The full text stays in the
cache folder of this machine, where `revealed` looks it up.
"""

import re
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from mate_envs.base.cache import cache_folder, keep

_Value = TypeVar("_Value")

#: Under these keys users write prose, in which a slash is no path.
_PROSE_KEYS = ("instruction", "operator")
_FOLDERS = re.compile(
    r"""
    # A path starts the text, or follows a separator, as in policy:/runs/a,stats=/data/b.
    (?:^|(?<=[\s=,:'"(\[]))
    # Before its first slash may stand file://, ~user, a way out of the working folder, or a drive.
    (?:file://(?=/) | ~[\w.-]* | (?:[\w.-]+/)*\.\. | [A-Za-z]:(?=\\))?
    # The first slash. Those of an address, as in http://, do not count.
    (?!(?<=:)//) [/\\] (?=\S)
    # All up to the last slash before the next path. Folders may have spaces.
    (?:(?:(?![\s=,:][/\\]).)* [/\\] (?=[^/\\]))?
    """,
    re.VERBOSE,
)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_ID_LENGTH = 12
_TOKEN = re.compile(rf"<path (?P<id>[0-9a-f]{{{_ID_LENGTH}}})>/.*", re.DOTALL)


def public(value: _Value) -> _Value:
    """Cuts each path that leads outside the working folder down to its last part.

    Args:
        value: A JSON value, such as a provenance.

    Returns:
        A copy without such folders, and without the user names and passwords of addresses.
    """
    return _map_texts(_without_folders, value)


def hidden(value: _Value) -> _Value:
    """Does what `public` does, in a way that `revealed` can undo on this machine.

    Args:
        value: A JSON value, such as the settings of a training run.

    Returns:
        A copy in which each text that was cut begins with a token.
    """
    return _map_texts(_with_token, value)


def revealed(value: _Value) -> _Value:
    """Undoes `hidden`.

    Args:
        value: A JSON value.

    Returns:
        A copy with the full paths. A token from another machine stays as it is.
    """
    return _map_texts(_looked_up, value)


def is_token(value: object) -> bool:
    """Whether `value` is a text that `hidden` has cut."""
    return isinstance(value, str) and _TOKEN.fullmatch(value) is not None


def _map_texts(change: Callable[[str], str], value: _Value) -> _Value:
    """A copy of a JSON value, with `change` applied to every text but prose."""
    changed: object = value
    if isinstance(value, str):
        changed = change(value)
    elif isinstance(value, list | tuple):
        changed = [_map_texts(change, item) for item in value]
    elif isinstance(value, dict):
        changed = {
            _map_texts(change, key): item if key in _PROSE_KEYS else _map_texts(change, item)
            for key, item in value.items()
        }
    return cast(_Value, changed)


def _without_folders(text: str) -> str:
    home = str(Path.home())
    if len(home) > 1:  # the last part of the home folder is itself the user's name
        text = re.sub(rf"(?<![\w/]){re.escape(home)}/?(?![\w./-])", "~", text)
    text = _CREDENTIALS.sub("", text)
    return _FOLDERS.sub("", text)


def _token_folder() -> Path:
    return cache_folder() / "paths"


def _with_token(text: str) -> str:
    cut = _without_folders(text)
    if cut == text:
        return text
    content = text.encode(errors="surrogateescape")
    token_id = _id_for(content)
    keep(_token_folder() / token_id, content)
    return f"<path {token_id}>/{cut}"


def _id_for(content: bytes) -> str:
    """The id that this text already has, or a random one: a hash would let others guess it."""
    for file in _token_folder().glob("[0-9a-f]" * _ID_LENGTH):
        if file.read_bytes() == content:
            return file.name
    return uuid.uuid4().hex[:_ID_LENGTH]


def _looked_up(text: str) -> str:
    token = _TOKEN.fullmatch(text)
    if token is None:
        return text
    file = _token_folder() / token["id"]
    if not file.is_file():
        return text
    return file.read_bytes().decode(errors="surrogateescape")
