"""Notices what a user's loop does to a simulation besides stepping it. Actions alone cannot reproduce that."""

import mujoco
import numpy as np

from mate_envs.base.errors import InputError
from mate_envs.envs.edits import applied_forces, model_edits
from mate_envs.sim.simulation import PHYSICS_FIELDS, Simulation

#: Fields that only a viewer reads. MATE renders from a copy of the scene, so they change no episode.
_VISUAL_PREFIXES = ("cam_", "light_", "mat_", "tex_", "stat.center", "stat.extent")
_VISUAL_SUFFIXES = ("_rgba", "_matid", "_group")


def _bytes_of(model: mujoco.MjModel) -> bytes:
    buffer = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, buffer)
    return buffer.tobytes()


class EditWatch:
    """Compares a simulation with its MJCF, which is all that an episode stores of the model."""

    def __init__(self) -> None:
        self._mjcf = ""
        self._accepted_model = b""
        self._state = b""

    def check(self, simulation: Simulation) -> None:
        """Raise an ``InputError`` if the model's physics was edited, or a force is applied to a body."""
        model = _bytes_of(simulation.model)
        if simulation.mjcf != self._mjcf or model != self._accepted_model:
            self._check_fields(simulation)
            self._mjcf = simulation.mjcf
            self._accepted_model = model
        if forces := applied_forces(simulation.data):
            raise InputError(
                f"This cannot be recorded: data.{next(iter(forces))} applies a force, but an episode stores only "
                "actions, so it could never be verified or augmented. Set it to zero, or step without Record."
            )

    def _check_fields(self, simulation: Simulation) -> None:
        fields = [
            name
            for name in model_edits(simulation.model, simulation.mjcf)
            if not name.startswith(_VISUAL_PREFIXES) and not name.endswith(_VISUAL_SUFFIXES)
        ]
        if fields:
            raise InputError(
                f"This cannot be recorded: model.{fields[0]} was edited, but an episode stores the scene as the task "
                "built it, so it could never be verified or augmented. Use the `randomize` option or a task of your "
                "own, or step without Record."
            )

    def remember_state(self, simulation: Simulation) -> None:
        """Call after each reset and tick."""
        self._state = _state_of(simulation)

    def state_was_written(self, simulation: Simulation) -> bool:
        """Whether something was moved by writing to ``data``, since ``remember_state``."""
        return _state_of(simulation) != self._state


def _state_of(simulation: Simulation) -> bytes:
    # mj_forward, which viewers call, rewrites the solver's warm start. That changes only the rounding.
    names = (name for name in PHYSICS_FIELDS if name != "qacc_warmstart")
    return b"".join(getattr(simulation.data, name).tobytes() for name in names)
