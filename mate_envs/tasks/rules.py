"""Rules and colours that several tasks share."""

import numpy as np

from mate_envs.task import Rule

BLUE, GREEN = (0.15, 0.4, 0.9), (0.1, 0.7, 0.3)

_DROP_S = 0.1  # a free fall of 5 cm
_TOPPLED_RAD = np.radians(60)


def placed(name: str, prop: str, *, on: str, at: str, hold_s: float = 0.2) -> Rule:
    """The prop stands on a support, at a spot: upright, still and let go."""
    return Rule(name, lambda world: world.resting_on(prop, on) & world.at(prop, at), hold_s)


def mishandled(prop: str) -> list[Rule]:
    """The failures of something that must be carried and stay upright."""
    return [
        Rule(f"{prop}_dropped", lambda world: world.flying(prop) | world.touching(prop, "room"), _DROP_S),
        Rule(f"{prop}_knocked_over", lambda world: (world.tilt(prop) > _TOPPLED_RAD) & world.supported(prop), 0.2),
    ]
