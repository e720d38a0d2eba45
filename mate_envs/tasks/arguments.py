"""The arguments that tasks share, checked in one place."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.scene.room import Room

#: Places by name, each as (x, y, yaw in degrees).
Layout = Mapping[str, Sequence[float]]

_WALL_CLEARANCE_M = 0.6


def checked_height(table_height: float) -> float:
    return number("table_height", table_height, 0.65, 0.9)


def checked_scale(object_scale: float) -> float:
    return number("object_scale", object_scale, 0.8, 1.2)


def arranged(default: Layout, layout: Layout | None) -> dict[str, Pose]:
    """The task's places, with those of ``layout`` in place of the defaults."""
    if not isinstance(layout, Mapping | None):
        raise InputError(
            f"layout must be a dict such as {dict(list(default.items())[:1])}, not {layout!r}."
        )
    places = {}
    for name, place in {**default, **(layout or {})}.items():
        if name not in default:
            raise unknown("place in layout", name, default)
        if not isinstance(place, Sequence | np.ndarray) or len(place) != 3:
            raise InputError(f"The layout's {name} must be (x, y, yaw in degrees), not {place!r}.")
        x, y = (
            number(f"The layout's {name} {axis}", place[i], -10, 10) for i, axis in enumerate("xy")
        )
        places[name] = Pose(
            x, y, float(np.radians(number(f"The layout's {name} yaw", place[2], -360, 360)))
        )
    return places


def enclosing(room: Room, places: Mapping[str, Pose]) -> Room:
    """The room, grown where a place would otherwise be in a wall."""
    x, y = 2 * (np.abs([place[:2] for place in places.values()]).max(axis=0) + _WALL_CLEARANCE_M)
    return replace(room, length_m=max(room.length_m, float(x)), width_m=max(room.width_m, float(y)))
