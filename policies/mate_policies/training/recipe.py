"""A recipe is a TOML file with the options of `lerobot-train`, and ours under `[mate]`."""

import codecs
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.files import user_path
from mate_envs.base.json_types import Json
from mate_policies.training_extras import Extras

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Table = TypeVar("_Table", bound="DataclassInstance")

#: The settings of a run, under dotted names such as `policy.type`.
Settings = Mapping[str, Json]

MAX_BYTES = 1_000_000
#: The table that has the `Extras`.
EXTRAS_TABLE = "mate"
#: `mate train` takes this in place of a recipe.
WALKER = "walker"
#: LeRobot takes each of these tables as one value.
_WHOLE_TABLES = ("rename_map", "normalization_mapping", "options", "learner", "partner")
_EXTRAS_PREFIX = f"{EXTRAS_TABLE}."


def built_in() -> dict[str, Path]:
    """Returns the file of each recipe that comes with MATE, by name."""
    package = Path(__file__).parents[1]
    folder = package / "recipes"  # as in a wheel
    if not folder.is_dir():
        folder = package.parent / "recipes"  # as in a clone
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_recipe(recipe: str) -> dict[str, Json]:
    """Reads a recipe.

    Args:
        recipe: A file, or the name of a built-in recipe.

    Returns:
        Its settings, under dotted names such as `policy.type`.
    """
    path = user_path(recipe)
    if not path.is_file():
        name = recipe.lower().replace("_", "-")
        if name not in built_in():
            raise unknown("recipe or file", recipe, [*built_in(), WALKER])
        path = built_in()[name]
    text = _read_text(path)
    try:
        return dict(_flattened(tomllib.loads(text)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}{_quote_line(text, error)}") from error


def is_pipeline(recipe: Settings) -> bool:
    """Whether the `recipe` can make its own data from a task."""
    return any(map(_is_for_pipeline, recipe))


def _is_for_pipeline(key: str) -> bool:
    return key == "agent" or key.startswith("demonstrations.")


def has_detector(recipe: Settings) -> bool:
    """Whether the `recipe` trains a keypoint detector, for which it must make its own data."""
    return recipe.get("policy.type") == "mate_keypoint"


def without_pipeline(recipe: Settings) -> dict[str, Json]:
    """Returns the settings of the `recipe` that apply to a dataset that exists already."""
    return {key: value for key, value in recipe.items() if not _is_for_pipeline(key)}


def section_of(settings: Settings, prefix: str) -> dict[str, Json]:
    """Returns those of the `settings` that begin with `prefix`, under the rest of their names."""
    return {key.removeprefix(prefix): settings[key] for key in settings if key.startswith(prefix)}


def table_of(kind: type[_Table], settings: Settings, prefix: str) -> _Table:
    """Returns the `settings` under `prefix` as the dataclass `kind`, which checks their values."""
    given = section_of(settings, prefix)
    known = [field.name for field in fields(kind)]
    unknown_keys = sorted(given.keys() - known)
    if unknown_keys:
        raise unknown("setting", prefix + unknown_keys[0], [prefix + name for name in known])
    return kind(**given)


def extras_of(settings: Settings) -> Extras:
    """Returns those of the `settings` that are under `[mate]`, checked."""
    return table_of(Extras, settings, _EXTRAS_PREFIX)


def flags_of(settings: Settings) -> list[str]:
    """Returns those of the `settings` that are LeRobot's, as its command line takes them."""
    flags = []
    for key, value in settings.items():
        if not key.startswith(_EXTRAS_PREFIX):
            text = value if isinstance(value, str) else json.dumps(value, default=str)
            flags.append(f"--{key}={text}")
    return flags


def _read_text(path: Path) -> str:
    """Takes the encodings and line ends that editors save."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is no recipe: it has more than {MAX_BYTES:,} bytes.")
    is_utf16 = content.startswith((codecs.BOM_LE, codecs.BOM_BE))
    try:
        text = content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        message = f"{path} is not UTF-8, at byte {error.start}. Save it as UTF-8."
        raise InputError(message) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _flattened(table: Mapping[str, Json], prefix: str = "") -> Iterator[tuple[str, Json]]:
    for key, value in table.items():
        if value == {}:
            continue
        if isinstance(value, dict) and key not in _WHOLE_TABLES:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _quote_line(text: str, error: Exception) -> str:
    """The line that the error names, escaped so that a curly quote or a hard space stands out."""
    position = re.search(r"at line (\d+)", str(error))
    if position is None:
        return ""
    line = text.split("\n")[int(position[1]) - 1]
    return f": {line[:100]!a}" if line else ""
