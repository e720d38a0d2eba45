"""Checks of the values that users give as options."""

import os
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from mate_envs.base.errors import InputError


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Check that an option is a whole number within a range.

    Args:
        name: What the error calls the option.
        value: What the user gave.
        low: The lowest allowed value.
        high: The highest allowed value.

    Returns:
        The value as an int.

    Raises:
        InputError: It is not. The message gives the allowed range.
    """
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")
    return int(value)


def number(name: str, value: object, low: float, high: float) -> float:
    """Check that an option is a number within a range.

    Args:
        name: What the error calls the option.
        value: What the user gave.
        low: The lowest allowed value.
        high: The highest allowed value.

    Returns:
        The value as a float.

    Raises:
        InputError: It is not. The message gives the allowed range.
    """
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low} to {high}, not {value!r}.")
    return float(value)


def flag(name: str, value: object) -> bool:
    """Returns `value` if it is a bool, and otherwise raises an error about the option `name`."""
    if not isinstance(value, bool):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return value


def usable_cores() -> int:
    """Returns how many CPU cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def plain(value: object) -> Any:  # noqa: ANN401, the result's type depends on the value's content
    """Returns `value` with its tuples and arrays as lists, so that equal options compare equal."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value
