"""Rules and colours that several tasks share."""

import numpy as np

from mate_envs.arrays import Array
from mate_envs.task import Rule
from mate_envs.world import World

BLUE, GREEN = (0.15, 0.4, 0.9), (0.1, 0.7, 0.3)

_DROP_S, _DROP_M_S = 0.1, 0.9  # each is a free fall of 4 to 5 cm
_TOPPLED_RAD = np.radians(60)


def placed(name: str, prop: str, *, on: str, at: str, hold_s: float = 0.2) -> Rule:
    """The prop stands on a support, at a spot: upright, still and let go."""
    return Rule(name, lambda world: world.resting_on(prop, on) & world.at(prop, at), hold_s)


def _slipping(world: World, prop: str) -> Array:
    """It falls, though it may still brush the fingers."""
    return (world.velocity(prop)[:, 2] < -_DROP_M_S) & ~world.held(prop) & ~world.supported(prop)


def mishandled(prop: str) -> list[Rule]:
    """The failures of something that must be carried and stay upright."""
    return [
        Rule(f"{prop}_dropped", lambda world: world.flying(prop) | world.touching(prop, "room"), _DROP_S),
        Rule(f"{prop}_dropped", lambda world: _slipping(world, prop)),
        Rule(f"{prop}_knocked_over", lambda world: (world.tilt(prop) > _TOPPLED_RAD) & world.supported(prop), 0.2),
    ]
