"""One grip value per hand: the path that the seven finger joints take from open to closed."""

import functools
from bisect import bisect
from itertools import pairwise

import numpy as np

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
_MIRROR = {"left": np.array([1, -1, -1, -1, -1, -1, -1]), "right": np.ones(7)}
_CLOSING = _RIGHT_PATH[-1] - _RIGHT_PATH[0]
_CLOSURES = (_RIGHT_PATH @ _CLOSING).tolist()
#: Takes the 14 finger angles to each hand's closure, which grows along the path.
CLOSURE = np.kron(np.eye(2), _CLOSING) * np.concatenate(list(_MIRROR.values()))
_PIECES = {
    side: [
        (start.tolist(), (end - start).tolist()) for start, end in pairwise(_RIGHT_PATH * mirror)
    ]
    for side, mirror in _MIRROR.items()
}
_LAST = len(_RIGHT_PATH) - 1


@functools.lru_cache(maxsize=64)
def finger_targets(side: str, grip: float) -> tuple[float, ...]:
    """The seven finger angles for a grip from 0 to 1."""
    piece = min(int(grip * _LAST), _LAST - 1)
    share = grip * _LAST - piece
    return tuple(
        [start + share * change for start, change in zip(*_PIECES[side][piece], strict=True)]
    )


def measured_grip(closure: float) -> float:
    """How far a hand is closed: the inverse of ``finger_targets``."""
    piece = bisect(_CLOSURES, closure, 1, _LAST) - 1
    grip = (
        piece + (closure - _CLOSURES[piece]) / (_CLOSURES[piece + 1] - _CLOSURES[piece])
    ) / _LAST
    return 0.0 if grip < 0 else 1.0 if grip > 1 else grip
