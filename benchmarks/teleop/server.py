"""A real server in its own process, for the benchmarks and the tests."""

import contextlib
import json
import os
import subprocess
import sys
from typing import NamedTuple

TELEOP = (sys.executable, "-m", "mate_cli", "teleop")


class Served(NamedTuple):
    process: subprocess.Popen
    links: dict[str, str]
    fingerprint: str | None


def serving(task, store, *options, env=None, stderr=None):
    command = [*TELEOP, "serve", task, "--out", str(store), "--port", "0", "--json", *options]
    return running(command, env, stderr)


@contextlib.contextmanager
def running(command, env=None, stderr=None):
    variables = os.environ | (env or {})
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=stderr, text=True, env=variables
    ) as process:
        try:
            yield Served(process, **json.loads(process.stdout.readline()))
        finally:
            process.terminate()
            process.communicate()
