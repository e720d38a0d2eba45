"""The errors that MATE raises. All share one root, so one `except MateError` catches them."""

import difflib
from collections.abc import Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


class MateError(Exception):
    """Something that the user can act on. The message names the cause."""


class InputError(MateError, ValueError):
    """An argument, option or action is not valid."""


class SetupError(MateError, RuntimeError):
    """The machine lacks something: a package, a model file, OpenGL or a display."""


class ResetNeeded(MateError, RuntimeError):
    """The environment has no episode in progress."""


def unknown(what: str, name: object, valid: Iterable[str]) -> InputError:
    """Make the error for a wrong name.

    Args:
        what: The kind of thing that was named, such as `"camera"`.
        name: The wrong name.
        valid: The valid names.

    Returns:
        An error that suggests the nearest valid name and lists them all.
    """
    choices = list(valid)
    nearest = difflib.get_close_matches(str(name), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(
        f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(choices) or '(none)'}."
    )


class Names(dict[str, T]):
    """A dict by name, whose look-up error lists the valid names.

    Args:
        what: The kind of thing that it holds, for the error.
        things: Its content.
    """

    def __init__(self, what: str, things: Mapping[str, T]) -> None:
        super().__init__(things)
        self.what = what

    def __missing__(self, name: str) -> T:
        raise unknown(self.what, name, self)
