"""The convex pieces that a model collides with, since MuJoCo's geoms are convex."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from mate_envs.base.arrays import Array
from mate_envs.scene.models.limits import ModelError
from mate_envs.scene.models.model import Collider, Model
from mate_envs.scene.models.preparation.voxels import closed_surface

MAX_PIECES = 24

#: The hull will do if it is nowhere further from the model than this share of the model's length.
_HULL_ERROR_SHARE = 0.04
_SURFACE_POINTS = 150_000
_HULL_POINTS = 3000
_THINNEST_M = 0.002
#: What is this close to the floor is put on it, so that the model stands on a flat base.
_BASE_M = 0.001
_TIME_LIMIT_S = 600
_PROGRAM = Path(__file__).with_name("coacd_program.py")


def _directions() -> Array:
    """Rings of directions. The steepest ones find the rim of a flat base or top."""
    headings, slopes = np.meshgrid(np.radians(range(0, 360, 15)), np.radians([88, 55, 25, 5]))
    upward = np.stack([np.cos(headings), np.sin(headings), np.tan(slopes)], axis=-1).reshape(-1, 3)
    return np.concatenate([upward, upward * (1, 1, -1)])


_DIRECTIONS = _directions()


def colliders(model: Model) -> tuple[Collider, ...]:
    """Find a model's collision shape.

    Args:
        model: A model in metres that stands on the origin.

    Returns:
        Its own colliders if it has any, or its hull if that is close enough, or else a convex
        decomposition. That takes some seconds.
    """
    if model.colliders:
        return tuple(Collider(_corners(each.points), each.primitive) for each in model.colliders)
    vertices = model.vertices
    surface = _surface_points(model.triangles, _SURFACE_POINTS)
    hull = _corners(vertices)
    on_hull = _surface_points(hull[ConvexHull(hull).simplices], _HULL_POINTS)
    gaps_m, _ = KDTree(surface, balanced_tree=False, compact_nodes=False).query(on_hull)
    if gaps_m.max() <= max(_HULL_ERROR_SHARE * model.size.max(), 2 * _THINNEST_M):
        return (Collider(_piece(vertices)),)

    points = np.concatenate([vertices, surface])
    pieces = _decomposition(*closed_surface(points))
    # CoACD's pieces are a few millimetres too large. So each only selects points of the model.
    selections = [points[_indices_inside(points, piece)] for piece in pieces]
    return tuple(Collider(_piece(selected)) for selected in selections if len(selected) > 3)


def _surface_points(triangles: Array, count: int) -> Array:
    rng = np.random.default_rng(0)
    sides = triangles[:, 1:] - triangles[:, :1]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    chosen = rng.choice(len(triangles), count, p=areas / areas.sum())
    return np.vecmat(rng.dirichlet((1, 1, 1), count), triangles[chosen])


def _indices_inside(points: Array, piece: Array) -> Array:
    """The indices of the `points` that lie in a convex `piece`."""
    margin_m = 0.005 * np.ptp(points, axis=0).max()  # so that neighbours leave no gap
    inside = np.arange(len(points))
    for *normal, offset in ConvexHull(_outermost(piece), qhull_options="QJ").equations:
        inside = inside[points[inside] @ normal + offset <= margin_m]
    return inside


def _corners(points: Array) -> Array:
    """The corners of the hull of some points. Points in one plane are given a thickness."""
    centred = points - points.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    for axis in axes.T:
        if np.ptp(points @ axis) < _THINNEST_M / 4:
            step = axis * _THINNEST_M / 2
            points = np.concatenate([points - step, points + step])
    return points[np.sort(ConvexHull(points).vertices)]


def _outermost(corners: Array) -> Array:
    """Few enough corners for quick collisions."""
    if len(corners) <= len(_DIRECTIONS) // 3:
        return corners
    in_cube = corners / np.ptp(corners, axis=0)
    return corners[np.unique(np.argmax(in_cube @ _DIRECTIONS.T, axis=0))]


def _piece(points: Array) -> Array:
    """The corners of one collider around some points, flat where it stands on the floor."""
    on_base = points[:, 2] < _BASE_M
    corners = _corners(np.where(on_base[:, None], points * (1, 1, 0), points))
    corners[:, 2] = np.maximum(corners[:, 2], 0)
    return _outermost(corners)


def _decomposition(vertices: Array, faces: Array) -> list[Array]:
    with tempfile.TemporaryDirectory() as folder:
        mesh_file = Path(folder, "mesh.npz")
        pieces_file = Path(folder, "pieces.npz")
        np.savez(mesh_file, vertices=vertices, faces=faces)
        try:
            subprocess.run(
                [sys.executable, "-P", _PROGRAM, mesh_file, pieces_file, str(MAX_PIECES)],
                env=os.environ | {"OMP_NUM_THREADS": "1"},
                capture_output=True,
                timeout=_TIME_LIMIT_S,
                check=True,
            )
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            reason = (error.stderr or b"").decode(errors="replace").strip().rpartition("\n")[2]
            raise ModelError(
                f"CoACD could not split it into convex pieces ({reason or type(error).__name__}). "
                "Give it collision geoms in an MJCF file"
            ) from error
        with np.load(pieces_file) as arrays:
            return list(arrays.values())
