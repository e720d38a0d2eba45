"""Turns the user's models into pieces that a room or a table can take."""

import functools
import warnings

import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import NEARLY_OPAQUE, Material, Texture
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.rendering.looks.own.cache import Arrays, prepared
from mate_envs.rendering.looks.own.furniture import TEXTURE_PX, FurnitureModel, Use
from mate_envs.scene.models.library import Library
from mate_envs.scene.models.limits import ModelError
from mate_envs.scene.models.model import Model
from mate_envs.scene.models.reader import read_model

#: How many triangles a model keeps, before those of open surfaces are doubled.
TRIANGLES = {Use.FLOOR: 1500, Use.WALL: 600, Use.TABLE: 500}

_FACING_X = ((0, -1, 0), (1, 0, 0), (0, 0, 1))  # a model's front faces -y


def _read(model: FurnitureModel) -> Model:
    """The model in metres."""
    file = model.file
    if model.entry is None:
        if not file.path.is_file():
            file.check()
        own = read_model(file.path, TEXTURE_PX)
        file.check(own.sha256)
        return own.z_up(model.up).scaled(model.unit_m).on_origin()
    file.check()
    return Library(file.path).read(model.entry, TEXTURE_PX)


def _prepare(model: FurnitureModel) -> Arrays:
    from mate_envs.rendering.looks.own.simplification import simplified  # slow to import

    parts = simplified(_read(model), TRIANGLES[model.use])
    arrays = {"colours": np.array([part.colour for part in parts])}
    for index, part in enumerate(parts):
        turned = part.transformed(np.array(_FACING_X, float))
        rows = np.hstack([turned.vertices, turned.normals, turned.uv])
        arrays[f"vertices_{index}"] = rows.astype(np.float32)
        arrays[f"faces_{index}"] = turned.faces.astype(np.int32)
        if part.texture is not None:
            arrays[f"texture_{index}"] = part.texture
    return arrays


@functools.lru_cache(maxsize=64)
def piece_of(model: FurnitureModel) -> Piece | None:
    """Returns the `model` as a piece, or None if its library holds nothing that can be read."""
    try:
        arrays = prepared(repr(model), functools.partial(_prepare, model))
    except ModelError as error:  # it may be a passing fault, so the cache on disk must not keep it
        if model.entry is None:
            raise
        warnings.warn(
            f"The look leaves out {model.name} of {model.file.name}. {error}", stacklevel=1
        )
        return None
    bottom_m = model.entry.elevation_m if model.entry and model.use is Use.WALL else 0.0
    thing = Builder()
    for index, (*rgb, opacity) in enumerate(arrays["colours"].tolist()):
        pixels = arrays.get(f"texture_{index}")
        if pixels is not None and pixels.shape[2] == 4:
            opacity = min(opacity, NEARLY_OPAQUE)
        material = Material((*rgb, opacity), None if pixels is None else Texture(pixels))
        vertices, normals, uv = np.hsplit(arrays[f"vertices_{index}"].astype(float), (3, 6))
        mesh = Triangles(vertices, normals, uv, uv, arrays[f"faces_{index}"])
        thing.add(mesh, material, (0, 0, bottom_m))
    return Piece.of(thing) if thing.parts else None
