"""The one executor behind every long command."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from mate_data.jobs.backend import Backend, Job, Result
from mate_envs.base.options import whole_number

MAX_WORKERS = 256
#: Results are taken in order, so workers fall idle behind a job that takes this many times as long
#: as the others. A simulation that fails may take three times as long.
SIMULATIONS_PER_WORKER = 4

#: Is told the progress of a command: how many things are done, and how many there are in all.
Report = Callable[[int, int], None]


@dataclass(frozen=True)
class Executor:
    """Says where jobs run: in this process, in several, or on a Ray cluster.

    A job may run on another machine, and runs again if its worker dies. So it gets all its input as
    arguments, returns all its output, and writes nothing.

    Attributes:
        workers: The number of processes on this machine. With `ray`, the most CPUs to use.
        ray: The address of a running Ray cluster.
    """

    workers: int | None = None
    ray: str | None = None
    #: Gives the workers that `kept_open` keeps.
    _kept_backend: Callable[[], Backend] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.workers is not None:
            whole_number("workers", self.workers, 1, MAX_WORKERS)

    @property
    def is_here(self) -> bool:
        """Whether jobs run in the calling process."""
        return self.ray is None and (self.workers or 1) == 1

    def _backend(self) -> Backend:
        # Imported here, so that commands without workers start sooner.
        if self.ray is None:
            from mate_data.jobs.local import LocalWorkers

            return LocalWorkers(self.workers or 1)
        from mate_data.jobs.cluster import Cluster

        return Cluster(self.ray, self.workers)

    def _running_backend(self) -> AbstractContextManager[Backend]:
        if self._kept_backend is None:
            return closing(self._backend())
        return nullcontext(self._kept_backend())

    @contextmanager
    def kept_open(self) -> Iterator["Executor"]:
        """Give an executor whose workers serve one `map` after another. A start takes seconds.

        They start with the first job, and end with the block.
        """
        with ExitStack() as on_exit:

            @functools.cache
            def backend() -> Backend:
                return on_exit.enter_context(self._running_backend())

            yield replace(self, _kept_backend=backend)

    def map(
        self, work: Callable[[Job], Result], jobs: Iterable[Job], jobs_per_worker: int = 2
    ) -> Iterator[Result]:
        """Call a function on each job.

        Args:
            work: The function. It, the jobs and the results must be picklable.
            jobs: Its argument for each call.
            jobs_per_worker: No more jobs, with their results, are held in memory at a time.

        Yields:
            The results, in the order of the jobs.
        """
        if self.is_here:
            yield from map(work, jobs)
            return
        jobs = iter(jobs)
        first = list(islice(jobs, 1))
        if not first:  # no worker is started for nothing
            return
        with self._running_backend() as backend:
            pending: deque[Callable[[], Result]] = deque()
            for job in chain(first, jobs):
                pending.append(backend.submit(work, job))
                while len(pending) >= jobs_per_worker * backend.workers:
                    wait_for_result = pending.popleft()
                    yield wait_for_result()
            while pending:
                wait_for_result = pending.popleft()
                yield wait_for_result()


#: Runs each job in the calling process.
HERE = Executor()
