"""Runs CoACD on the mesh in one `.npz` file, and writes its convex pieces to another.

It is a program of its own, with one thread. So its result does not depend on the machine's cores,
and neither a crash nor its OpenMP library can harm the caller.
"""

import sys

import coacd
import numpy as np


def main(mesh_file: str, pieces_file: str, most_pieces: str) -> None:
    """Decompose the mesh in `mesh_file` into `most_pieces` or fewer, and write `pieces_file`."""
    with np.load(mesh_file) as arrays:
        mesh = coacd.Mesh(arrays["vertices"], arrays["faces"])
    coacd.set_log_level("error")
    pieces = coacd.run_coacd(
        mesh,
        threshold=0.07,
        max_convex_hull=int(most_pieces),
        preprocess_mode="on",
        preprocess_resolution=24,
        resolution=1000,
        mcts_nodes=8,
        mcts_iterations=30,
        mcts_max_depth=2,
        seed=0,
    )
    np.savez(pieces_file, *(vertices for vertices, _ in pieces))


if __name__ == "__main__":
    main(*sys.argv[1:])
