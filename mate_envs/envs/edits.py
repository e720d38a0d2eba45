"""What a user has written to an environment's ``model`` and ``data``, which a copy must have too."""

from collections.abc import Iterator, Mapping
from operator import attrgetter

import mujoco
import numpy as np

from mate_envs.base.arrays import Array

#: They push on the scene until the user clears them.
_APPLIED_FORCES = ("qfrc_applied", "xfrc_applied")


def _numeric_fields(struct: object) -> Iterator[str]:
    for name in dir(struct):
        if not name.startswith("_") and isinstance(getattr(struct, name), np.ndarray | int | float):
            yield name


def model_edits(model: mujoco.MjModel, mjcf: str) -> dict[str, Array | float]:
    """The fields in which ``model`` differs from the scene that it was compiled from, such as ``opt.gravity``."""
    compiled = mujoco.MjModel.from_xml_string(mjcf)
    paths = list(_numeric_fields(model))
    paths += [
        f"{part}.{name}"
        for part in ("opt", "stat")
        for name in _numeric_fields(getattr(model, part))
    ]
    values = {path: attrgetter(path)(model) for path in paths}
    return {
        path: value
        for path, value in values.items()
        if not np.array_equal(value, attrgetter(path)(compiled))
    }


def edit_model(model: mujoco.MjModel, edits: Mapping[str, Array | float]) -> None:
    """Write what ``model_edits`` found into another model of the same scene."""
    for path, value in edits.items():
        part, _, name = path.rpartition(".")
        setattr(getattr(model, part) if part else model, name, value)


def applied_forces(data: mujoco.MjData) -> dict[str, Array]:
    """Copies of the arrays of applied forces that are not all zero."""
    return {
        name: getattr(data, name).copy() for name in _APPLIED_FORCES if getattr(data, name).any()
    }


def apply_forces(data: mujoco.MjData, forces: Mapping[str, Array]) -> None:
    """Apply what ``applied_forces`` found, and no other force."""
    for name in _APPLIED_FORCES:
        getattr(data, name)[:] = forces.get(name, 0)
