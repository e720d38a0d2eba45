"""Makes a model cheap to render: few triangles, and few materials."""

from dataclasses import replace

import fast_simplification
import numpy as np
from scipy.spatial import KDTree

from mate_envs.base.arrays import Array
from mate_envs.scene.models.formats.parts import Material, make_part, merged, unique_rows
from mate_envs.scene.models.model import Model, Part
from mate_envs.scene.models.preparation.visuals import area_m2, is_closed, two_sided

_MOST_TEXTURES = 3
_SMALLEST_PART_M2 = 1e-6  # MuJoCo refuses a mesh without area
_GLASS = (0.8, 0.86, 0.9, 0.35)
_SWATCH_PX = 4
_WELD_DECIMALS = 5
#: The factor by which the cells of vertex clustering grow, until few enough triangles are left.
_COARSER = 1.2
#: A simplified part has shrivelled if its `_outline` has changed by more than this share.
_SHRIVELLED = 0.06


def _area_vectors(triangles: Array) -> Array:
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def _signatures(triangles: Array, size_m: float) -> Array:
    """Near for triangles that are near each other and face the same way."""
    normals = _area_vectors(triangles)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-18
    return np.hstack([triangles.mean(axis=1), 0.1 * size_m * normals])


def _carried_uv(part: Part, triangles: Array) -> Array:
    """fast-simplification drops texture coordinates. Each new triangle extends an old one's."""
    old = part.vertices[part.faces]
    size_m = np.ptp(part.vertices, axis=0).max()
    _, nearest = KDTree(_signatures(old, size_m)).query(_signatures(triangles, size_m))
    sources = old[nearest]
    uv = part.uv[part.faces[nearest]]
    weights = (triangles - sources[:, :1]) @ np.linalg.pinv(sources[:, 1:] - sources[:, :1])
    return (uv[:, :1] + weights @ (uv[:, 1:] - uv[:, :1])).reshape(-1, 2)


def _areas(triangles: Array) -> Array:
    return np.linalg.norm(_area_vectors(triangles), axis=1) / 2


def _proper(faces: Array) -> Array:
    """The faces that have three different vertices."""
    return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _by_collapsing_edges(part: Part, count: int) -> Array:
    vertices, welded = unique_rows(part.vertices.round(_WELD_DECIMALS))
    faces = _proper(welded[part.faces])
    if len(faces) > count:
        vertices, faces = fast_simplification.simplify(vertices, faces, target_count=count, agg=5)
    # A mesh of many loose bits, such as leaves, cannot be collapsed. It loses the smallest.
    triangles = vertices[faces]
    return triangles[np.argsort(-_areas(triangles), kind="stable")[:count]]


def _by_clustering_vertices(part: Part, count: int) -> Array:
    cell_m = np.sqrt(area_m2(part) / count) / 4
    while True:
        _, cells = unique_rows(np.floor(part.vertices / cell_m))
        faces = _proper(cells[part.faces])
        keys = np.ravel_multi_index(np.sort(faces).T, (len(cells),) * 3)
        _, firsts = np.unique(keys, return_index=True)
        if len(firsts) <= count:
            sums = np.column_stack([np.bincount(cells, axis) for axis in part.vertices.T])
            return (sums / np.bincount(cells)[:, None])[faces[firsts]]
        cell_m *= _COARSER


def _outline(triangles: Array) -> Array:
    """How large the triangles are from each of three sides, and how far they reach."""
    if not len(triangles):
        return np.zeros(6)
    reach = np.ptp(triangles, axis=(0, 1))
    return np.append(np.sqrt(np.abs(_area_vectors(triangles)).sum(axis=0) / 4), reach)


def _simplified_part(part: Part, count: int) -> Part | None:
    if len(part.faces) <= count:
        return part
    wanted = _outline(part.vertices[part.faces])

    def error(triangles: Array) -> float:
        return float(np.linalg.norm(_outline(triangles) - wanted) / np.linalg.norm(wanted))

    # Collapsing edges looks best, but it can shrivel thin shells and legs.
    triangles = _by_collapsing_edges(part, count)
    if error(triangles) > _SHRIVELLED:
        triangles = min(triangles, _by_clustering_vertices(part, count), key=error)
    if not len(triangles):
        return None
    # A collapsed edge may end outside the model, where a robot could then walk through it.
    triangles = triangles.clip(part.vertices.min(axis=0), part.vertices.max(axis=0))
    uv = None if part.texture is None else _carried_uv(part, triangles)
    corners = np.arange(3 * len(triangles)).reshape(-1, 3)
    return make_part(triangles.reshape(-1, 3), corners, Material(part.colour, part.texture), uv=uv)


def _shares(parts: list[Part], total: int) -> list[int]:
    """How many triangles each part keeps. What a simple part does not need goes to the others."""
    counts = np.array([len(part.faces) for part in parts])
    weights = np.sqrt([area_m2(part) for part in parts]) * counts**0.25
    shares = [0] * len(parts)
    order = np.argsort(counts / weights, kind="stable")
    for rank, index in enumerate(order):
        shares[index] = min(
            counts[index], int(total * weights[index] / weights[order[rank:]].sum())
        )
        total -= shares[index]
    return shares


def _untextured(part: Part) -> Part:
    if part.texture is None:
        return part
    red, green, blue = part.texture[..., :3].mean(axis=(0, 1)) / 255 * part.colour[:3]
    return replace(part, colour=(red, green, blue, part.colour[3]), texture=None)


def _with_few_materials(parts: list[Part]) -> tuple[Part, ...]:
    """Each material is a geom. So plain colours share a texture of swatches, and glass is one."""
    by_area = sorted(parts, key=area_m2, reverse=True)
    textured = [part for part in by_area if part.texture is not None][:_MOST_TEXTURES]
    plain = [_untextured(part) for part in by_area if part not in textured]
    glass = [replace(part, colour=_GLASS) for part in plain if part.colour[3] < 0.9]
    opaque = [part for part in plain if part.colour[3] >= 0.9]
    colours = np.rint([255 * np.array(part.colour[:3]) for part in opaque]).astype(np.uint8)
    swatches = colours.reshape(1, -1, 3).repeat(_SWATCH_PX, axis=0).repeat(_SWATCH_PX, axis=1)
    painted = [
        replace(
            part,
            colour=(1, 1, 1, 1),
            texture=swatches,
            uv=np.full_like(part.uv, ((index + 0.5) / len(opaque), 0.5)),
        )
        for index, part in enumerate(opaque)
    ]
    return merged([*textured, *glass, *painted])


def _seen_from_both_sides(part: Part) -> Part:
    return part if is_closed(part.vertices[part.faces]) else two_sided(part)


def simplified(model: Model, triangles: int) -> tuple[Part, ...]:
    """Simplify a model.

    Args:
        model: The model, in metres.
        triangles: How many it may keep. Those of open surfaces are then doubled, since MuJoCo does
            not render the back of a face.

    Returns:
        At most five parts.
    """
    parts = [part for part in model.parts if area_m2(part) > _SMALLEST_PART_M2]
    shares = zip(parts, _shares(parts, triangles), strict=True)
    simple = filter(None, (_simplified_part(part, share) for part, share in shares if share))
    visible = [_seen_from_both_sides(part) for part in simple if area_m2(part) > _SMALLEST_PART_M2]
    return _with_few_materials(visible)
