"""Jobs on a running Ray cluster. Its machines need the same MATE installed, but no shared folder."""

import contextlib
import logging
import os
import socket
import sys
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from mate_data.jobs.local import RETRIES, workers_died
from mate_data.jobs.versions import library_versions
from mate_envs.base.errors import InputError, MateError, SetupError
from mate_envs.base.extras import require
from mate_envs.tasks.registry import TASKS_VARIABLE, task_files

_ANSWER_S, _RECOUNT_S = 5, 10
_CLIENT = "ray://"
_MUST_MATCH = ("mate-humanoid", "mujoco")


def _check_address(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port if parts.scheme in ("", "ray") else None
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"A Ray address is HOST:PORT, ray://HOST:PORT or auto, not {address!r}.")
    try:
        socket.create_connection((host, port), _ANSWER_S).close()
    except OSError as error:
        raise SetupError(
            f"No Ray cluster answers at {address}: {error}. Start one with `ray start --head`."
        ) from None


def _run(
    work: Callable[[Any], Any], job: Any, versions: dict[str, str]
) -> tuple[Any, MateError | None]:
    """On a worker. Our own errors go back as values, since Ray would put a traceback into their text."""
    try:
        for name in _MUST_MATCH:
            if (found := library_versions()[name]) != versions[name]:
                raise SetupError(
                    f"{socket.gethostname()} has {name} {found}, but this machine has {versions[name]}."
                )
        return work(job), None
    except MateError as error:
        return None, error


class Cluster:
    def __init__(self, address: str, most: int | None) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        require("ray", "--ray", "ray")
        if address.startswith(_CLIENT):
            require("ray", "Ray's client", "grpc")
        import ray

        self._ray: Any = ray
        self._joined, self._most = not ray.is_initialized(), most
        if self._joined:
            if address != "auto":
                _check_address(address)
            self._join(address)
        self._remote = self._ray.remote(num_cpus=1, max_retries=RETRIES)(_run)
        self._open: set[Any] = set()
        self._exits = contextlib.ExitStack()
        if self._joined:  # Ray reports dead workers on standard output, which is for our results
            self._exits.enter_context(contextlib.redirect_stdout(sys.stderr))
            self._exits.callback(self._ray.shutdown)  # this ends our jobs too
        self._count()

    def _join(self, address: str) -> None:
        """The head forks a server for each client, and a race in gRPC sometimes kills it. Another try gets another."""
        files = os.pathsep.join(map(str, task_files()))
        tasks = {"env_vars": {TASKS_VARIABLE: files}} if files else None
        for retries in range(1 + RETRIES):
            try:
                self._ray.init(
                    address, log_to_driver=False, logging_level=logging.ERROR, runtime_env=tasks
                )
                return
            except (
                ConnectionError,
                RuntimeError,
                ValueError,
                self._ray.exceptions.RayError,
            ) as error:
                self._ray.shutdown()
                if retries == RETRIES or not isinstance(error, ConnectionAbortedError):
                    raise SetupError(
                        f"The Ray cluster at {address} cannot be joined: {error}"
                    ) from error

    def _count(self) -> None:
        """At least one job waits even on a cluster without CPUs, which makes an autoscaler add some."""
        cpus = max(1, int(self._ray.cluster_resources().get("CPU", 0)))
        self.width, self._counted = min(cpus, self._most or cpus), time.monotonic()

    def submit(self, work: Callable[[Any], Any], job: Any) -> Any:
        if time.monotonic() > self._counted + _RECOUNT_S:
            self._count()
        self._open.add(ticket := self._remote.remote(work, job, library_versions()))
        return ticket

    def result(self, ticket: Any) -> Any:
        errors = self._ray.exceptions
        try:
            value, error = self._ray.get(ticket)
        except (errors.WorkerCrashedError, errors.NodeDiedError, errors.OutOfMemoryError) as cause:
            raise workers_died() from cause
        except ConnectionError as cause:  # from Ray's client
            raise MateError(
                "The connection to the Ray cluster was lost. Run the command again to resume."
            ) from cause
        except errors.RayError as cause:
            reason = str(cause).strip().splitlines()[-1]
            raise MateError(
                f"A job failed on the cluster: {reason}. Is MATE installed on every machine?"
            ) from cause
        self._open.discard(ticket)
        if error is not None:
            raise error
        return value

    def close(self) -> None:
        for ticket in () if self._joined else self._open:
            self._ray.cancel(ticket)
        self._exits.close()
