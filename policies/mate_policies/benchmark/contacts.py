"""Measures how often, how long and how hard robots touch each other."""

from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.sim.simulation import Simulation

#: Contacts flicker, so a touch is a new collision only after this long without one.
_APART_TICKS = TICK_HZ // 2


class Contacts(NamedTuple):
    """The direct contacts between robots in one episode.

    Attributes:
        collisions: How many times robots began to touch.
        contact_s: For how long they touched.
        peak_force_n: The largest sum of the normal forces between robots in any tick.
    """

    collisions: int
    contact_s: float
    peak_force_n: float

    @classmethod
    def of(cls, forces_n: Sequence[float]) -> "Contacts":
        """Returns the contacts of an episode that has these `forces_n`, one for each tick."""
        touching = np.flatnonzero(forces_n)
        pauses = np.diff(touching, prepend=-np.inf)
        return cls(
            collisions=int((pauses > _APART_TICKS).sum()),
            contact_s=round(len(touching) * TICK_S, 2),
            peak_force_n=round(max(forces_n, default=0.0), 1),
        )


class ForceLog:
    """Notes the force between robots in each tick, until the simulation gets another probe.

    Args:
        simulation: The scene, after its reset.

    Attributes:
        forces_n: For each tick, the sum of the normal forces between different robots.
    """

    def __init__(self, simulation: Simulation) -> None:
        self.forces_n: list[float] = []
        self._model = simulation.model
        self._data = simulation.data
        index = simulation.index
        self._owners = index.contacts.owners[:, 0]
        self._is_robot = np.isin(self._owners, index.contacts.numbers(index.agents))
        simulation.set_probe(self._measure)

    def _measure(self) -> None:
        first, second = self._data.contact.geom.T
        are_robots = self._is_robot[first] & self._is_robot[second]
        wrench = np.zeros(6)
        total_n = 0.0
        for contact in np.flatnonzero(are_robots & (self._owners[first] != self._owners[second])):
            mujoco.mj_contactForce(self._model, self._data, contact, wrench)
            total_n += float(wrench[0])
        self.forces_n.append(total_n)
