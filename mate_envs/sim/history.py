"""Remembers the past states of a scene, so that an expert's script can be run over them again."""

from typing import Protocol

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.sim.forces import applied_forces, apply_forces
from mate_envs.sim.physics import MUJOCO
from mate_envs.sim.simulation import Simulation, new_batch
from mate_envs.sim.world import WorldState


class History(Protocol):
    """The states of one scene in one episode."""

    def bookmark(self) -> int:
        """Returns a number under which `state_at` finds the present state."""

    def state_at(self, bookmark: int) -> WorldState:
        """Returns the state that the scene had at a `bookmark`."""

    def on_tick(self, actions: Array) -> None:
        """The scene has run a tick with these float32 `actions`."""


def new_history(simulation: Simulation, physics: str) -> History:
    """Begin a history for the scene `simulation`, which has just been reset or restored.

    A state takes some kilobytes, which is too much to keep for every tick of a thousand scenes.
    So a larger batch keeps only actions. A batch of one keeps the states, because its user may
    write to `model` and `data`, which actions do not reproduce. Nor do they reproduce the states of
    other `physics` than MuJoCo's.
    """
    if simulation.batch.count == 1 or physics != MUJOCO:
        return _StoredStates(simulation)
    return _ReplayedStates(simulation)


class _StoredStates(History):
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._states: list[WorldState] = []

    @override
    def bookmark(self) -> int:
        self._states.append(self._simulation.world.arrays)
        return len(self._states) - 1

    @override
    def state_at(self, bookmark: int) -> WorldState:
        return self._states[bookmark]

    @override
    def on_tick(self, actions: Array) -> None:
        pass


class _ReplayedStates(History):
    """Logs the actions from the first bookmark on, and simulates them again if a state is asked."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._states: list[WorldState] = []
        #: The actions of the ticks after the last of `_states`.
        self._actions = bytearray()
        self._logged_ticks = 0

    @override
    def bookmark(self) -> int:
        if not self._states:
            self._states.append(self._simulation.world.arrays)
            self._scene = self._simulation.scene
            self._snapshot = self._simulation.snapshot()
            self._forces = applied_forces(self._simulation.data)
        return self._logged_ticks

    @override
    def state_at(self, bookmark: int) -> WorldState:
        if bookmark >= len(self._states):
            self._catch_up()
        return self._states[bookmark]

    @override
    def on_tick(self, actions: Array) -> None:
        if self._states:
            self._actions += actions.tobytes()
            self._logged_ticks += 1

    def _catch_up(self) -> None:
        replica = new_batch(self._simulation.batch.config, self._scene)[0]
        replica.restore(self._snapshot)
        apply_forces(replica.data, self._forces)
        shape = (-1, len(replica.index.agents), replica.layout.size)
        states = []
        for actions in np.frombuffer(bytes(self._actions), np.float32).reshape(shape):
            replica.step(actions)
            states.append(replica.world.arrays)
        self._states += states
        self._snapshot = replica.snapshot()
        self._actions.clear()
