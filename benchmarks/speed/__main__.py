"""Prints the table of docs/reference/speed.md. Name sections to run only those.

python -m benchmarks.speed [SECTION]...
"""

from typing import Annotated

import typer

from benchmarks.speed import camera, dataset, robots, steps, vector, workers
from benchmarks.speed.looks import look_costs
from benchmarks.speed.timing import Size

SECTIONS = {
    "step": steps.step,
    "make": steps.make,
    "team": steps.team,
    "beads": steps.beads,
    "robots": robots.growth,
    "vector": vector.speed,
    "caller": workers.callers_share,
    "workers": workers.two_against_one,
    "reset": steps.randomised_reset,
    "make_vec": vector.make,
    "memory": vector.memory,
    "camera": camera.head_camera,
    "looks": look_costs,
}
#: These run only if they are named. They take minutes, and need the repository's history.
ON_REQUEST = {"dataset": dataset.against_release}
ALL_SECTIONS = SECTIONS | ON_REQUEST


def main(
    sections: Annotated[list[str] | None, typer.Argument(help=" ".join(ALL_SECTIONS))] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Play only this many steps of an episode.")
    ] = None,
    images: Annotated[
        int | None, typer.Option(min=1, help="Render only this many of its poses.")
    ] = None,
    envs: Annotated[
        int, typer.Option(min=1, help="The size of the vector environment.")
    ] = Size.envs,
    processes: Annotated[
        int, typer.Option(min=1, help="Time `make` in this many new processes.")
    ] = Size.processes,
    looks: Annotated[
        int, typer.Option(min=1, help="Time images in this many random looks.")
    ] = Size.looks,
    resets: Annotated[
        int, typer.Option(min=4, help="Reset this many times with a new look.")
    ] = Size.resets,
    dataset_scale: Annotated[
        float, typer.Option(help="Build this share of the large dataset.")
    ] = Size.dataset_scale,
    many_workers: Annotated[
        int,
        typer.Option(min=3, help="Time the caller with 2 and with this many workers."),
    ] = Size.many_workers,
    memory_workers: Annotated[
        int, typer.Option(min=0, help="Measure memory with this many workers.")
    ] = Size.memory_workers,
) -> None:
    size = Size(
        steps, images, envs, processes, looks, resets, dataset_scale, many_workers, memory_workers
    )
    for name in sections or ():
        if name not in ALL_SECTIONS:
            raise typer.BadParameter(f"{name} is not one of {', '.join(ALL_SECTIONS)}.")
    print("| Measure | Result | Detail |\n|---|---|---|")
    for name in sections or SECTIONS:
        for row in ALL_SECTIONS[name](size):
            print(f"| {' | '.join(row)} |", flush=True)


typer.run(main)
