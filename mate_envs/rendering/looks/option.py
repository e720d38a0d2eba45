"""The option `look`."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.files import user_path
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.base.options import whole_number
from mate_envs.rendering.looks.own.entries import furniture_entry, surface_entry
from mate_envs.rendering.looks.own.furniture import Furniture, Use
from mate_envs.rendering.looks.own.look_file import LOOK_FILE_SUFFIXES, parse_json, read_look_file
from mate_envs.rendering.looks.own.photos import Photos
from mate_envs.rendering.looks.sampler import Rgb

PLAIN = "plain"
RANDOM = "random"
UNSEEN = "unseen"
ROOM_KINDS = ("kitchen", "living_room", "office", "ward", "workshop", "lab")
LOOK_NAMES = (PLAIN, *ROOM_KINDS, RANDOM, UNSEEN)
MAX_CLUTTER = 30


@dataclass(frozen=True)
class LookConfig:
    """The checked option `look`: the range of rooms from which each episode samples one.

    It can be hashed and pickled. It holds the paths and hashes of the user's files, so a copy
    gives the same images or an error. What is None is left to the base.

    Attributes:
        base: One of `LOOK_NAMES`.
        clutter: How many small things lie on each table.
        floor: Photographs of the floor, or its colour.
        walls: The same for the walls.
        tables: The same for the tops of tables.
        furniture: Models that stand along the walls, and lie on the tables if they are small.
    """

    base: str = PLAIN
    clutter: int | None = None
    floor: Photos | Rgb | None = None
    walls: Photos | Rgb | None = None
    tables: Photos | Rgb | None = None
    furniture: Furniture | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the scene is shown as it is simulated."""
        return self == LookConfig()

    @property
    def has_large_furniture(self) -> bool:
        """Whether the user's models take the place of the built-in furniture."""
        return bool(self.furniture and self.furniture.for_use(Use.FLOOR))

    @property
    def has_one_room(self) -> bool:
        """Whether every seed gives the same room."""
        surfaces = (self.floor, self.walls, self.tables)
        has_choice = any(isinstance(each, Photos) and len(each.files) > 1 for each in surfaces)
        return self.base == PLAIN and not (has_choice or self.clutter or self.furniture)

    def record(self) -> Json:
        """Returns what exports, checkpoints and results store. It names no folder of the user."""
        if self == LookConfig(self.base):
            return self.base
        record: JsonObject = {}
        for key in _KEYS:
            value = getattr(self, key)
            if isinstance(value, Photos | Furniture):
                record[key] = value.record()
            elif value is not None:
                record[key] = list(value) if isinstance(value, tuple) else value
        return record

    def text(self) -> str:
        """Returns the `record` as one text: a look's name, or else JSON."""
        record = self.record()
        return record if isinstance(record, str) else json.dumps(record, sort_keys=True)


#: What a user may give as the option `look`.
LookOption = str | os.PathLike[str] | Mapping[str, object] | LookConfig

_KEYS = tuple(field.name for field in fields(LookConfig))


def _from_entries(entries: Mapping[str, object], folder: Path) -> LookConfig:
    wrong = [key for key in entries if key not in _KEYS]
    if wrong:
        raise unknown("key of a look", wrong[0], _KEYS)
    given = {key: value for key, value in entries.items() if value is not None}
    base = given.get("base", RANDOM)
    if not isinstance(base, str) or base not in LOOK_NAMES:
        raise unknown("base of a look", base, LOOK_NAMES)
    clutter = None
    if "clutter" in given:
        clutter = whole_number("The look's clutter", given["clutter"], 0, MAX_CLUTTER)
    floor, walls, tables = (
        surface_entry(key, given[key], folder) if key in given else None
        for key in ("floor", "walls", "tables")
    )
    furniture = furniture_entry(given["furniture"], folder) if "furniture" in given else None
    return LookConfig(base, clutter, floor, walls, tables, furniture)


def look_config(value: object) -> LookConfig:
    """Check the option `look`, and the files that it names.

    Args:
        value: One of `LOOK_NAMES`; a dict with attributes of `LookConfig` as its keys; such a dict
            as JSON text, or the path of a `.json` or `.toml` file with one; or a `LookConfig`.
            Relative paths start at that file's folder, or else at the present working folder.

    Returns:
        The checked option.

    Raises:
        InputError: It is not valid, or a file cannot be used. The message names the cause.
    """
    if isinstance(value, LookConfig):
        return value
    if isinstance(value, Mapping):
        return _from_entries(value, Path())
    if isinstance(value, list | tuple):
        raise InputError(f'Give one look, not {value!r:.60}. "random" mixes all kinds of room.')
    if not isinstance(value, str | os.PathLike):
        raise unknown("look", value, LOOK_NAMES)
    text = os.fspath(value)
    if text in LOOK_NAMES:
        return LookConfig(text)
    if text.lower().endswith(LOOK_FILE_SUFFIXES):
        path = user_path(text).absolute()
        return _from_entries(read_look_file(path), path.parent)
    if text.lstrip().startswith("{"):
        return _from_entries(parse_json(text, "The look"), Path())
    raise InputError(
        f"{unknown('look', text, LOOK_NAMES)} A look of your own is a dict, or a .json or .toml "
        "file: see docs/how_to/own_room.md."
    )
