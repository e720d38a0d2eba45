"""Counts the times that each hand meets something, for the controllers' haptic pulses."""

import mujoco
import numpy as np

from mate_envs.robot import g1
from mate_envs.sim.simulation import Simulation

_APART_TICKS = 10  # contacts flicker, so a new one counts only after this long without any
_NO_HAND = -1


class Touches:
    def __init__(self, robots: int) -> None:
        #: As (robot, side). They wrap at 2^16.
        self.counts = np.zeros((robots, 2), np.uint16)
        self._apart = np.full(2 * robots + 1, _APART_TICKS)
        self._model: mujoco.MjModel | None = None

    def _index(self, simulation: Simulation) -> None:
        model = simulation.model
        self._model = model
        wrists = [
            model.body(f"{a}/{side}_wrist_yaw_link").id
            for a in simulation.index.agents
            for side in g1.SIDES
        ]
        hands = np.full(model.nbody, _NO_HAND)
        for body, parent in enumerate(model.body_parentid.tolist()):
            hands[body] = wrists.index(body) if body in wrists else hands[parent]
        self._hand_of_geom = hands[model.geom_bodyid]

    def update(self, simulation: Simulation) -> None:
        if simulation.model is not self._model:
            self._index(simulation)
        pairs = self._hand_of_geom[simulation.data.contact.geom]
        touching = np.zeros(len(self._apart), bool)
        touching[pairs[pairs[:, 0] != pairs[:, 1]]] = True  # a fist does not touch itself
        self.counts += (touching & (self._apart >= _APART_TICKS))[:_NO_HAND].reshape(-1, 2)
        self._apart = (self._apart + 1) * ~touching
