"""What a worker process runs: it keeps objects, and calls functions on them when it is asked."""

import contextlib
import pickle
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import NamedTuple

import cloudpickle

from mate_envs.base.errors import MateError
from mate_envs.vector.workers.waking import Rank, waiting_on_own_core

#: The number of the object that a worker starts with: the shared memory.
MEMORY = 0


class Request(NamedTuple):
    """One call in a worker.

    Attributes:
        function: It gets the object `target`, and then the `arguments`.
        target: The number of an object that the worker keeps.
        arguments: Its other arguments.
        keep_as: If given, the worker keeps the result under this number, and does not send it.
        forget: The numbers of objects that the caller no longer needs.
    """

    function: Callable[..., object]
    target: int
    arguments: Sequence[object]
    keep_as: int | None
    forget: Sequence[int]


class Reply(NamedTuple):
    """What came of a `Request`: a result or an error, and any warnings."""

    result: object
    error: Exception | None
    warned: list[Warning | str]


def serve(connection: Connection, memory: object, import_path: list[str], rank: Rank) -> None:
    """Answer requests until the connection closes.

    Args:
        connection: To the caller.
        memory: The first object.
        import_path: The caller's `sys.path`. In loky's copy of it, "" has become the folder in
            which the caller started, but a notebook may have moved to another.
        rank: The worker's place among the others.
    """
    sys.path[:0] = import_path
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller, which may go on
    objects = {MEMORY: memory}
    # A notebook does not show what a worker prints, so the caller gives the warnings.
    with warnings.catch_warnings(record=True) as caught, contextlib.suppress(EOFError, OSError):
        while True:
            with waiting_on_own_core(rank):
                message = connection.recv_bytes()
            connection.send_bytes(_answer(message, objects, caught))
            caught.clear()


def _answer(
    message: bytes, objects: dict[int, object], caught: list[warnings.WarningMessage]
) -> bytes:
    try:
        result = _run(pickle.loads(message), objects)
        return cloudpickle.dumps(Reply(result, None, [each.message for each in caught]))
    except Exception as error:
        return cloudpickle.dumps(Reply(None, _portable(error), [each.message for each in caught]))


def _run(request: Request, objects: dict[int, object]) -> object:
    for number in request.forget:
        objects.pop(number, None)
    result = request.function(objects[request.target], *request.arguments)
    if request.keep_as is None:
        return result
    objects[request.keep_as] = result
    return None


def _portable(error: Exception) -> Exception:
    """A copy of the error that the caller can raise, with the worker's traceback as a note."""
    try:
        copy: Exception = pickle.loads(cloudpickle.dumps(error))
    except Exception:  # such as for a class whose constructor takes more than the message
        copy = MateError(f"{type(error).__name__}: {error}")
    copy.add_note("In a worker process:\n" + "".join(traceback.format_exception(error)))
    return copy
