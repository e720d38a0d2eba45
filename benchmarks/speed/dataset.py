"""`mate build-dataset` against the first release, which is taken from the repository's history."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.timing import Row, Size

RELEASE = "2c7107c"
WORKERS = 2
_REPOSITORY = Path(__file__).resolve().parents[2]
_LEAST_SCALE = 0.001
_PRINT_A_WORKERS_FILES = f"""
from pkgutil import resolve_name
from mate_data.jobs.executor import Executor
for file in Executor({WORKERS}).map(resolve_name, ["mate_envs:__file__", "mate_data:__file__"]):
    print(file)
"""


class _Build(NamedTuple):
    wall_s: float
    cpu_s: float
    episodes: int
    attempts: int


def _python(code: Path, *arguments: object) -> str:
    """Run Python on the packages in the folder `code`, and return what it prints."""
    folders = [code, code / "teleop", code / "policies"]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    line = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(line, cwd=code, env=variables, text=True)


def _check_workers_run(code: Path) -> None:
    for file in _python(code, "-c", _PRINT_A_WORKERS_FILES).splitlines():
        if not Path(file).is_relative_to(code):
            raise RuntimeError(f"A worker imports {file}, and not the code in {code}.")


def _cpu_of_children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _build(code: Path, scale: float) -> _Build:
    with tempfile.TemporaryDirectory() as store:
        options = ["--out", store, "--scale", scale, "--workers", WORKERS, "--json"]
        start_cpu_s = _cpu_of_children_s()
        start_s = time.perf_counter()
        printed = _python(code, "-m", "mate_cli", "build-dataset", *options)
        wall_s = time.perf_counter() - start_s
        cpu_s = _cpu_of_children_s() - start_cpu_s
    result = json.loads(printed)
    return _Build(wall_s, cpu_s, result["episodes"], result["attempts"])


def against_release(size: Size) -> Iterator[Row]:
    """Whole commands are timed, each after a smallest build that leaves all code compiled."""
    with tempfile.TemporaryDirectory() as folder:
        released = Path(folder).resolve()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=_REPOSITORY)
        subprocess.run(["tar", "-x"], input=archive, cwd=released, check=True)
        for code in (released, _REPOSITORY):
            _check_workers_run(code)
            _build(code, _LEAST_SCALE)
        old = _build(released, size.dataset_scale)
        new = _build(_REPOSITORY, size.dataset_scale)
    command = f"`build-dataset --scale {size.dataset_scale} --workers {WORKERS}`"
    yield Row(
        f"{command} against {RELEASE}",
        f"{old.wall_s / new.wall_s:.2f} times as fast",
        f"{new.wall_s:.1f} and {old.wall_s:.1f} s, for {new.episodes} and {old.episodes} episodes",
    )
    yield Row(
        "The same in CPU time",
        f"{old.cpu_s / new.cpu_s:.2f} times as fast",
        f"{new.cpu_s:.1f} and {old.cpu_s:.1f} s, "
        f"with {new.attempts} and {old.attempts} attempts at variants",
    )
