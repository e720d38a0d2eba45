"""The caller's handle on objects that worker processes keep."""

import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import cast

import cloudpickle
from typing_extensions import override

from mate_envs.base.errors import InputError
from mate_envs.vector.sharded import PerEnv, Result, Sharded, T
from mate_envs.vector.workers.pool import WorkerPool
from mate_envs.vector.workers.program import MEMORY, Request

_NUMBERS = itertools.count(MEMORY + 1)


class InWorkers(Sharded[T]):
    """One object in each worker. The workers drop theirs after this handle is collected.

    Args:
        pool: The workers.
        number: Under which they keep the object. By default, it is their shared memory.
        unused: The numbers of collected handles. All handles of a pool share this list.
    """

    def __init__(
        self, pool: WorkerPool, number: int = MEMORY, unused: list[int] | None = None
    ) -> None:
        self._pool = pool
        self._number = number
        self._unused = [] if unused is None else unused
        weakref.finalize(self, self._unused.append, number)

    @property
    @override
    def here(self) -> T:
        raise InputError(
            "The environments are in worker processes. To reach into them, give make_vec "
            "num_workers=0."
        )

    @property
    @override
    def is_closed(self) -> bool:
        return self._pool.is_closed

    @override
    def call(self, function: Callable[..., Result], *per_env: PerEnv) -> list[Result]:
        return cast(list[Result], self._request(function, per_env, keep_as=None))

    @override
    def derive(self, make: Callable[..., Result], *per_env: PerEnv) -> "InWorkers[Result]":
        derived: InWorkers[Result] = InWorkers(self._pool, next(_NUMBERS), self._unused)
        self._request(make, per_env, derived._number)
        return derived

    def _request(
        self, function: Callable[..., object], per_env: Sequence[PerEnv], keep_as: int | None
    ) -> list[object]:
        forget = [self._unused.pop() for _ in range(len(self._unused))]
        request = Request(function, self._number, (), keep_as, forget)
        if not per_env:  # as in a step, where the caller's time matters
            return self._pool.exchange([_pickled(request)] * len(self._pool.shards))
        messages = []
        for envs in self._pool.shards:
            arguments = [values[envs.start : envs.stop] for values in per_env]
            messages.append(_pickled(request._replace(arguments=arguments)))
        return self._pool.exchange(messages)


def _pickled(request: Request) -> bytes:
    """With cloudpickle, which also sends the functions and classes of a script or a notebook."""
    try:
        return cloudpickle.dumps(request)
    except Exception as error:  # an object's own __reduce__ may raise anything
        raise InputError(
            f"Worker processes need a copy of the task, the partner and the store, but {error}. "
            "Make that part picklable, or give make_vec num_workers=0."
        ) from error
