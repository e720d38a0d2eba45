"""The one executor behind every long command."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

from mate_data.jobs.local import Processes
from mate_envs.base.options import whole_number

Job = TypeVar("Job")
Result = TypeVar("Result")
MAX_WORKERS = 256
#: Called with the number of things done, and of all.
Report = Callable[[int, int], None]


class _Backend(Protocol):
    #: How many jobs can run at once.
    width: int

    def submit(self, work: Callable[[Any], Any], job: Any) -> Any: ...
    def result(self, ticket: Any) -> Any: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class Executor:
    """``workers`` processes on this machine, or with ``ray``, that cluster's CPUs up to ``workers`` of them.

    A job may run on another machine, and runs again if its worker dies. So it gets all its input as arguments,
    returns all its output, and writes nothing.
    """

    workers: int | None = None
    ray: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            whole_number("workers", self.workers, 1, MAX_WORKERS)

    @property
    def is_here(self) -> bool:
        """Whether jobs run in the calling process."""
        return self.ray is None and (self.workers or 1) == 1

    def _backend(self) -> _Backend:
        if self.ray is None:
            return Processes(self.workers or 1)
        from mate_data.jobs.cluster import Cluster

        return Cluster(self.ray, self.workers)

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """The results, in the order of the jobs. No more than two jobs per worker are held at a time."""
        if self.is_here:
            yield from map(work, jobs)
            return
        jobs = iter(jobs)
        if not (first := list(islice(jobs, 1))):
            return
        with closing(self._backend()) as backend:
            tickets: deque[Any] = deque()
            for job in chain(first, jobs):
                tickets.append(backend.submit(work, job))
                while len(tickets) >= 2 * backend.width:
                    yield backend.result(tickets.popleft())
            while tickets:
                yield backend.result(tickets.popleft())


#: Runs each job in the calling process.
HERE = Executor()
