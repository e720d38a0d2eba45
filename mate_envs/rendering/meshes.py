"""Light copies of the G1's visual meshes, made once and kept in the user's cache folder."""

import functools
import hashlib
import io
import zipfile
from pathlib import Path

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.cache import cache_folder, keep
from mate_envs.base.errors import SetupError
from mate_envs.robot.menagerie import MODEL_SHA256, model_path, stock_spec

Mesh = tuple[Array, Array]  # vertices, faces

#: The levels of detail, each with its share of the usual number of faces.
DETAILS = {"far": 0.3, "near": 1.0, "fine": 6.0}
_RECIPE = 2  # raise this when the way of simplifying changes
_STL_HEADER_BYTES = 84
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def _read_stl(path: Path) -> Array:
    try:
        return np.frombuffer(path.read_bytes(), _STL_FACE, offset=_STL_HEADER_BYTES)["corners"]
    except (OSError, ValueError) as error:
        raise SetupError(f"The G1's mesh {path} cannot be read: {error}") from error


def _make() -> dict[str, Array]:
    from mate_envs.rendering.simplify import light_mesh  # slow to import, and seldom needed

    arrays = {}
    for mesh in stock_spec().meshes:
        name = mesh.name or Path(mesh.file).stem
        triangles = _read_stl(model_path().parent / "assets" / mesh.file)
        for detail, light in zip(DETAILS, light_mesh(triangles, DETAILS.values()), strict=True):
            arrays[f"{name}.{detail}.vertices"], arrays[f"{name}.{detail}.faces"] = light
    return arrays


@functools.cache
def light_meshes() -> dict[str, Mesh]:
    """The meshes by Menagerie's name and the level of detail, as in ``pelvis.far``."""
    key = hashlib.sha256(f"{MODEL_SHA256} {_RECIPE}".encode()).hexdigest()[:16]
    path = cache_folder() / f"g1-meshes-{key}.npz"
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        arrays = _make()
        np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
        keep(path, packed.getvalue())
    names = [key.removesuffix(".faces") for key in arrays if key.endswith(".faces")]
    return {name: (arrays[f"{name}.vertices"], arrays[f"{name}.faces"]) for name in names}
