"""Printing. Text from users and files is shown as it is, never as markup or terminal codes."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

_STDERR_DESCRIPTOR = 2
#: Control characters but the line break, and the surrogates that stand for undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
#: While libraries are muted, the last of these leads to the real standard error.
_real_stderr: list[TextIO] = []


def standard_error() -> TextIO:
    """Returns standard error, also while libraries are muted."""
    return _real_stderr[-1] if _real_stderr else sys.stderr


@contextlib.contextmanager
def libraries_muted() -> Iterator[None]:
    """Drop what libraries write to standard error, also from C. `complain` and bars still show."""
    with (
        os.fdopen(os.dup(_STDERR_DESCRIPTOR), "w") as real,
        Path(os.devnull).open("w") as nowhere,
    ):
        os.dup2(nowhere.fileno(), _STDERR_DESCRIPTOR)
        _real_stderr.append(real)
        try:
            yield
        finally:
            sys.stderr.flush()
            _real_stderr.pop()
            os.dup2(real.fileno(), _STDERR_DESCRIPTOR)


def _escaped(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str = "") -> None:
    """Print a line of `text` on standard output."""
    print(_escaped(text), flush=True)


def complain(text: str) -> None:
    """Print a line of `text` on standard error."""
    print(_escaped(text), file=standard_error(), flush=True)


def say_json(value: object) -> None:
    """Print `value` as indented JSON."""
    print(json.dumps(value, indent=2), flush=True)


def say_table(rows: Iterable[Sequence[object]]) -> None:
    """Print `rows` in aligned columns. Nothing is wrapped or cut, so that ids can be copied."""
    texts = [[_escaped(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        say("  ".join(padded).rstrip())


def count_of(number: int, noun: str) -> str:
    """Returns the `number` with its `noun`, as in "1 episode" or "2 episodes"."""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
