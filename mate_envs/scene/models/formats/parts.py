"""Turns the triangles of any file into clean `Part`s."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mate_envs.base.arrays import Array
from mate_envs.scene.models.limits import ModelError
from mate_envs.scene.models.model import GREY, Part, Rgba

#: Faces that meet at a larger angle have a sharp edge between them.
_CREASE_RAD = np.radians(40)
_PALETTE_PX = 256
_PALETTE_LEVELS = 32


@dataclass(frozen=True, eq=False)
class Material:
    """A colour as RGBA from 0 to 1, and the pixels that it multiplies."""

    colour: Rgba = GREY
    texture: Array | None = None


def rgba(values: Sequence[float] | Array) -> Rgba:
    """Returns a file's four `values` as a valid colour."""
    red, green, blue, alpha = np.clip(np.nan_to_num(values, nan=1), 0, 1).tolist()
    return red, green, blue, alpha


def make_part(
    vertices: Array,
    faces: Array,
    material: Material,
    normals: Array | None = None,
    uv: Array | None = None,
    colours: Array | None = None,
) -> Part | None:
    """Check a file's triangles, and fill in what the file leaves out.

    Args:
        vertices: Positions, of shape (V, 3).
        faces: Indices, of shape (F, 3).
        material: Their material.
        normals: One for each vertex. Missing or broken ones are computed.
        uv: Texture coordinates, with v down. Without them, a texture gives its mean colour.
        colours: RGB from 0 to 1 for each vertex. They become a texture, if there is none.

    Returns:
        The part, or None if no triangle has an area.
    """
    vertices = np.asarray(vertices, float)
    faces = np.asarray(faces, np.int64)
    if faces.size and not 0 <= faces.min() <= faces.max() < len(vertices):
        raise ModelError("a face names a vertex that is not there, so the file is damaged")
    if not np.isfinite(vertices[faces]).all():
        raise ModelError("some of its vertices are NaN or infinite")
    faces = faces[_area_vectors(vertices[faces]).any(axis=1)]
    if not len(faces):
        return None

    # From here on, each array has one row for each corner of each face.
    corners = faces.ravel()
    positions = vertices[corners]
    if normals is not None and _are_directions(normals[corners]):
        corner_normals = _unit(normals[corners].astype(float))
    else:
        corner_normals = _smooth_normals(positions)
    corner_uv = np.zeros((len(corners), 2))
    if material.texture is not None and uv is not None and uv.shape[1:] == (2,):
        corner_uv = np.nan_to_num(uv[corners], posinf=0, neginf=0)
    elif material.texture is not None:
        mean = np.append(material.texture[..., :3].mean(axis=(0, 1)) / 255, 1)
        material = Material(rgba(mean * material.colour))
    elif colours is not None:
        palette, face_uv = _palette(colours[faces].mean(axis=1))
        corner_uv = np.repeat(face_uv, 3, axis=0)
        material = Material((1, 1, 1, material.colour[3]), palette)

    rows, indices = unique_rows(np.hstack([positions, corner_normals, corner_uv]))
    faces = indices.reshape(-1, 3)
    return Part(rows[:, :3], rows[:, 3:6], rows[:, 6:], faces, material.colour, material.texture)


def merged(parts: Sequence[Part | None]) -> tuple[Part, ...]:
    """Returns the `parts`, with those that look the same joined into one."""
    groups: dict[tuple[Rgba, int], list[Part]] = {}
    for part in filter(None, parts):
        groups.setdefault((part.colour, id(part.texture)), []).append(part)
    return tuple(map(_joined, groups.values()))


def _joined(parts: Sequence[Part]) -> Part:
    starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    faces = [part.faces + start for part, start in zip(parts, starts, strict=True)]
    return replace(
        parts[0],
        vertices=np.concatenate([part.vertices for part in parts]),
        normals=np.concatenate([part.normals for part in parts]),
        uv=np.concatenate([part.uv for part in parts]),
        faces=np.concatenate(faces),
    )


def unique_rows(rows: Array) -> tuple[Array, Array]:
    """Returns the different `rows`, and each row's index among them. `np.unique` is far slower."""
    order = np.lexsort(rows.T)
    ordered = rows[order]
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    indices = np.empty(len(rows), np.int64)
    indices[order] = np.cumsum(is_new) - 1
    return ordered[is_new], indices


def _area_vectors(triangles: Array) -> Array:
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _are_directions(vectors: Array) -> bool:
    is_finite = vectors.shape[1:] == (3,) and np.isfinite(vectors).all()
    return bool(is_finite and (np.abs(vectors).max(axis=1) > 1e-6).all())


def _smooth_normals(positions: Array) -> Array:
    """A normal for each corner: the mean over the faces around it that no crease parts from it."""
    count = len(positions)
    area_vectors = np.repeat(_area_vectors(positions.reshape(-1, 3, 3)), 3, axis=0)
    face_normals = _unit(area_vectors)

    # Each corner starts an edge. Its twin runs the other way, in the neighbouring face.
    _, starts = unique_rows(positions)
    next_corner = np.roll(np.arange(count).reshape(-1, 3), -1, axis=1).ravel()
    ends = starts[next_corner]
    edges = starts * count + ends
    reversed_edges = ends * count + starts
    order = np.argsort(edges)
    twins = order[np.searchsorted(edges[order], reversed_edges) % count]
    cosines = np.sum(face_normals * face_normals[twins], axis=1)
    smooth = np.flatnonzero((edges[twins] == reversed_edges) & (cosines > np.cos(_CREASE_RAD)))

    links = (smooth, next_corner[twins[smooth]])
    _, fans = connected_components(coo_array((np.ones(len(smooth)), links), (count, count)))
    sums = np.zeros((fans.max() + 1, 3))
    np.add.at(sums, fans, area_vectors)
    cancel_out = np.linalg.norm(sums[fans], axis=1, keepdims=True) == 0
    return _unit(np.where(cancel_out, face_normals, sums[fans]))


def _palette(face_colours: Array) -> tuple[Array, Array]:
    """A texture with one pixel for each colour, and the coordinates of each face's pixel."""
    top = _PALETTE_LEVELS - 1
    levels = np.round(np.clip(np.nan_to_num(face_colours[:, :3]), 0, 1) * top)
    colours, indices = unique_rows(levels)
    pixels = np.zeros((_PALETTE_PX**2, 3), np.uint8)
    pixels[:] = np.round(levels.mean(axis=0) * 255 / top)
    pixels[: len(colours)] = np.round(colours * 255 / top)
    rows, columns = np.divmod(indices, _PALETTE_PX)
    uv = (np.column_stack([columns, rows]) + 0.5) / _PALETTE_PX
    return pixels.reshape(_PALETTE_PX, _PALETTE_PX, 3), uv
