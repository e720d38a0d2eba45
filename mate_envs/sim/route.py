"""Where a task's robots and loads go, so that obstacles can leave them a way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from mate_envs.base.errors import InputError
from mate_envs.base.options import number
from mate_envs.base.pose import Pose

#: A pose in the room, a frame, or a frame with a pose that is relative to it.
Stop: TypeAlias = Pose | str | tuple[str, Pose]


def _is_stop(stop: object) -> bool:
    if isinstance(stop, Pose | str):
        return True
    is_pair = isinstance(stop, tuple) and len(stop) == 2
    return is_pair and isinstance(stop[0], str) and isinstance(stop[1], Pose)  # type: ignore[index]


@dataclass(frozen=True)
class Route:
    """The places that a robot or a load goes to, from its start. Only `obstacles=N` uses it.

    Obstacles are put on the straight lines between the stops where possible. But they leave room
    at each stop, and a way to the next one.

    Attributes:
        mover: A robot, or a loose prop that robots push or carry. The prop needs room for a robot
            behind each of its frames `handle` or `handle_<i>`, or without these, all round it.
        stops: Each is a `Pose` in the room, a frame, or a pair of a frame and a `Pose` relative to
            it. A frame counts where it is at the start of the episode. A robot's stop on a prop,
            such as a table or a handle, means the place from which the robot works there, facing
            along the stop's x axis.
        lane_m: The width of a straight lane between the stops that stays free. Use it where a
            script does not plan its way, or the order of the stops is not known.

    Example:
        ```python
        routes = [
            Route("robot_0", ["bar", ("guest_table", Pose(0, 0, math.pi))]),  # from its far side
            Route("robot_1", ["cart/handle"]),
            Route("cart", ["parking_spot"]),
        ]
        ```
    """

    mover: str
    stops: Sequence[Stop]
    lane_m: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.stops, Sequence) or isinstance(self.stops, str | Pose):
            raise InputError(f"A route's stops must be a list, such as [{self.stops!r}].")
        for stop in self.stops:
            if not _is_stop(stop):
                raise InputError(
                    f"A route's stop must be a Pose, a frame's name or (name, Pose), not {stop!r}."
                )
        number("lane_m", self.lane_m, 0, 20)
