"""Finds a model's units and its top, which OBJ and STL files do not state."""

import numpy as np
from scipy.spatial import ConvexHull

from mate_envs.base.arrays import Array
from mate_envs.scene.models.limits import ModelError
from mate_envs.scene.models.model import Model, Up

_SMALLEST_M = 0.01
_OTHER_AXIS = "Check which axis is up"
_AXES: dict[Up, int] = {"y": 1, "z": 2}
_ON_ORIGIN_SHARE = 0.03
_BASE_SHARE = 0.004
_FOOT_SHARE = 0.05
_CLEARLY_FLATTER = 2.0


def find_up(model: Model) -> Up | None:
    """Returns the axis of `model` that points up, or None if nothing speaks for y or for z."""
    if model.up:
        return model.up
    vertices = model.vertices
    low = vertices.min(axis=0)
    size = model.size
    # Most authors stand a model on the origin.
    on_origin = [up for up, i in _AXES.items() if abs(low[i]) <= _ON_ORIGIN_SHARE * size[i]]
    if len(on_origin) == 1:
        return on_origin[0]
    flatness = {up: _base_share(vertices, axis) for up, axis in _AXES.items()}
    worse, better = sorted(flatness, key=flatness.__getitem__)
    return better if flatness[better] > _CLEARLY_FLATTER * flatness[worse] else None


def _base_share(vertices: Array, axis: int) -> float:
    """The share of a model's outline that it would stand on, with that axis up."""
    heights = vertices[:, axis]
    outline = np.delete(vertices, axis, axis=1)
    base = outline[heights <= heights.min() + _BASE_SHARE * np.ptp(heights)]
    return _area(base) / max(_area(outline), np.finfo(float).tiny)


def _area(points: Array) -> float:
    is_flat = len(points) < 3 or np.linalg.matrix_rank(points - points[0]) < 2
    return 0.0 if is_flat else ConvexHull(points, qhull_options="QJ").volume


def in_metres(model: Model, height_m: float | None, unit_m: float, longest_m: float) -> Model:
    """Scale an upright model, and stand it on the origin.

    Args:
        model: The model, with z up.
        height_m: The height that it is to have, or None to keep its own.
        unit_m: The length of the file's unit.
        longest_m: The longest side that it may have.

    Returns:
        The model in metres.

    Raises:
        ModelError: Its size is not that of a thing in a room.
    """
    own_height = model.size[2]
    if height_m is not None and own_height == 0:
        raise ModelError(f"it is flat, so height_m cannot give its size. {_OTHER_AXIS}")
    factor = unit_m if height_m is None else height_m / own_height
    size_m = factor * model.size
    if not _SMALLEST_M <= size_m.max() <= longest_m:
        cause = _OTHER_AXIS if height_m else _unit_advice(size_m.max())
        sides = " x ".join(f"{side:.3g}" for side in size_m)
        raise ModelError(
            f"it measures {sides} m, but its longest side must be from {_SMALLEST_M} to "
            f"{longest_m:g} m. {cause}"
        )
    return _on_base(model.scaled(factor))


def _on_base(model: Model) -> Model:
    """The origin is in the middle of what it stands on, so a mug's handle does not shift it."""
    own_points = [collider.points for collider in model.colliders]
    points = np.concatenate(own_points) if own_points else model.vertices
    heights = points[:, 2]
    base = points[heights <= heights.min() + _FOOT_SHARE * np.ptp(heights), :2]
    centre = (base.min(axis=0) + base.max(axis=0)) / 2
    return model.transformed(np.eye(3), -np.append(centre, heights.min()))


def _unit_advice(length_m: float) -> str:
    if length_m < 1:
        return "Its unit is probably wrong: give height_m"
    return (
        f"Its file is probably in millimetres, which makes it {length_m / 1000:.3g} m long, or in "
        f'centimetres, {length_m / 100:.3g} m. Give height_m, or unit="mm" or "cm"'
    )


def stands_upright(points: Array, centre_of_mass: Array) -> bool:
    """Whether the `centre_of_mass` is above the base of the `points`, which lies at z = 0."""
    base = points[points[:, 2] <= points[:, 2].min() + 1e-4, :2]
    if not _area(base):
        return False
    sides = ConvexHull(base, qhull_options="QJ").equations
    return bool((sides @ (*centre_of_mass[:2], 1) < 0).all())
