"""Runs jobs in worker processes on this machine, with loky."""

import contextlib
import functools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection

import loky
from loky.backend import get_context
from typing_extensions import override

from mate_data.jobs.backend import Backend, Job, Result
from mate_data.jobs.retries import RETRIES, workers_died

#: Each worker imports the user's main script, which may be what registers their task.
_START_METHOD = "loky_init_main"


def _exit_with_parent(parent_pipe: Connection) -> None:
    with contextlib.suppress(EOFError, OSError):
        parent_pipe.recv_bytes()  # nothing is ever sent, so this ends when the pipe closes
    os._exit(1)


def _start_worker(parent_pipe: Connection) -> None:
    """Leave Ctrl-C to the parent, and do not outlive a parent that is killed, as loky would."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(parent_pipe,), daemon=True).start()


@dataclass(eq=False)
class _Submission:
    call: Callable[[], object]
    future: loky.Future

    def has_lost_its_worker(self) -> bool:
        """Waits until the job has ended, in whichever way."""
        return isinstance(self.future.exception(), loky.BrokenProcessPool)


class LocalWorkers(Backend):
    """A pool of processes. One dead worker breaks a pool, so a new one takes over its open jobs.

    Args:
        workers: The number of processes.
    """

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._workers_end, self._parents_end = multiprocessing.Pipe(duplex=False)
        self._pool = self._new_pool()
        self._open: list[_Submission] = []

    def _new_pool(self) -> loky.ProcessPoolExecutor:
        return loky.ProcessPoolExecutor(
            self.workers,
            context=get_context(_START_METHOD),
            initializer=_start_worker,
            initargs=(self._workers_end,),
        )

    def _start(self, call: Callable[[], object]) -> loky.Future:
        try:
            return self._pool.submit(call)
        except loky.BrokenProcessPool as error:
            # It is started again with the other open jobs, when their results are asked for.
            future = loky.Future()
            future.set_exception(error)
            return future

    @override
    def submit(self, work: Callable[[Job], Result], job: Job) -> Callable[[], Result]:
        call = functools.partial(work, job)
        submission = _Submission(call, self._start(call))
        self._open.append(submission)
        return lambda: self._finished(submission).result()

    def _finished(self, submission: _Submission) -> loky.Future:
        retries = 0
        while submission.has_lost_its_worker():
            if retries == RETRIES:
                raise workers_died() from submission.future.exception()
            retries += 1
            self._replace_pool()
        self._open.remove(submission)
        return submission.future

    def _replace_pool(self) -> None:
        self._pool.shutdown()
        self._pool = self._new_pool()
        for submission in self._open:
            if submission.has_lost_its_worker():
                submission.future = self._start(submission.call)

    @override
    def close(self) -> None:
        self._pool.shutdown(kill_workers=bool(self._open))  # nobody will take their results
        self._parents_end.close()
        self._workers_end.close()
