"""One grip value per hand: the path that the seven finger joints take from open to closed."""

import numpy as np

from mate_envs.arrays import Array

# Right-hand targets (thumb 0 1 2, middle 0 1, index 0 1) at evenly spaced grip values. The thumb starts
# as far back as it goes. The fingertips curl first and sweep the object in; the thumb closes on it last.
_RIGHT_PATH = np.array(
    [
        (0, 0.72, 0.0, 0.0, 0.0, 0.0, 0.0),
        (0, 0.45, -0.15, 0.4, 0.55, 0.4, 0.55),
        (0, 0.1, -0.4, 0.85, 0.8, 0.85, 0.8),
        (0, -0.8, -1.2, 1.0, 1.4, 1.0, 1.4),
    ]
)
_MIRROR = np.array([[1, -1, -1, -1, -1, -1, -1], [1, 1, 1, 1, 1, 1, 1]])
_KNOTS = np.linspace(0, 1, len(_RIGHT_PATH))
_CLOSING = _RIGHT_PATH[-1] - _RIGHT_PATH[0]


def finger_targets(grips: Array) -> Array:
    """The 14 finger angles for grips of shape (..., 2), left then right."""
    weights = np.maximum(0, 1 - np.abs(grips[..., None] - _KNOTS) / _KNOTS[1])
    return (weights @ _RIGHT_PATH * _MIRROR).reshape(*grips.shape[:-1], 14)


def measured_grips(fingers: Array) -> Array:
    """How far each hand is closed, from its 14 measured angles: the inverse of ``finger_targets``."""
    closure = (fingers.reshape(*fingers.shape[:-1], 2, 7) * _MIRROR) @ _CLOSING
    return np.interp(closure, _RIGHT_PATH @ _CLOSING, _KNOTS)
