"""Prints the table of docs/speed.md. Name sections to run only those.

python -m benchmarks.speed [step make team vector memory camera]
"""

from typing import Annotated

import typer

from benchmarks.speed import camera, steps, vector

SECTIONS = {
    "step": steps.step,
    "make": steps.make,
    "team": steps.team,
    "vector": vector.speed,
    "memory": vector.memory,
    "camera": camera.head_camera,
}


def main(sections: Annotated[list[str] | None, typer.Argument(help=" ".join(SECTIONS))] = None) -> None:
    for name in set(sections or ()) - SECTIONS.keys():
        raise typer.BadParameter(f"{name} is not one of {', '.join(SECTIONS)}.")
    print("| Measure | Result | Detail |\n|---|---|---|")
    for name in sections or SECTIONS:
        for row in SECTIONS[name]():
            print(f"| {' | '.join(row)} |", flush=True)


typer.run(main)
