"""What an `Executor` needs of the place where its jobs run."""

from collections.abc import Callable
from typing import Protocol, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


class Backend(Protocol):
    """Runs jobs in other processes.

    Attributes:
        workers: How many jobs can run at once.
    """

    workers: int

    def submit(self, work: Callable[[Job], Result], job: Job) -> Callable[[], Result]:
        """Queue a job.

        Args:
            work: The function to call in a worker.
            job: Its argument.

        Returns:
            A function that waits for the job, and returns its result or raises its error.
        """

    def close(self) -> None:
        """End all jobs, also those that are still running."""
