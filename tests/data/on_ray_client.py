"""Starts a real Ray head, uses it through ray://, and writes seen.json.

Run it in a network namespace of its own.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ |= {
    "HOME": str(Path.cwd()),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "GRPC_ENABLE_FORK_SUPPORT": "0",  # with it, the head's servers sometimes die by themselves
}

import psutil

from mate_data.jobs.executor import Executor
from mate_envs import MateError
from tests.data import jobs
from tests.helpers import ROOT

PORT = 10001
ADDRESS = f"ray://127.0.0.1:{PORT}"
RAY = [sys.executable, "-m", "ray.scripts.scripts"]


def wait_until_listening(head):
    while not any(
        each.laddr.port == PORT and each.status == psutil.CONN_LISTEN
        for each in psutil.net_connections()
    ):
        assert head.poll() is None, "the head has ended"
        time.sleep(0.2)


def kill_the_clients_server(head, command):
    """The head starts one for each client."""
    while command.poll() is None:
        for process in psutil.Process(head.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):  # it may have ended since it was listed
                if "--mode=specific-server" in process.cmdline():
                    process.kill()
                    return True
        time.sleep(0.02)
    return False


def use(head):
    line = [
        "collect",
        "BottleRelay",
        "--seed",
        "1",
        "--episodes",
        "2",
        "-o",
        "max_cycles=150",
        "--out",
        "on-ray",
    ]
    with_a_task_file = os.environ | {"MATE_TASKS": str(ROOT / "examples/serve_a_drink.py")}
    collecting = subprocess.Popen(
        [sys.executable, "-m", "mate_cli", *line, "--ray", ADDRESS], env=with_a_task_file
    )
    seen = {"killed_server": kill_the_clients_server(head, collecting), "results": []}
    assert collecting.wait() == 0
    try:
        for result in Executor(ray=ADDRESS).map(jobs.Fatal(Path.cwd(), {1: 1, 3: 99}), range(4)):
            seen["results"].append(result)
    except MateError as error:
        seen["hopeless"] = str(error)
    return seen | {"deaths": len(list(Path.cwd().glob("death-1-*")))}


subprocess.run([*RAY, "get-auth-token", "--generate"], stdout=subprocess.DEVNULL, check=True)
with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
    options = [
        "--num-cpus=2",
        f"--object-store-memory={10**8}",
        f"--temp-dir={folder}",
        "--include-dashboard=false",
    ]
    with subprocess.Popen(
        [*RAY, "start", "--head", "--block", "--disable-usage-stats", *options]
    ) as head:
        try:
            wait_until_listening(head)
            Path("seen.json").write_text(json.dumps(use(head)))
        finally:
            head.terminate()
