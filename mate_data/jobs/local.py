"""Worker processes on this machine."""

import contextlib
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import Any

from mate_envs.base.errors import MateError

#: How often a job is started again after its worker died.
RETRIES = 2


def workers_died() -> MateError:
    return MateError(
        f"A job's worker died {1 + RETRIES} times, perhaps for lack of memory. Run the command again to resume."
    )


def _serve_parent(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and end at once when it lets go of the lifeline, also by being killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Processes:
    """One dead worker breaks Python's whole pool. A new pool then takes over the jobs that were not finished."""

    def __init__(self, width: int) -> None:
        self.width, self._tickets = width, itertools.count()
        self._lifeline, self._held = multiprocessing.Pipe(duplex=False)
        self._pool = self._new_pool()
        self._open: dict[int, tuple[Callable[[Any], Any], Any, Future[Any]]] = {}

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(
            self.width, multiprocessing.get_context("spawn"), _serve_parent, (self._lifeline,)
        )

    def _start(self, ticket: int, work: Callable[[Any], Any], job: Any) -> int:
        try:
            future = self._pool.submit(work, job)
        except BrokenProcessPool as error:
            future = Future()
            future.set_exception(error)
        self._open[ticket] = work, job, future
        return ticket

    def submit(self, work: Callable[[Any], Any], job: Any) -> int:
        return self._start(next(self._tickets), work, job)

    def result(self, ticket: int) -> Any:
        for retries in itertools.count():
            if not isinstance(self._open[ticket][2].exception(), BrokenProcessPool):
                return self._open.pop(ticket)[2].result()
            if retries == RETRIES:
                raise workers_died()
            self._pool.shutdown()
            self._pool = self._new_pool()
            for other, (work, job, future) in list(self._open.items()):
                if isinstance(future.exception(), BrokenProcessPool):
                    self._start(other, work, job)

    def close(self) -> None:
        if self._open:  # nobody will take their results
            self._held.close()
        self._pool.shutdown(cancel_futures=True)
        self._held.close()
        self._lifeline.close()
