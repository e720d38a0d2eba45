"""Checks a recipe against LeRobot's own configuration classes, before anything is trained."""

import dataclasses
import typing

import draccus
from draccus.choice_types import ChoiceRegistryBase
from lerobot.configs.parser import filter_path_args
from lerobot.configs.train import TrainPipelineConfig
from lerobot.datasets.dataset_metadata import CODEBASE_VERSION

from mate_data.datasets.tables import Tables
from mate_envs.base.errors import InputError, unknown
from mate_policies.training.recipe import EXTRAS_TABLE, Settings, flags_of


def check(settings: Settings) -> None:
    """Refuses unknown keys, wrong values, and a dataset in another format if they name one.

    The settings of a policy from `policy.path` are checked later, when it loads.

    Args:
        settings: The complete settings of a run.
    """
    _check_keys(settings, TrainPipelineConfig, "")
    if "dataset.root" in settings:
        _check_format(Tables(str(settings["dataset.root"])))
    flags = filter_path_args(TrainPipelineConfig.__get_path_fields__(), flags_of(settings))
    try:
        draccus.parse(TrainPipelineConfig, args=flags)
    except draccus.ParsingError as error:
        raise refusal(error) from error


def refusal(error: draccus.ParsingError) -> InputError:
    """Returns an error with the reason that draccus has hidden behind its own `error`."""
    cause: BaseException = error
    while isinstance(cause.__cause__, draccus.ParsingError):
        cause = cause.__cause__
    names_the_key = isinstance(cause, draccus.utils.DecodingError)  # its own cause does not
    if not names_the_key:
        cause = cause.__cause__ or cause
    return InputError(f"LeRobot refuses a setting: {cause}")


def _check_keys(settings: Settings, section: type, prefix: str) -> None:
    """Checks the keys that begin with `prefix` against the fields of the dataclass `section`."""
    annotations = {field.name: field.type for field in dataclasses.fields(section) if field.init}
    suggested = list(annotations) if prefix else [*annotations, EXTRAS_TABLE]
    accepted = [*suggested, "type", "path"] if prefix else suggested

    inside = [key.removeprefix(prefix) for key in settings if key.startswith(prefix)]
    for name in dict.fromkeys(key.partition(".")[0] for key in inside):
        if name not in accepted:
            raise unknown("setting", prefix + name, [prefix + each for each in suggested])
        inner_prefix = f"{prefix}{name}."
        inner = _section_class(annotations.get(name), inner_prefix, settings)
        if inner is not None:
            _check_keys(settings, inner, inner_prefix)


def _section_class(annotation: object, prefix: str, settings: Settings) -> type | None:
    """The dataclass of the settings under `prefix`, or None if any key may stand there."""
    section = _dataclass_in(annotation)
    if section is None or not issubclass(section, ChoiceRegistryBase):
        return section
    choice = settings.get(f"{prefix}type")
    if choice is None:
        return None
    choices = section.get_known_choices()
    if not isinstance(choice, str) or choice not in choices:
        raise unknown(f"{prefix}type", choice, sorted(choices))
    return section.get_choice_class(choice)


def _dataclass_in(annotation: object) -> type | None:
    """Takes `Config` or `Config | None` to `Config`."""
    if typing.get_origin(annotation) is dict:
        return None
    for candidate in typing.get_args(annotation) or [annotation]:
        if isinstance(candidate, type) and dataclasses.is_dataclass(candidate):
            return candidate
    return None


def _check_format(tables: Tables) -> None:
    if tables.version.partition(".")[0] == CODEBASE_VERSION.partition(".")[0]:
        return
    message = (
        f"{tables.root} has the format {tables.version}, and LeRobot reads {CODEBASE_VERSION}."
    )
    if tables.version == "v2.1":
        message += " Its lerobot.scripts.convert_dataset_v21_to_v30 converts it."
    raise InputError(message)
