"""Checks a recipe's keys against LeRobot's own configuration classes, to suggest the right one."""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any

from lerobot.configs.train import TrainPipelineConfig

from mate_envs.errors import unknown


def _section(kind: Any, prefix: str, settings: Mapping[str, Any]) -> Any:
    """The class of the settings under ``prefix``, or None if they are free."""
    if typing.get_origin(kind) is dict:
        return None
    found: Any = next((each for each in typing.get_args(kind) or [kind] if dataclasses.is_dataclass(each)), None)
    if not hasattr(found, "get_known_choices"):  # it is no choice among several types
        return found
    if (choice := settings.get(f"{prefix}type")) is None:
        return None
    if not isinstance(choice, str) or choice not in found.get_known_choices():
        raise unknown(f"{prefix}type", choice, sorted(found.get_known_choices()))
    return found.get_choice_class(choice)


def check_keys(settings: Mapping[str, Any], section: Any = TrainPipelineConfig, prefix: str = "") -> None:
    known = {each.name: each.type for each in dataclasses.fields(section) if each.init}
    inside = [key.removeprefix(prefix) for key in settings if key.startswith(prefix)]
    for name in dict.fromkeys(key.partition(".")[0] for key in inside):
        if name not in known and name not in (("type", "path") if prefix else ("mate",)):
            raise unknown("setting", prefix + name, (prefix + each for each in [*known, *([] if prefix else ["mate"])]))
        if inner := _section(known.get(name), f"{prefix}{name}.", settings):
            check_keys(settings, inner, f"{prefix}{name}.")
