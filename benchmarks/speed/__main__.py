"""Prints the table of docs/reference/speed.md. Name sections to run only those.

python -m benchmarks.speed [SECTION]...
"""

from typing import Annotated

import typer

from benchmarks.speed import camera, robots, steps, vector, workers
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


def main(
    sections: Annotated[list[str] | None, typer.Argument(help=" ".join(SECTIONS))] = None,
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
) -> None:
    size = Size(steps, images, envs, processes, looks, resets)
    for name in sections or ():
        if name not in SECTIONS:
            raise typer.BadParameter(f"{name} is not one of {', '.join(SECTIONS)}.")
    print("| Measure | Result | Detail |\n|---|---|---|")
    for name in sections or SECTIONS:
        for row in SECTIONS[name](size):
            print(f"| {' | '.join(row)} |", flush=True)


typer.run(main)
