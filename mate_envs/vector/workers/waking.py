"""Lets all workers begin a step at once, on a machine that has no core to spare."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import NamedTuple


class Rank(NamedTuple):
    """Which of how many workers a process is."""

    number: int
    workers: int


@contextlib.contextmanager
def waiting_on_own_core(rank: Rank) -> Iterator[None]:
    """Keep this worker on one core while it waits for a request. It may then work on any.

    Otherwise Linux wakes two workers on one core, or lets one displace the caller before that has
    woken the others. Either delays the whole step by one or two milliseconds.

    Args:
        rank: The worker's place among the others.

    Yields:
        Nothing.
    """
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    if len(cores) != rank.workers:
        yield
        return
    with contextlib.suppress(OSError):  # a sandbox may refuse
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    os.sched_setaffinity(0, [cores[rank.number]])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
