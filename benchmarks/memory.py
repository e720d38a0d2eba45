"""The peak memory of collection and export, at the usual number of episodes and at ten times that.

python -m benchmarks.memory
"""

import os
import subprocess
import sys
import tempfile
import time

import typer

from mate_cli.arguments import Options


def measure(*arguments: str) -> str:
    """Run a `mate` command, and return its peak memory and its time as a cell of the table."""
    start = time.monotonic()
    command = [sys.executable, "-m", "mate_cli", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    # Unlike Popen.wait, wait4 gives the resources of this one process.
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise typer.Exit(1)
    return f"{usage.ru_maxrss / 1024:.0f} MB, {time.monotonic() - start:.0f} s"


def measure_all(episodes: int, options: list[str], workers: int) -> list[str]:
    """Collect some episodes, and export them to both formats."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MINARI_DATASETS_PATH"] = folder
        store = f"{folder}/store"
        commands = [
            ["collect", "BottleRelay", f"--episodes={episodes}", f"--out={store}", *options],
            ["export", "minari", store, "--id=relay-v0"],
            ["export", "lerobot", store, f"--out={folder}/lerobot", "--fps=10", "--outcome=all"],
        ]
        return [measure(*command, f"--workers={workers}") for command in commands]


def main(episodes: int = 10, factor: int = 10, option: Options = None, workers: int = 1) -> None:
    options = [f"--option={each}" for each in option or ()]
    print("| Episodes | `collect` | `export minari` | `export lerobot --fps 10` |")
    print("|---|---|---|---|")
    for count in sorted({episodes, factor * episodes}):
        cells = measure_all(count, options, workers)
        print(f"| {count} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
