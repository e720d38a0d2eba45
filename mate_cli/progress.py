"""The progress of a long command: a bar in a terminal, and plain lines in a log file."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import NamedTuple, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from mate_cli.terminal import complain, standard_error
from mate_data.jobs.executor import Report

Item = TypeVar("Item")

# The pause between two lines is a share of the time so far, within these limits.
_PAUSE_SHARE = 0.2
_SHORTEST_PAUSE_S = 5
_LONGEST_PAUSE_S = 60


class _Mark(NamedTuple):
    elapsed_s: float
    done: int


def _as_clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class ProgressLines:
    """A `Report` that prints a line now and then. A command that ends within seconds prints none.

    The time left follows from the rate in the latter half of the time so far. So the work that a
    resumed command finds done at its start does not count.

    Args:
        label: What each line begins with.
        clock: Gives the time in seconds.
    """

    def __init__(self, label: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._label = label
        self._clock = clock
        self._start_s = clock()
        #: The last report of the first half of the time, and all since.
        self._marks: deque[_Mark] = deque()
        self._printed: _Mark | None = None

    def __call__(self, done: int, total: int) -> None:
        """Take note that `done` things of `total` are done."""
        if not done:  # the time until the first is done includes the command's start
            return
        now = _Mark(self._clock() - self._start_s, done)
        self._marks.append(now)
        while len(self._marks) > 1 and self._marks[1].elapsed_s <= now.elapsed_s / 2:
            self._marks.popleft()
        if done > self._marks[0].done and self._is_due(now, total):
            self._print(now, total)

    def _is_due(self, now: _Mark, total: int) -> bool:
        if self._printed is None:
            # Workers that start together also finish together, which says nothing about the rate.
            measured_s = now.elapsed_s - self._marks[0].elapsed_s
            return now.elapsed_s >= _SHORTEST_PAUSE_S and measured_s >= _SHORTEST_PAUSE_S / 2
        if self._printed.done < now.done == total:
            return True
        pause_s = min(max(_PAUSE_SHARE * now.elapsed_s, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S)
        return now.elapsed_s - self._printed.elapsed_s >= pause_s

    def _print(self, now: _Mark, total: int) -> None:
        line = f"{self._label}: {now.done} of {total} after {_as_clock(now.elapsed_s)}"
        if now.done < total:
            halfway = self._marks[0]
            each_s = (now.elapsed_s - halfway.elapsed_s) / (now.done - halfway.done)
            line += f", about {_as_clock(each_s * (total - now.done))} left"
        complain(line)
        self._printed = now


@contextlib.contextmanager
def progress(label: str) -> Iterator[Report]:
    """Show progress on standard error: as a bar if that is a terminal, and else as plain lines.

    Args:
        label: The text before the bar, or before the counts.

    Yields:
        A function that takes the number of things done, and of all.
    """
    console = Console(file=standard_error())
    if not console.is_interactive:
        yield ProgressLines(label)
        return
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def tracked(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yield the `items`, of which there are `total`, and show the progress with this `label`."""
    with progress(label) as report:
        report(0, total)
        for done, item in enumerate(items, start=1):
            yield item
            report(done, total)
