"""Starts worker processes, exchanges messages with them, and ends them."""

import contextlib
import ctypes
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing.reduction import ForkingPickler
from multiprocessing.util import Finalize, register_after_fork

from loky.backend import get_context

from mate_envs.base.errors import MateError, SetupError
from mate_envs.vector.workers.program import Reply, serve
from mate_envs.vector.workers.waking import Rank

#: How long a worker may take to end by itself.
_GRACE_S = 5.0
_START_AGAIN = "Make a new vector environment."


class WorkerError(MateError, RuntimeError):
    """A worker process of a vector environment has ended, so its environments are lost."""


class _Inherited:
    """Hands shared memory to a new process. Only multiprocessing's own pickler can do that."""

    def __init__(self, memory: ctypes.Array) -> None:
        self._memory = memory

    def __reduce__(self) -> tuple[object, ...]:
        return pickle.loads, (bytes(ForkingPickler.dumps(self._memory)),)


class _Worker:
    def __init__(
        self, envs: range, rank: Rank, memory: ctypes.Array, variables: Mapping[str, str]
    ) -> None:
        self.envs = envs
        self.connection, its_end = multiprocessing.Pipe()
        # The worker ends when this closes, so a fork, such as a data loader, must not hold it open.
        register_after_fork(self.connection, type(self.connection).close)
        # Unlike "spawn", loky does not run the user's script again, so that needs no main guard.
        self.process = get_context("loky").Process(
            target=serve,
            args=(its_end, _Inherited(memory), sys.path, rank),
            env=dict(variables),
            daemon=True,
        )
        with its_end:
            self.process.start()

    def cause_of_death(self) -> str:
        self.process.join(_GRACE_S)
        code = self.process.exitcode
        if code == -signal.SIGKILL:
            return "was killed, perhaps because the machine ran out of memory"
        if code is not None and code < 0:
            return f"ended with the signal {-code} ({signal.strsignal(-code)})"
        return f"ended with the exit code {code}"


def _stop(workers: Sequence[_Worker]) -> None:
    """A worker that ends by itself writes out what a user's code has printed or logged."""
    for worker in workers:
        worker.connection.close()
    deadline_s = time.monotonic() + _GRACE_S
    try:
        for worker in workers:
            worker.process.join(max(0, deadline_s - time.monotonic()))
    finally:
        for worker in workers:
            if worker.process.is_alive():
                os.kill(worker.process.pid, signal.SIGKILL)
                worker.process.join()


@contextlib.contextmanager
def _ctrl_c_postponed() -> Iterator[None]:
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield  # Python raises no KeyboardInterrupt here
        return
    presses = []
    signal.signal(signal.SIGINT, lambda *arguments: presses.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if presses:
            handler(*presses[0])


class WorkerPool:
    """Processes that share a block of memory. They end when the pool is closed or collected.

    Args:
        shards: For each process, the numbers of its environments.
        size: The size of the block, in bytes.
        variables: Environment variables for the processes.

    Attributes:
        memory: The block. It has no name, so it goes away with the last process that uses it.
    """

    def __init__(self, shards: Sequence[range], size: int, variables: Mapping[str, str]) -> None:
        self.shards = shards
        self.memory = multiprocessing.RawArray(ctypes.c_uint8, size)
        self._pid = os.getpid()
        self._workers: list[_Worker] = []
        # Unlike weakref's, it runs before Python kills the workers at exit, and never in a fork.
        self._stop = Finalize(self, _stop, (self._workers,), exitpriority=0)
        self._awaits_replies = False
        self._why_closed = ""
        for number, envs in enumerate(shards):
            self._workers.append(_Worker(envs, Rank(number, len(shards)), self.memory, variables))

    @property
    def is_closed(self) -> bool:
        """Whether the workers have ended."""
        return not self._stop.still_active()

    def close(self, why: str = "This vector environment is closed.") -> None:
        """End the workers. Any later exchange raises a `WorkerError` that says `why`."""
        self._why_closed = self._why_closed or why
        self._stop()

    def exchange(self, messages: Sequence[bytes]) -> list[object]:
        """Send each worker a pickled `Request`, and wait for all of them.

        Args:
            messages: One for each worker.

        Returns:
            Each worker's result. If a worker has raised an error, the first is raised here.
        """
        self._check_usable()
        if self._awaits_replies:  # Ctrl-C has ended the wait for them
            self._receive()
        self._send(messages)
        replies: list[Reply] = [pickle.loads(answer) for answer in self._receive()]
        for reply in replies:
            for warning in reply.warned:
                warnings.warn(warning, stacklevel=1)
            if reply.error is not None:
                raise reply.error
        return [reply.result for reply in replies]

    def _send(self, messages: Sequence[bytes]) -> None:
        with self._transfer():
            for worker, message in zip(self._workers, messages, strict=True):
                try:
                    worker.connection.send_bytes(message)
                except OSError:
                    raise self._lost(worker) from None
            self._awaits_replies = True

    def _receive(self) -> list[bytes]:
        for worker in self._workers:
            worker.connection.poll(None)  # the long wait, which Ctrl-C may end without harm
        answers = []
        with self._transfer():
            for worker in self._workers:
                try:
                    answers.append(worker.connection.recv_bytes())
                except (EOFError, OSError):
                    raise self._lost(worker) from None
            self._awaits_replies = False
        return answers

    @contextlib.contextmanager
    def _transfer(self) -> Iterator[None]:
        """After half a message, no other could be read. So Ctrl-C waits for the whole."""
        with _ctrl_c_postponed():
            try:
                yield
            except BaseException:  # the handler of another signal may raise too
                self.close("An interrupt has cut off a message to or from a worker process.")
                raise

    def _lost(self, worker: _Worker) -> WorkerError:
        envs = f"{worker.envs.start} to {worker.envs.stop - 1}"
        self.close(f"The worker process of the environments {envs} {worker.cause_of_death()}.")
        return self._closed_error()

    def _check_usable(self) -> None:
        if os.getpid() != self._pid:
            raise SetupError(
                "This vector environment was made before the process was forked, and its workers "
                "serve only the parent. Make it in the process that steps it."
            )
        if self.is_closed:
            raise self._closed_error()

    def _closed_error(self) -> WorkerError:
        return WorkerError(f"{self._why_closed} {_START_AGAIN}".lstrip())
