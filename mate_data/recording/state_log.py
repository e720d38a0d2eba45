"""Notes the states of one scene tick by tick, and evaluates many of them at once.

NumPy takes about as long for fifty states as for one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.observations.observer import Observer
from mate_envs.robot.readings import Readings
from mate_envs.sim.simulation import Simulation
from mate_envs.sim.world import World, WorldState


class States(NamedTuple):
    """Successive states of one scene.

    Attributes:
        world: The states, as one batch.
        observations: By key, the robots' observations, of shape (states, robots, entries).
    """

    world: World
    observations: dict[str, Array]


def as_one_batch(states: Sequence[WorldState]) -> WorldState:
    """Returns the `states`, each of one environment, as the rows of one batch."""
    return WorldState(*(np.concatenate(values) for values in zip(*states, strict=True)))


class _Moment(NamedTuple):
    state: WorldState
    readings: Array
    clocks: Array


class StateLog:
    """The states of one scene that have not been evaluated yet.

    Args:
        simulation: The scene.
        observer: The observer of its batch.
    """

    def __init__(self, simulation: Simulation, observer: Observer) -> None:
        self._simulation = simulation
        self._observer = observer
        self._robots = simulation.batch.robots_of(simulation.env)
        self._moments: list[_Moment] = []

    def __len__(self) -> int:
        return len(self._moments)

    def add(self) -> None:
        """Note the present state."""
        simulation = self._simulation
        readings = simulation.batch.readings.rows[self._robots].copy()
        clocks = simulation.batch.progress.clocks[simulation.env].copy()
        self._moments.append(_Moment(simulation.world.arrays, readings, clocks))

    def take(self) -> States:
        """Returns the noted states, of which there is at least one, and forgets them."""
        simulation = self._simulation
        states, readings, clocks = zip(*self._moments, strict=True)
        world = World(simulation.index, as_one_batch(states), simulation.layout.fallen_height_m)
        all_readings = Readings(np.concatenate(readings))
        observations = self._observer.vectors_in(world, all_readings, np.array(clocks))
        self._moments = []
        return States(world, observations)
