"""A recipe: a TOML file with the options of ``lerobot-train``, and under ``[mate]`` those that it lacks."""

import codecs
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.files import user_path
from mate_policies.training_extras import Extras

MAX_BYTES = 1_000_000
OURS = "mate"
#: `mate train` takes this in place of a recipe.
WALKER = "walker"


def _folder() -> Path:
    """In a wheel it is inside the package, and in a clone beside it."""
    package = Path(__file__).parents[1]
    return package / "recipes" if (package / "recipes").is_dir() else package.parent / "recipes"


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_folder().glob("*.toml"))}


def _text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is no recipe: it has more than {MAX_BYTES:,} bytes.")
    try:
        text = content.decode(
            "utf-16" if content[:2] in (codecs.BOM_LE, codecs.BOM_BE) else "utf-8-sig"
        )
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8, at byte {error.start}. Save it as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if (
            isinstance(value, dict)
            and value
            and key not in ("rename_map", "normalization_mapping", "options")
        ):
            yield from _flat(value, f"{prefix}{key}.")
        elif value != {}:
            yield prefix + key, value


def read_recipe(recipe: str) -> dict[str, Any]:
    """The settings of a built-in recipe or a file, under dotted names such as ``policy.type``."""
    path = user_path(recipe)
    if not path.is_file():
        if (name := recipe.lower().replace("_", "-")) not in built_in():
            raise unknown("recipe or file", recipe, [*built_in(), WALKER])
        path = built_in()[name]
    text = _text(path)
    try:
        return dict(_flat(tomllib.loads(text)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else ""
        shown = (
            f": {line[:100]!a}" if line else ""
        )  # escaped, so that a curly quote or a hard space stands out
        raise InputError(f"{path} is not TOML: {error}{shown}") from error


def extras_of(settings: Mapping[str, Any]) -> Extras:
    ours = {
        key.removeprefix(f"{OURS}."): value
        for key, value in settings.items()
        if key.startswith(f"{OURS}.")
    }
    names = [each.name for each in fields(Extras)]
    for name in sorted(ours.keys() - names):
        raise unknown("setting", f"{OURS}.{name}", (f"{OURS}.{each}" for each in names))
    return Extras(**ours)


def flags_of(settings: Mapping[str, Any]) -> list[str]:
    """LeRobot's settings, as its command line takes them."""
    return [
        f"--{key}={value if isinstance(value, str) else json.dumps(value, default=str)}"
        for key, value in settings.items()
        if not key.startswith(f"{OURS}.")
    ]
