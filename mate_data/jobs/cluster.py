"""Runs jobs on a Ray cluster. Its machines need the same MATE installed, but no shared folder."""

import contextlib
import logging
import os
import socket
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, cast
from urllib.parse import urlsplit

from typing_extensions import override

from mate_data.jobs.backend import Backend, Job, Result
from mate_data.jobs.retries import RETRIES, workers_died
from mate_data.jobs.versions import library_versions
from mate_envs.base.errors import InputError, MateError, SetupError
from mate_envs.base.extras import require
from mate_envs.tasks.registry import TASKS_VARIABLE, task_files

if TYPE_CHECKING:
    from ray import ObjectRef

_CONNECT_TIMEOUT_S = 5
_COUNT_CPUS_EVERY_S = 10
_CLIENT_SCHEME = "ray://"
_MUST_MATCH = ("mate-humanoid", "mujoco")


def _host_and_port(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.scheme in ("", "ray") and parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise InputError(f"A Ray address is HOST:PORT, ray://HOST:PORT or auto, not {address!r}.")


def _check_address(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    host_and_port = _host_and_port(address)
    try:
        socket.create_connection(host_and_port, _CONNECT_TIMEOUT_S).close()
    except OSError as error:
        raise SetupError(
            f"No Ray cluster answers at {address}: {error}. Start one with `ray start --head`."
        ) from None


def _join(address: str) -> None:
    import ray

    if address != "auto":
        _check_address(address)
    files = os.pathsep.join(str(path) for path in task_files())
    runtime_env = {"env_vars": {TASKS_VARIABLE: files}} if files else None
    for retries in range(1 + RETRIES):
        try:
            ray.init(
                address, log_to_driver=False, logging_level=logging.ERROR, runtime_env=runtime_env
            )
            return
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            ray.shutdown()
            # The head forks a server for each client, and a race in gRPC sometimes kills it.
            # Another try gets another server.
            has_server_died = isinstance(error, ConnectionAbortedError)
            if retries == RETRIES or not has_server_died:
                message = f"The Ray cluster at {address} cannot be joined: {error}"
                raise SetupError(message) from error


def _check_versions(expected: dict[str, str]) -> None:
    for name in _MUST_MATCH:
        found = library_versions()[name]
        if found != expected[name]:
            raise SetupError(
                f"{socket.gethostname()} has {name} {found}, but this machine has {expected[name]}."
            )


def _run_on_worker(
    work: Callable[[Job], Result], job: Job, versions: dict[str, str]
) -> tuple[Result | None, MateError | None]:
    """MATE's own errors go back as values, since Ray would put a traceback into their text."""
    try:
        _check_versions(versions)
        return work(job), None
    except MateError as error:
        return None, error


class Cluster(Backend):
    """A running Ray cluster. If this process has joined one already, that one is used.

    Args:
        address: `HOST:PORT`, `ray://HOST:PORT` or `auto`.
        most_workers: The most CPUs to use, or None for all.
    """

    def __init__(self, address: str, most_workers: int | None) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        require("ray", "--ray", "ray")
        if address.startswith(_CLIENT_SCHEME):
            require("ray", "Ray's client", "grpc")
        import ray

        self._most_workers = most_workers
        self._open: set[ObjectRef] = set()
        self._on_close = contextlib.ExitStack()
        if ray.is_initialized():
            self._on_close.callback(self._cancel_open_jobs)
        else:
            _join(address)
            # Ray reports dead workers on standard output, which is for the command's results.
            self._on_close.enter_context(contextlib.redirect_stdout(sys.stderr))
            self._on_close.callback(ray.shutdown)  # this ends the open jobs too
        self._remote = ray.remote(num_cpus=1, max_retries=RETRIES)(_run_on_worker)
        self._count_cpus()

    def _count_cpus(self) -> None:
        import ray

        # One job waits even on a cluster without CPUs, which makes an autoscaler add some.
        cpus = max(1, int(ray.cluster_resources().get("CPU", 0)))
        self.workers = min(cpus, self._most_workers or cpus)
        self._counted_at = time.monotonic()

    @override
    def submit(self, work: Callable[[Job], Result], job: Job) -> Callable[[], Result]:
        if time.monotonic() > self._counted_at + _COUNT_CPUS_EVERY_S:
            self._count_cpus()
        reference = self._remote.remote(work, job, library_versions())
        self._open.add(reference)
        return lambda: cast(Result, self._result(reference))

    def _result(self, reference: "ObjectRef") -> object:
        import ray
        from ray.exceptions import NodeDiedError, OutOfMemoryError, RayError, WorkerCrashedError

        try:
            result, error = ray.get(reference)
        except (WorkerCrashedError, NodeDiedError, OutOfMemoryError) as cause:
            raise workers_died() from cause
        except ConnectionError as cause:  # from Ray's client
            raise MateError(
                "The connection to the Ray cluster was lost. Run the command again to resume."
            ) from cause
        except RayError as cause:
            reason = str(cause).strip().splitlines()[-1]
            raise MateError(
                f"A job failed on the cluster: {reason}. Is MATE installed on every machine?"
            ) from cause
        self._open.discard(reference)
        if error is not None:
            raise error
        return result

    def _cancel_open_jobs(self) -> None:
        import ray

        for reference in self._open:
            ray.cancel(reference)

    @override
    def close(self) -> None:
        self._on_close.close()
