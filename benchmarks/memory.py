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


def run(*arguments: object) -> str:
    start = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, "-m", "mate_cli", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise typer.Exit(1)
    return f"{usage.ru_maxrss / 1024:.0f} MB, {time.monotonic() - start:.0f} s"


def main(episodes: int = 10, factor: int = 10, option: Options = None, workers: int = 1) -> None:
    options = [f"--option={each}" for each in option or ()]
    print(
        "| Episodes | `collect` | `export minari` | `export lerobot --fps 10` |\n|---|---|---|---|"
    )
    for count in sorted({episodes, factor * episodes}):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["MINARI_DATASETS_PATH"], store, common = (
                folder,
                f"{folder}/store",
                ("--workers", workers),
            )
            cells = [
                run(
                    "collect", "BottleRelay", "--episodes", count, "--out", store, *options, *common
                ),
                run("export", "minari", store, "--id", "relay-v0", *common),
                run(
                    "export",
                    "lerobot",
                    store,
                    "--out",
                    f"{folder}/lerobot",
                    "--fps",
                    10,
                    "--outcome",
                    "all",
                    *common,
                ),
            ]
        print(f"| {count} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
