"""Counts how often each hand touches something, for the controllers' haptic pulses."""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.robot import g1
from mate_envs.sim.simulation import Simulation

_MIN_FREE_TICKS = 10  # contacts flicker, so a new one counts only after this long without any
_NO_HAND = -1


def _hand_of_each_geom(simulation: Simulation) -> Array:
    """Hands are numbered by robot, then by side. A geom of no hand gets `_NO_HAND`."""
    model = simulation.model
    wrists = []
    for agent in simulation.index.agents:
        wrists += [model.body(f"{agent}/{side}_wrist_yaw_link").id for side in g1.SIDES]
    hand_of_body = np.full(model.nbody, _NO_HAND)
    # MuJoCo numbers a parent before its children.
    for body, parent in enumerate(model.body_parentid.tolist()):
        hand_of_body[body] = wrists.index(body) if body in wrists else hand_of_body[parent]
    return hand_of_body[model.geom_bodyid]


@compiled
def _count_touches(
    contact_geoms: Array, hand_of_geom: Array, free_ticks: Array, counts: Array
) -> None:
    """Update `free_ticks` and `counts`, by hand, from one tick's contacts (contacts, 2)."""
    touching = np.zeros(len(counts), np.bool_)
    for contact in range(len(contact_geoms)):
        first = hand_of_geom[contact_geoms[contact, 0]]
        second = hand_of_geom[contact_geoms[contact, 1]]
        if first == second:
            continue  # a fist does not touch itself
        for hand in (first, second):
            if hand != _NO_HAND:
                touching[hand] = True
    for hand in range(len(counts)):
        if not touching[hand]:
            free_ticks[hand] += 1
            continue
        if free_ticks[hand] >= _MIN_FREE_TICKS:
            counts[hand] += 1
        free_ticks[hand] = 0


class Touches:
    """Counts the touches of every hand.

    Args:
        robots: The number of robots.

    Attributes:
        counts: Of shape (robots, 2), for the left and the right hand. They wrap around at 2^16.
    """

    def __init__(self, robots: int) -> None:
        self.counts = np.zeros((robots, 2), np.uint16)
        self._free_ticks = np.full(self.counts.size, _MIN_FREE_TICKS)
        self._model: mujoco.MjModel | None = None

    @property
    def touching(self) -> Array:
        """Whether each hand is in contact, or was a moment ago, in the shape of `counts`."""
        return (self._free_ticks < _MIN_FREE_TICKS).reshape(self.counts.shape)

    def update(self, simulation: Simulation) -> None:
        """Count the new contacts in `simulation`. Call it once after each tick."""
        if simulation.model is not self._model:
            self._model = simulation.model
            self._hand_of_geom = _hand_of_each_geom(simulation)
        # MuJoCo's array is contiguous for some numbers of contacts only, and Numba would compile
        # the function again for each memory layout.
        contact_geoms = np.ascontiguousarray(simulation.data.contact.geom)
        _count_touches(contact_geoms, self._hand_of_geom, self._free_ticks, self.counts.ravel())
