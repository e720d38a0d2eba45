"""One grip value per hand: the path that the seven finger joints take from open to closed."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched

#: The right hand's angles (thumb 0 1 2, middle 0 1, index 0 1) at evenly spaced grip values.
#: The thumb starts as far back as it goes. The fingertips curl first and sweep the object in,
#: and the thumb closes on it last.
RIGHT_PATH = np.array(
    [
        (0, 0.72, 0.0, 0.0, 0.0, 0.0, 0.0),
        (0, 0.45, -0.15, 0.4, 0.55, 0.4, 0.55),
        (0, 0.1, -0.4, 0.85, 0.8, 0.85, 0.8),
        (0, -0.8, -1.2, 1.0, 1.4, 1.0, 1.4),
    ]
)
#: Multiply a right hand's angles by this to get the left hand's mirror image.
MIRROR = np.array([1, -1, -1, -1, -1, -1, -1])
PATHS = np.array([RIGHT_PATH * MIRROR, RIGHT_PATH])  # (hands, waypoints, joints)
_HANDS, _WAYPOINTS, _JOINTS = PATHS.shape
_SEGMENTS = _WAYPOINTS - 1

# A hand's closure is the projection of its angles on the line from open to closed. It grows along
# the path, and it is the same for both hands at each waypoint.
CLOSING_DIRECTIONS = PATHS[:, -1] - PATHS[:, 0]
WAYPOINT_CLOSURES = PATHS[0] @ CLOSING_DIRECTIONS[0]

#: The 14 finger angles of two open hands, in rad.
OPEN = PATHS[:, 0].flatten()


@dispatched
def finger_targets(grips: Array) -> Array:
    """The finger angles for some grips.

    Args:
        grips: The left and the right grip, from 0 (open) to 1 (closed), of shape (robots, 2).

    Returns:
        The angles of `g1.FINGERS` in rad, of shape (robots, 14).
    """
    angles = np.empty((len(grips), _HANDS * _JOINTS))
    _follow_paths(_for_compiled_code(grips, _HANDS), angles)
    return angles


def measured_grips(finger_angles: Array) -> Array:
    """How far the hands are closed. This is the inverse of `finger_targets`.

    Args:
        finger_angles: The angles of `g1.FINGERS` in rad, of shape (robots, 14).

    Returns:
        The left and the right grip, from 0 (open) to 1 (closed), of shape (robots, 2).
    """
    grips = np.empty((len(finger_angles), _HANDS))
    locate_on_paths(_for_compiled_code(finger_angles, _HANDS * _JOINTS), grips)
    return grips


def _for_compiled_code(values: Array, width: int) -> Array:
    """Compiled loops do not check their indices, and are compiled again for each kind of array."""
    if values.shape[1:] != (width,):
        raise ValueError(f"Expected the shape (robots, {width}), not {values.shape}.")
    return values.astype(np.float64, order="C")


@compiled
def _follow_paths(grips: Array, angles: Array) -> None:
    for robot in range(len(grips)):
        for hand in range(_HANDS):
            progress = grips[robot, hand] * _SEGMENTS
            segment = min(max(int(progress), 0), _SEGMENTS - 1)
            share = progress - segment
            for joint in range(_JOINTS):
                start = PATHS[hand, segment, joint]
                end = PATHS[hand, segment + 1, joint]
                angles[robot, hand * _JOINTS + joint] = start + share * (end - start)


@compiled
def locate_on_paths(angles: Array, grips: Array) -> None:
    """As `measured_grips` of the finger `angles`, for compiled code. It fills `grips`."""
    for robot in range(len(angles)):
        for hand in range(_HANDS):
            closure = 0.0
            for joint in range(_JOINTS):
                closure += angles[robot, hand * _JOINTS + joint] * CLOSING_DIRECTIONS[hand, joint]
            segment = 0
            while segment < _SEGMENTS - 1 and closure >= WAYPOINT_CLOSURES[segment + 1]:
                segment += 1
            start = WAYPOINT_CLOSURES[segment]
            end = WAYPOINT_CLOSURES[segment + 1]
            grip = (segment + (closure - start) / (end - start)) / _SEGMENTS
            grips[robot, hand] = min(max(grip, 0.0), 1.0)
