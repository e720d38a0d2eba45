"""Light copies of the G1's visual meshes, made once and kept in the user's cache folder."""

import functools
import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.cache import cached_arrays
from mate_envs.base.errors import SetupError
from mate_envs.robot.menagerie import MODEL_SHA256, model_path, stock_spec

#: The levels of detail, each with its share of the usual number of faces.
DETAILS = {"far": 0.3, "near": 1.0, "fine": 6.0}
_RECIPE = 2  # raise this when the way of simplifying changes
_STL_HEADER_BYTES = 84
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


class Mesh(NamedTuple):
    """Vertices of shape (n, 3) in metres, and triangles of shape (m, 3) as indices of vertices."""

    vertices: Array
    faces: Array


def _read_stl(path: Path) -> Array:
    """The triangles of a binary STL file, of shape (triangles, 3, 3)."""
    try:
        return np.frombuffer(path.read_bytes(), _STL_FACE, offset=_STL_HEADER_BYTES)["corners"]
    except (OSError, ValueError) as error:
        raise SetupError(f"The G1's mesh {path} cannot be read: {error}") from error


def _simplify_all() -> dict[str, Array]:
    from mate_envs.rendering.robot.simplify import light_mesh  # slow to import, and seldom needed

    arrays = {}
    for mesh in stock_spec().meshes:
        name = mesh.name or Path(mesh.file).stem
        triangles = _read_stl(model_path().parent / "assets" / mesh.file)
        levels = light_mesh(triangles, DETAILS.values())
        for detail, (vertices, faces) in zip(DETAILS, levels, strict=True):
            arrays[f"{name}.{detail}.vertices"] = vertices
            arrays[f"{name}.{detail}.faces"] = faces
    return arrays


@functools.cache
def light_meshes() -> dict[str, Mesh]:
    """Returns the meshes by Menagerie's name and the level of detail, as in `pelvis.far`."""
    key = hashlib.sha256(f"{MODEL_SHA256} {_RECIPE}".encode()).hexdigest()[:16]
    arrays = cached_arrays(f"g1-meshes-{key}.npz", _simplify_all)
    names = [key.removesuffix(".faces") for key in arrays if key.endswith(".faces")]
    return {name: Mesh(arrays[f"{name}.vertices"], arrays[f"{name}.faces"]) for name in names}
