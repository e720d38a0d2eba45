"""The forces that a user applies through MuJoCo's data. They push until the user clears them."""

from collections.abc import Mapping

import mujoco

from mate_envs.base.arrays import Array

_APPLIED_FORCES = ("qfrc_applied", "xfrc_applied")


def applied_forces(data: mujoco.MjData) -> dict[str, Array]:
    """Returns copies of those arrays of applied forces in `data` that are not all zero."""
    forces = {name: getattr(data, name) for name in _APPLIED_FORCES}
    return {name: values.copy() for name, values in forces.items() if values.any()}


def apply_forces(data: mujoco.MjData, forces: Mapping[str, Array]) -> None:
    """Give `data` the `forces` that `applied_forces` found, and no others."""
    for name in _APPLIED_FORCES:
        getattr(data, name)[:] = forces.get(name, 0)
