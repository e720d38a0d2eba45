"""Notices what a user's loop does to a simulation besides stepping it.

An episode stores actions, which cannot reproduce such edits.
"""

import mujoco
import numpy as np

from mate_envs.base.errors import InputError
from mate_envs.envs.edits import model_edits
from mate_envs.scene.source import SceneSource
from mate_envs.sim.forces import applied_forces
from mate_envs.sim.physics import PHYSICS_FIELDS
from mate_envs.sim.simulation import Simulation

# Fields that only a viewer reads. MATE renders from a copy of the scene, so they change no episode.
_VISUAL_PREFIXES = ("cam_", "light_", "mat_", "tex_", "stat.center", "stat.extent")
_VISUAL_SUFFIXES = ("_rgba", "_matid", "_group")
# mj_forward, which viewers call, rewrites the solver's warm start. That changes only the rounding.
_STATE_FIELDS = [name for name in PHYSICS_FIELDS if name != "qacc_warmstart"]


class EditWatch:
    """Compares a simulation with its MJCF, which is all that an episode stores of the model.

    Args:
        simulation: The simulation.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._source: SceneSource | None = None
        self._accepted_model = b""
        self._state = b""

    def check(self) -> None:
        """Raise an `InputError` if the model's physics was edited, or a force is applied."""
        model = _bytes_of(self._simulation.model)
        if self._simulation.source != self._source or model != self._accepted_model:
            self._check_fields()
            self._source = self._simulation.source
            self._accepted_model = model
        forces = list(applied_forces(self._simulation.data))
        if forces:
            raise InputError(
                f"This cannot be recorded: data.{forces[0]} applies a force, but an episode stores "
                "only actions, so it could never be verified or augmented. Set it to zero, or step "
                "without Record."
            )

    def _check_fields(self) -> None:
        edited = model_edits(self._simulation.model, self._simulation.source)
        physical = [name for name in edited if not _is_visual(name)]
        if physical:
            raise InputError(
                f"This cannot be recorded: model.{physical[0]} was edited, but an episode stores "
                "the scene as the task built it, so it could never be verified or augmented. Use "
                "the `randomize` option or a task of your own, or step without Record."
            )

    def remember_state(self) -> None:
        """Call this after each reset and tick."""
        self._state = self._present_state()

    def state_was_written(self) -> bool:
        """Whether something was moved by writing to `data`, since `remember_state`."""
        return self._present_state() != self._state

    def _present_state(self) -> bytes:
        data = self._simulation.data
        return b"".join(getattr(data, name).tobytes() for name in _STATE_FIELDS)


def _is_visual(field: str) -> bool:
    return field.startswith(_VISUAL_PREFIXES) or field.endswith(_VISUAL_SUFFIXES)


def _bytes_of(model: mujoco.MjModel) -> bytes:
    buffer = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, buffer)
    return buffer.tobytes()
