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
    def start(*arguments):
        line = [sys.executable, "-m", "mate_cli", *arguments, "--json", "--ray", address]
        return subprocess.Popen(line, stdout=subprocess.PIPE)

    here, executor = Path.cwd(), Executor(ray=address)
    results = list(executor.map(jobs.Fatal(here, {2: 1}), range(6)))
    seen = {"killed": {"results": results, "deaths": len(list(here.glob("death-2-*")))}}
    seen["hopeless"] = error_of(executor.map(jobs.Fatal(here, {0: 99}), range(1)))
    seen["refused"] = error_of(executor.map(jobs.refuse_two, range(4)))
    collecting = start(
        "collect", "BottleRelay", "--episodes", "4", "-o", "max_cycles=150", "--out", "on-ray"
    )
    seen["killed_collecting"] = kill_a_busy_worker(collecting)
    seen["collect"] = json.load(collecting.stdout)
    seen["verify"] = json.load(start("verify", "on-ray").stdout)
    scoring = start(
        "eval", "BottleRelay", "--policy", "expert", "--episodes", "3", "-o", "max_cycles=50"
    )
    seen["eval"] = json.load(scoring.stdout)
    flags = ("--task=CokeInFridge", "--episodes=1", "--phase-episodes=0", "--out=benchmark")
    seen["benchmark"] = json.load(start("benchmark", "--policy=expert", *flags).stdout)
    seen["check"] = json.load(start("benchmark", "check", "benchmark").stdout)
    exporting = start(
        "export",
        "lerobot",
        "on-ray",
        "--out=exported",
        "--outcome=all",
        "--fps=10",
        "--image-size=64",
    )
    return seen | {"export": json.load(exporting.stdout)}


with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
    context = ray.init(
        "local", num_cpus=2, include_dashboard=False, object_store_memory=10**8, _temp_dir=folder
    )
    try:
        Path("seen.json").write_text(json.dumps(use(context.address_info["gcs_address"])))
    finally:
        ray.shutdown()
