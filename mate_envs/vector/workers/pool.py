"""Starts worker processes, exchanges messages with them, and ends them."""

import ctypes
import multiprocessing
import os
import pickle
import signal
import warnings
import weakref
from collections.abc import Mapping, Sequence
from multiprocessing.reduction import ForkingPickler

from loky.backend import get_context

from mate_envs.base.errors import MateError, SetupError
from mate_envs.vector.workers.program import Reply, serve

#: How long a worker may take to end by itself.
_GRACE_S = 2.0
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
    def __init__(self, envs: range, memory: ctypes.Array, variables: Mapping[str, str]) -> None:
        self.envs = envs
        self.owes_reply = False
        #: True while a message is under way. If Ctrl-C cuts one in two, it stays true.
        self.is_mid_message = False
        self.connection, its_end = multiprocessing.Pipe()
        # Unlike "spawn", loky does not run the user's script again, so that needs no main guard.
        self.process = get_context("loky").Process(
            target=serve, args=(its_end, _Inherited(memory)), env=dict(variables), daemon=True
        )
        with its_end:
            self.process.start()

    def send(self, message: bytes) -> None:
        self.is_mid_message = True
        self.connection.send_bytes(message)
        self.owes_reply = True
        self.is_mid_message = False

    def receive(self) -> bytes:
        self.connection.poll(None)  # the long wait, which Ctrl-C may end without harm
        self.is_mid_message = True
        message = self.connection.recv_bytes()
        self.owes_reply = False
        self.is_mid_message = False
        return message

    def cause_of_death(self) -> str:
        self.process.join(_GRACE_S)
        code = self.process.exitcode
        if code == -signal.SIGKILL:
            return "was killed, perhaps because the machine ran out of memory"
        if code is not None and code < 0:
            return f"ended with the signal {-code} ({signal.strsignal(-code)})"
        return f"ended with the exit code {code}"


def _stop(workers: Sequence[_Worker], caller_pid: int) -> None:
    if os.getpid() != caller_pid:  # a forked child has only a copy of the pool
        return
    for worker in workers:
        worker.connection.close()
        # A fork of the caller may hold the connection open. Nobody will read their results anyway.
        worker.process.terminate()
    for worker in workers:
        worker.process.join(_GRACE_S)
        if worker.process.is_alive():
            os.kill(worker.process.pid, signal.SIGKILL)
            worker.process.join()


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
        self._stop = weakref.finalize(self, _stop, self._workers, self._pid)
        self._why_closed = ""
        for envs in shards:
            self._workers.append(_Worker(envs, self.memory, variables))

    @property
    def is_closed(self) -> bool:
        """Whether the workers have ended."""
        return not self._stop.alive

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
        try:
            for worker in self._workers:
                if worker.owes_reply:  # Ctrl-C has ended the wait for it
                    worker.receive()
            for worker, message in zip(self._workers, messages, strict=True):
                worker.send(message)
            answers = []
            for worker in self._workers:
                answers.append(worker.receive())
        except (EOFError, ConnectionError):
            envs = f"{worker.envs.start} to {worker.envs.stop - 1}"
            self.close(f"The worker process of the environments {envs} {worker.cause_of_death()}.")
            raise self._closed_error() from None

        replies: list[Reply] = [pickle.loads(answer) for answer in answers]
        for reply in replies:
            for warning in reply.warned:
                warnings.warn(warning, stacklevel=1)
            if reply.error is not None:
                raise reply.error
        return [reply.result for reply in replies]

    def _check_usable(self) -> None:
        if os.getpid() != self._pid:
            raise SetupError(
                "This vector environment was made before the process was forked, and its workers "
                "serve only the parent. Make it in the process that steps it."
            )
        if any(worker.is_mid_message for worker in self._workers):
            self.close("An interrupt has cut off a message to or from a worker process.")
        if self.is_closed:
            raise self._closed_error()

    def _closed_error(self) -> WorkerError:
        return WorkerError(f"{self._why_closed} {_START_AGAIN}".lstrip())
