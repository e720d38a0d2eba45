"""Checks a recipe against LeRobot's own configuration classes, before anything is trained."""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any

import draccus
from lerobot.configs.parser import filter_path_args
from lerobot.configs.train import TrainPipelineConfig
from lerobot.datasets.dataset_metadata import CODEBASE_VERSION

from mate_envs.base.errors import InputError, unknown
from mate_policies.tables import Tables
from mate_policies.training.recipe import flags_of


def _section(kind: Any, prefix: str, settings: Mapping[str, Any]) -> Any:
    """The class of the settings under ``prefix``, or None if they are free."""
    if typing.get_origin(kind) is dict:
        return None
    found: Any = next(
        (each for each in typing.get_args(kind) or [kind] if dataclasses.is_dataclass(each)), None
    )
    if not hasattr(found, "get_known_choices"):  # it is no choice among several types
        return found
    if (choice := settings.get(f"{prefix}type")) is None:
        return None
    if not isinstance(choice, str) or choice not in found.get_known_choices():
        raise unknown(f"{prefix}type", choice, sorted(found.get_known_choices()))
    return found.get_choice_class(choice)


def _check_keys(settings: Mapping[str, Any], section: Any, prefix: str) -> None:
    known = {each.name: each.type for each in dataclasses.fields(section) if each.init}
    inside = [key.removeprefix(prefix) for key in settings if key.startswith(prefix)]
    for name in dict.fromkeys(key.partition(".")[0] for key in inside):
        if name not in known and name not in (("type", "path") if prefix else ("mate",)):
            raise unknown(
                "setting",
                prefix + name,
                (prefix + each for each in [*known, *([] if prefix else ["mate"])]),
            )
        if inner := _section(known.get(name), f"{prefix}{name}.", settings):
            _check_keys(settings, inner, f"{prefix}{name}.")


def refusal(error: draccus.ParsingError) -> InputError:
    """draccus hides why a class refused its values behind errors of its own."""
    cause: BaseException = error
    while isinstance(cause.__cause__, draccus.ParsingError):
        cause = cause.__cause__
    if not isinstance(
        cause, draccus.utils.DecodingError
    ):  # which names the key, as its own cause does not
        cause = cause.__cause__ or cause
    return InputError(f"LeRobot refuses a setting: {cause}")


def _check_format(tables: Tables) -> None:
    if tables.version.partition(".")[0] != CODEBASE_VERSION.partition(".")[0]:
        advice = " Its lerobot.scripts.convert_dataset_v21_to_v30 converts it." * (
            tables.version == "v2.1"
        )
        raise InputError(
            f"{tables.root} has the format {tables.version}, and LeRobot reads {CODEBASE_VERSION}.{advice}"
        )


def check(settings: Mapping[str, Any]) -> None:
    """Keys, values and the dataset's format. Those of a policy from ``policy.path`` are checked when it loads."""
    _check_keys(settings, TrainPipelineConfig, "")
    _check_format(Tables(settings["dataset.root"]))
    flags = filter_path_args(TrainPipelineConfig.__get_path_fields__(), flags_of(settings))
    try:
        draccus.parse(TrainPipelineConfig, args=flags)
    except draccus.ParsingError as error:
        raise refusal(error) from error
