"""Writes the visible parts of a model as assets, small enough for every episode to hold them."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mate_envs.base.arrays import Array
from mate_envs.scene.assets import asset_name, obj, png
from mate_envs.scene.models.formats.parts import Material, make_part, unique_rows
from mate_envs.scene.models.model import Model, Part
from mate_envs.scene.models.solid import Visual

#: A model with more triangles is simplified.
RENDERED_TRIANGLES = 30_000

_FINEST_CELLS = 400
_COARSER = 1.3
_SMALLEST_PART_M2 = 1e-7  # MuJoCo refuses a mesh without area
_LEAST_OPACITY = 0.3  # a camera must see the thing
_POSITION_DECIMALS = 5


def visuals(model: Model) -> tuple[tuple[Visual, ...], dict[str, bytes]]:
    """Returns the visible parts of a `model` in metres, and the assets that they name."""
    model = _simplified(model)
    has_inside_in_view = not is_closed(model.triangles)
    assets: dict[str, bytes] = {}

    def add(content: bytes, suffix: str) -> str:
        name = asset_name(content, suffix)
        assets[name] = content
        return name

    result = []
    for part in model.parts:
        if area_m2(part) < _SMALLEST_PART_M2:
            continue
        *rgb, alpha = np.round(part.colour, 4).tolist()
        if (has_inside_in_view and alpha == 1) or len(part.vertices) < 4:
            part = two_sided(part)
        uv = None if part.texture is None else part.uv
        mesh = add(obj(part.vertices, part.normals, uv, part.faces), ".obj")
        texture = None if part.texture is None else add(png(part.texture), ".png")
        result.append(Visual(mesh, texture, (*rgb, max(alpha, _LEAST_OPACITY))))
    return tuple(result), assets


def area_m2(part: Part) -> float:
    """Returns the area of the triangles of a `part`."""
    first, second, third = part.vertices.round(_POSITION_DECIMALS)[part.faces].swapaxes(0, 1)
    return float(np.linalg.norm(np.cross(second - first, third - first), axis=1).sum() / 2)


def is_closed(triangles: Array) -> bool:
    """Whether each edge has its reverse, and the faces look outwards."""
    _, starts = unique_rows(triangles.reshape(-1, 3).round(_POSITION_DECIMALS))
    ends = np.roll(starts.reshape(-1, 3), 1, axis=1).ravel()
    has_reverse = np.isin(starts * len(starts) + ends, ends * len(starts) + starts)
    return bool(has_reverse.all() and np.linalg.det(triangles).sum() > 0)


def two_sided(part: Part) -> Part:
    """Returns the `part` with a reversed copy of each face, as MuJoCo renders no back faces."""
    return replace(
        part,
        vertices=np.concatenate([part.vertices, part.vertices]),
        normals=np.concatenate([part.normals, -part.normals]),
        uv=np.concatenate([part.uv, part.uv]),
        faces=np.concatenate([part.faces, part.faces[:, ::-1] + len(part.vertices)]),
    )


def _simplified(model: Model) -> Model:
    """Vertex clustering, since it keeps texture coordinates, which fast-simplification drops."""
    if model.triangle_count <= RENDERED_TRIANGLES:
        return model
    cell_m = model.size.max() / _FINEST_CELLS
    while sum(len(_cells(part, cell_m)[1]) for part in model.parts) > RENDERED_TRIANGLES:
        cell_m *= _COARSER
    parts = [_clustered(part, cell_m) for part in model.parts]
    return replace(model, parts=tuple(filter(None, parts)))


def _cells(part: Part, cell_m: float) -> tuple[Array, Array]:
    """The cell of each vertex, and one face for each three different cells that have any."""
    _, cells = unique_rows(np.floor(part.vertices / cell_m))
    corners = cells[part.faces]
    spanning = np.flatnonzero((corners != np.roll(corners, 1, axis=1)).all(axis=1))
    keys = np.ravel_multi_index(corners[spanning].T, (len(cells),) * 3)
    _, firsts = np.unique(keys, return_index=True)
    return cells, part.faces[spanning[firsts]]


def _means(values: Array, groups: Array) -> Array:
    """For each row, the mean of its group."""
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    return sums[groups] / np.bincount(groups)[groups, None]


def _clustered(part: Part, cell_m: float) -> Part | None:
    cells, faces = _cells(part, cell_m)
    # Texture coordinates are averaged only among vertices that no seam parts.
    _, welded = unique_rows(np.hstack([part.vertices, part.uv]))
    starts = part.faces.ravel()
    ends = np.roll(part.faces, 1, axis=1).ravel()
    within = cells[starts] == cells[ends]
    links = (welded[starts[within]], welded[ends[within]])
    _, patches = connected_components(coo_array((np.ones(within.sum()), links), (len(cells),) * 2))
    uv = _means(part.uv, patches[welded])
    return make_part(
        _means(part.vertices, cells), faces, Material(part.colour, part.texture), uv=uv
    )
