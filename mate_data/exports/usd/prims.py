"""Names and poses of prims."""

import itertools
from typing import NamedTuple

import numpy as np
from pxr import Gf, Sdf, Tf, Usd, UsdGeom

from mate_envs.base.arrays import Array

#: A pose that changes by less than this, in metres or in its quaternion, does not move.
_STILL = 1e-7


class Track(NamedTuple):
    """A pose in each frame.

    Attributes:
        positions: Metres, of shape (frames, 3).
        quaternions: As (w, x, y, z), of shape (frames, 4).
    """

    positions: Array
    quaternions: Array


def free_path(stage: Usd.Stage, parent: Sdf.Path, name: str) -> Sdf.Path:
    """Returns a path below `parent` that `stage` does not have yet, and that is like `name`."""
    valid = Tf.MakeValidIdentifier(f"_{name}" if name[:1].isdigit() else name)
    names = itertools.chain([valid], (f"{valid}_{number}" for number in itertools.count(1)))
    return next(path for path in map(parent.AppendChild, names) if not stage.GetPrimAtPath(path))


def _continuous(quaternions: Array) -> Array:
    """q and -q are one rotation, but a program that blends them would turn all the way round."""
    flips = np.vecdot(quaternions[1:], quaternions[:-1]) < 0
    signs = np.cumprod([1, *np.where(flips, -1, 1)])
    return quaternions * signs[:, None]


def _set_values(op: UsdGeom.XformOp, rows: Array, values: list[Gf.Vec3d] | list[Gf.Quatd]) -> None:
    if np.ptp(rows, axis=0).max() < _STILL:
        op.Set(values[0])
        return
    for frame, value in enumerate(values):
        op.Set(value, frame)


def set_track(prim: UsdGeom.Xformable, track: Track) -> None:
    """Give a `prim` the poses of a `track`, in its parent's frame. Frame n has the time code n."""
    positions = [Gf.Vec3d(*position) for position in track.positions.tolist()]
    _set_values(prim.AddTranslateOp(), track.positions, positions)
    quaternions = _continuous(track.quaternions)
    rotations = [Gf.Quatd(*quaternion) for quaternion in quaternions.tolist()]
    _set_values(prim.AddOrientOp(UsdGeom.XformOp.PrecisionDouble), quaternions, rotations)


def set_pose(prim: UsdGeom.Xformable, position: Array, quaternion: Array) -> None:
    """Give a `prim` a fixed `position` and `quaternion` (w, x, y, z) in its parent's frame."""
    set_track(prim, Track(position[None], quaternion[None]))
