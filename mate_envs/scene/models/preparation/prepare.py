"""From a model's file to a `Solid`."""

import contextlib
import hashlib
import warnings
from pathlib import Path

import numpy as np
from scipy.spatial import QhullError

from mate_envs.base.cache import cache_folder, code_hash, keep
from mate_envs.scene.models.library import Library, split_reference
from mate_envs.scene.models.limits import ModelError
from mate_envs.scene.models.model import Model, Up
from mate_envs.scene.models.preparation.collision import colliders
from mate_envs.scene.models.preparation.inertia import volume_and_inertia_box
from mate_envs.scene.models.preparation.standing import find_up, in_metres, stands_upright
from mate_envs.scene.models.preparation.visuals import visuals
from mate_envs.scene.models.reader import read_model
from mate_envs.scene.models.solid import Shape, Solid, find_solid, new_solid

#: The longest side of a prop's textures. A prop rarely fills a camera's image.
PROP_TEXTURE_PX = 512
#: The density of a model without a mass: that of a half-full container.
DENSITY_KG_M3 = 500
#: The code that turns a file into a solid.
_CODE = (Path(__file__).parent.parent, Path(__file__).parents[2] / "assets.py")


def prepare(
    file: str, height_m: float | None, up: Up | None, unit_m: float, longest_m: float
) -> Solid:
    """Read a model and make it ready for a scene.

    Args:
        file: Its file, or `LIBRARY.sh3f#NAME`.
        height_m: The height that it is to have, or None to keep its own.
        up: The axis that points up, or None to find it.
        unit_m: The length of the file's unit.
        longest_m: The longest side that it may have.

    Returns:
        The solid.

    Raises:
        ModelError: The message names the file and the cause.
    """
    model = _read(file)
    if model.missing:
        warnings.warn(
            f"The model {file} lacks some colours, because these are not in its folder or below, "
            f"or cannot be read: {', '.join(model.missing)}",
            stacklevel=2,
        )
    try:
        up = up or _up(model, file)
        upright = in_metres(model.z_up(up), height_m, unit_m, longest_m)
        return _cached_solid(upright, repr((up, height_m, unit_m)))
    except ModelError as error:
        raise ModelError(f"The model {file} cannot be used: {error}.") from None
    except QhullError as error:
        raise ModelError(f"The model {file} cannot be used: it has no volume.") from error


def topples(solid: Solid) -> bool:
    """Whether the `solid` would not stay upright on a table."""
    points = np.concatenate([collider.points for collider in solid.shape.colliders])
    return not stands_upright(points, solid.shape.inertia_box.centre)


def _read(file: str) -> Model:
    path, name = split_reference(file)
    if name is None:
        return read_model(path, PROP_TEXTURE_PX)
    library = Library(path)
    return library.read(library.find(name), PROP_TEXTURE_PX)


def _up(model: Model, file: str) -> Up:
    up = find_up(model)
    if up:
        return up
    if file.lower().endswith(".stl"):
        return "z"  # as for a 3D printer
    raise ModelError(
        'an OBJ file does not say which axis is up, and its shape fits both. Give up="y" or "z", '
        "or move the model so that it stands on the origin"
    )


def _cached_solid(model: Model, settings: str) -> Solid:
    """The cache has the solid's hash under a hash of the files, the settings and the code."""
    key = hashlib.sha256(f"{model.sha256} {settings} {code_hash(*_CODE)}".encode())
    path = cache_folder() / "models" / key.hexdigest()
    with contextlib.suppress(OSError, ValueError):
        if solid := find_solid(path.read_text(encoding="ascii")):
            return solid
    solid = _solid(model)
    keep(path, solid.sha256.encode())
    return solid


def _solid(model: Model) -> Solid:
    pieces = colliders(model)
    volume_m3, inertia_box = volume_and_inertia_box(pieces)
    seen, assets = visuals(model)
    mass_kg = float(f"{model.mass_kg or DENSITY_KG_M3 * volume_m3:.4g}")
    return new_solid(Shape(seen, pieces, inertia_box, mass_kg, model.sha256), assets)
