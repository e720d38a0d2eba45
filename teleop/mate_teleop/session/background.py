"""Runs the work that no tick may wait for."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from mate_data.jobs.backend import Job, Result
from mate_data.jobs.local import LocalWorkers


class Background:
    """A thread for work that waits, as on the disk, and a process for work that computes.

    A thread alone is not enough. While it computes, it holds Python's lock, which a tick needs
    back after every call of MuJoCo or of a socket.

    Args:
        name: The thread's.
        real_time: Without it, no tick can be late, so the thread computes too.
    """

    def __init__(self, name: str, real_time: bool) -> None:
        self._thread = ThreadPoolExecutor(1, name)
        self._process = LocalWorkers(1) if real_time else None  # it starts with its first job

    def start(self, task: Callable[[], Result]) -> Future[Result]:
        """Returns the future result of `task`, which runs in the thread after the earlier ones."""
        return self._thread.submit(task)

    def compute(self, work: Callable[[Job], Result], job: Job) -> Result:
        """Call a function in the process, and wait for it. Only a started task may do this.

        Args:
            work: It writes nothing, since it runs again if the process dies.
            job: Its argument.

        Returns:
            Its result.
        """
        if self._process is None:
            return work(job)
        wait_for_result = self._process.submit(work, job)
        return wait_for_result()

    def close(self) -> None:
        """Wait for the task that is running, and drop those that have not begun."""
        self._thread.shutdown(cancel_futures=True)
        if self._process is not None:
            self._process.close()
