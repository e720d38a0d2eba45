"""The one executor behind every long command."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

from mate_data.jobs.backend import Backend, Job, Result
from mate_envs.base.options import whole_number

MAX_WORKERS = 256
_JOBS_PER_WORKER = 2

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

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Call a function on each job. No more than two jobs per worker are held at a time.

        Args:
            work: The function. It, the jobs and the results must be picklable.
            jobs: Its argument for each call.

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
        with closing(self._backend()) as backend:
            pending: deque[Callable[[], Result]] = deque()
            for job in chain(first, jobs):
                pending.append(backend.submit(work, job))
                while len(pending) >= _JOBS_PER_WORKER * backend.workers:
                    wait_for_result = pending.popleft()
                    yield wait_for_result()
            while pending:
                wait_for_result = pending.popleft()
                yield wait_for_result()


#: Runs each job in the calling process.
HERE = Executor()
