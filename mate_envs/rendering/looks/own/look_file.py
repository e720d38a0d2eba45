"""Reads a look from JSON or TOML."""

import codecs
import json
import tomllib
from collections import Counter
from pathlib import Path

from mate_envs.base.errors import InputError

LOOK_FILE_SUFFIXES = (".json", ".toml")
_MAX_BYTES = 2**20
_EXAMPLE = '{"base": "lab", "floor": "photos/floor.jpg", "tables": [0.1, 0.1, 0.1]}'


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]
    if repeated:
        raise ValueError(f"the key {repeated[0]!r} is given twice")
    return dict(pairs)


def _backslash_hint(error: Exception) -> str:
    """Both parsers speak of an escape where a Windows path is in double quotes."""
    is_escape = "escape" in str(error) or "hex value" in str(error)
    return " In a path, write / in place of \\." if is_escape else ""


def parse_json(text: str | bytes, what: str) -> dict[str, object]:
    """Returns the dict in a JSON `text`. An error calls the text `what`."""
    try:
        entries = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{what} is not valid JSON: {error}.{_backslash_hint(error)} An example: {_EXAMPLE}"
        ) from error
    if not isinstance(entries, dict):
        raise InputError(f"{what} must hold a dict, such as {_EXAMPLE}")
    return entries


def read_look_file(path: Path) -> dict[str, object]:
    """Returns the dict in the `.json` or `.toml` file at `path`."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"The look file {path} cannot be read: {error.strerror}.") from error
    if len(content) > _MAX_BYTES:
        raise InputError(f"The look file {path} is larger than the limit of 1 MiB.")
    if path.suffix.lower() == ".json":
        return parse_json(content, f"The look file {path}")
    is_utf16 = content.startswith(codecs.BOM_UTF16_LE)  # as PowerShell writes it
    try:
        entries = tomllib.loads(content.decode("utf-16" if is_utf16 else "utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"The look file {path} is not valid TOML: {error}.{_backslash_hint(error)}"
        ) from error
    if not entries:
        raise InputError(f'The look file {path} is empty. An example of a line: base = "lab"')
    return entries
