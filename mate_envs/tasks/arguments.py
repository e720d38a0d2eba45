"""The arguments that tasks share, checked in one place."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.scene.room import Room

Layout = Mapping[str, Sequence[float]]
"""Places by name, each as (x, y, yaw in degrees)."""

_WALL_CLEARANCE_M = 0.6


def checked_height(table_height: float) -> float:
    """Returns the option `table_height` in metres, if the robots can work at that height."""
    return number("table_height", table_height, 0.65, 0.9)


def checked_scale(object_scale: float) -> float:
    """Returns the option `object_scale`, if it is within its range."""
    return number("object_scale", object_scale, 0.8, 1.2)


def _checked_pose(name: str, place: Sequence[float]) -> Pose:
    if not isinstance(place, Sequence | np.ndarray) or len(place) != 3:
        raise InputError(f"The layout's {name} must be (x, y, yaw in degrees), not {place!r}.")
    x = number(f"The layout's {name} x", place[0], -10, 10)
    y = number(f"The layout's {name} y", place[1], -10, 10)
    yaw_deg = number(f"The layout's {name} yaw", place[2], -360, 360)
    return Pose(x, y, float(np.radians(yaw_deg)))


def arranged(default: Layout, layout: Layout | None) -> dict[str, Pose]:
    """Combine a task's places with the user's.

    Args:
        default: All of the task's places.
        layout: The option `layout`, which replaces some of them.

    Returns:
        The pose of each place, with its yaw in radians.
    """
    if not isinstance(layout, Mapping | None):
        first = next(iter(default))
        example = {first: default[first]}
        raise InputError(f"layout must be a dict such as {example}, not {layout!r}.")
    poses = {}
    for name, place in {**default, **(layout or {})}.items():
        if name not in default:
            raise unknown("place in layout", name, default)
        poses[name] = _checked_pose(name, place)
    return poses


def enclosing(room: Room, places: Mapping[str, Pose]) -> Room:
    """Returns `room`, enlarged where one of `places` would otherwise be in a wall."""
    half_length = max(abs(place.x) for place in places.values()) + _WALL_CLEARANCE_M
    half_width = max(abs(place.y) for place in places.values()) + _WALL_CLEARANCE_M
    return replace(
        room,
        length_m=max(room.length_m, float(2 * half_length)),
        width_m=max(room.width_m, float(2 * half_width)),
    )
