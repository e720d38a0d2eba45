"""Printing. Text from users and files is shown as it is: never as markup, never as terminal codes."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from mate_data.jobs.executor import Report

_kept_stderr: list[TextIO] = []


def _errors() -> TextIO:
    return _kept_stderr[-1] if _kept_stderr else sys.stderr


@contextlib.contextmanager
def libraries_muted() -> Iterator[None]:
    """Drop what libraries write to standard error, also from C. Our own messages and progress still show."""
    with os.fdopen(os.dup(2), "w") as kept, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        _kept_stderr.append(kept)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(_kept_stderr.pop().fileno(), 2)


def _harmless(text: str) -> str:
    return re.sub(
        r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text
    )


def say(text: str = "") -> None:
    print(_harmless(text), flush=True)


def complain(text: str) -> None:
    print(_harmless(text), file=_errors(), flush=True)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2), flush=True)


def say_table(rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped or cut, so that ids can be copied."""
    cells = [[_harmless(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@contextlib.contextmanager
def progress(label: str) -> Iterator[Report]:
    """A function of (done, total) that moves a bar on standard error, if that is a terminal."""
    console = Console(file=_errors())
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def tracked(items: Iterable[Any], total: int, label: str) -> Iterator[Any]:
    with progress(label) as report:
        report(0, total)
        for done, item in enumerate(items, start=1):
            yield item
            report(done, total)
