"""How exactly an episode stores the positions and speeds of a scene."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.sim.simulation import Simulation

#: With more props that move, float32's last digits would make the file too large. They are noise,
#: which does not compress. Even a thing at rest has them, in numbers such as 1e-17.
_FEW_PROPS = 2
#: Both lie far below what verification puts down to rounding.
_POSITION_STEP = 2.0**-24
_SPEED_STEP = 2.0**-14


class Precision:
    """Turns a simulation's `qpos` and `qvel` into the numbers that an episode stores.

    Args:
        simulation: The scene.
    """

    def __init__(self, simulation: Simulation) -> None:
        index = simulation.index
        has_many_props = len(index.movable) + len(index.beads) > _FEW_PROPS
        self._rounds_qpos = np.full(simulation.model.nq, has_many_props)
        self._rounds_qvel = np.full(simulation.model.nv, has_many_props)
        if not simulation.scene.sensor_noise:  # these are also observations, and are stored once
            self._rounds_qpos[index.joint_qpos] = False
            self._rounds_qvel[index.joint_qvel] = False

    def positions(self, qpos: Array) -> Array:
        """Returns `qpos` as it is stored."""
        return _rounded(qpos, _POSITION_STEP, self._rounds_qpos)

    def speeds(self, qvel: Array) -> Array:
        """Returns `qvel` as it is stored."""
        return _rounded(qvel, _SPEED_STEP, self._rounds_qvel)


def _rounded(values: Array, step: float, where: Array) -> Array:
    nearest = np.round(values / step) * step + 0.0  # never -0.0
    return np.where(where, nearest, values).astype(np.float32)
