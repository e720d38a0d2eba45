"""Keeps this machine's paths, which hold user names, out of a run's files.

A file gets a token with the path's last name, such as ``<path 3fa9c2d1e0b4>/data``. The path itself stays in the
cache folder, so that the run can resume on this machine.
"""

import re
import uuid
from pathlib import Path
from typing import Any

from mate_envs.base.cache import cache_folder, keep

_TOKEN = re.compile(r"<path (?P<id>[0-9a-f]{12})>/(?P<name>.*)", re.DOTALL)


def _folder() -> Path:
    return cache_folder() / "paths"


def _is_private(text: str) -> bool:
    return Path(text).is_absolute() or text.startswith("~") or ".." in Path(text).parts


def _token(text: str) -> str:
    content = text.encode(errors="surrogateescape")
    known = (file.name for file in _folder().glob("[0-9a-f]" * 12) if file.read_bytes() == content)
    token_id = next(known, None) or uuid.uuid4().hex[:12]
    keep(_folder() / token_id, content)
    return f"<path {token_id}>/{Path(text).name}"


def hidden(value: Any) -> Any:
    """JSON values, with a token in place of each path that leads outside the working folder."""
    if isinstance(value, dict):
        return {key: hidden(each) for key, each in value.items()}
    return _token(value) if isinstance(value, str) and _is_private(value) else value


def revealed(value: Any) -> Any:
    """JSON values, with their paths again. A token from another machine stays as it is."""
    if isinstance(value, dict):
        return {key: revealed(each) for key, each in value.items()}
    match = _TOKEN.fullmatch(value) if isinstance(value, str) else None
    if match and (file := _folder() / match["id"]).is_file():
        return file.read_bytes().decode(errors="surrogateescape")
    return value


def is_token(value: object) -> bool:
    """Whether this stands for a path that is not known here."""
    return isinstance(value, str) and _TOKEN.fullmatch(value) is not None
