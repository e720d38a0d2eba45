"""Starts a real Ray instance, uses it, and writes seen.json.

Run it in a network namespace of its own.
"""

import contextlib
import json
import os
import signal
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
}

import psutil
import ray

from mate_data.jobs.executor import Executor
from mate_envs import MateError
from tests.data import jobs
from tests.helpers import mate_here


def error_of(results):
    try:
        list(results)
    except MateError as error:
        return str(error)


def kill_a_busy_worker(command):
    while command.poll() is None:
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):  # it may have ended since it was listed
                if "ray::_run_on_worker" in (
                    process.name(),
                    *(word.strip() for word in process.cmdline()[:1]),
                ):
                    process.send_signal(signal.SIGKILL)
                    return process.pid
        time.sleep(0.02)
    return 0


def use(address):
    def run(*arguments):
        """In this process, so that Ray keeps its workers from one command to the next."""
        return json.loads(mate_here(*arguments, "--json", "--ray", address).stdout)

    here, executor = Path.cwd(), Executor(ray=address)
    results = list(executor.map(jobs.Fatal(here, {2: 1}), range(6)))
    seen = {"killed": {"results": results, "deaths": len(list(here.glob("death-2-*")))}}
    seen["hopeless"] = error_of(executor.map(jobs.Fatal(here, {0: 99}), range(1)))
    seen["refused"] = error_of(executor.map(jobs.refuse_two, range(4)))
    line = f"collect BottleRelay --episodes 4 -o max_cycles=150 --out on-ray --json --ray {address}"
    collecting = subprocess.Popen(
        [sys.executable, "-m", "mate_cli", *line.split()], stdout=subprocess.PIPE
    )
    seen["killed_collecting"] = kill_a_busy_worker(collecting)
    seen["collect"] = json.load(collecting.stdout)
    seen["verify"] = run("verify", "on-ray")
    seen["eval"] = run("eval", "BottleRelay", "--policy=expert", "--episodes=3", "-omax_cycles=50")
    flags = ("--task=CokeInFridge", "--episodes=1", "--phase-episodes=0", "--out=benchmark")
    seen["benchmark"] = run("benchmark", "--policy=expert", *flags)
    seen["check"] = run("benchmark", "check", "benchmark")
    flags = ("--out=exported", "--outcome=all", "--fps=10", "--image-size=64")
    return seen | {"export": run("export", "lerobot", "on-ray", *flags)}


with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
    context = ray.init(
        "local", num_cpus=2, include_dashboard=False, object_store_memory=10**8, _temp_dir=folder
    )
    try:
        Path("seen.json").write_text(json.dumps(use(context.address_info["gcs_address"])))
    finally:
        ray.shutdown()
