"""Where robots and props start, and how a reset samples that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import number
from mate_envs.base.pose import Pose

#: (low, high)
Range = tuple[float, float]
_ROOM_FRAME = Pose(0, 0, 0)
#: How often a reset samples all starts, before it gives up on keeping them apart.
_TRIES = 2000
#: In how many steps `extent_of` turns a thing through its range.
_HEADINGS = 181


def around(centre: float, reach: float) -> Range:
    """Make a range for a `Start`.

    Args:
        centre: The middle of the range.
        reach: Half of its width.

    Returns:
        `(centre - reach, centre + reach)`.
    """
    return centre - reach, centre + reach


@dataclass(frozen=True)
class Start:
    """Where a robot or a prop starts. Each reset samples uniformly from the ranges.

    `standing_near` and `on_table` make the usual starts. A reset in which two things overlap
    raises an error, so keep the ranges apart, or give `apart_m`.

    A start may depend on those that come before it in the task's `starts`: it can lie on or in
    another thing, and keep its distance from others.

    Attributes:
        x: (low, high) in metres, forward from `origin`.
        y: (low, high) in metres, to the left of `origin`.
        yaw_deg: (low, high) in degrees, counter-clockwise from the heading of `origin`.
        z: The height of a prop's frame above the floor, in metres. For a prop on a table, it is
            the table's height. Leave it at 0 for a robot.
        origin: The pose that the ranges are relative to. The default is the room's frame. With the
            name of an earlier start, it is where that thing starts in this episode, and `z` counts
            from that start's `z`.
        apart_m: By the name of an earlier start, the least distance from it along the floor.
            Things with the same ranges that are kept apart get a random order.

    Example:
        ```python
        starts = {
            "tray": Start(around(0, 0.1), around(0, 0.1), (-10, 10), origin=Pose(1, 0, 0)),
            "can": Start((0, 0), (-0.1, 0.1), z=0.01, origin="tray"),
            "jar": Start((0, 0), (-0.1, 0.1), z=0.01, origin="tray", apart_m={"can": 0.08}),
        }
        ```
    """

    x: Range
    y: Range
    yaw_deg: Range = (0.0, 0.0)
    z: float = 0.0
    origin: Pose | str = _ROOM_FRAME
    apart_m: Mapping[str, float] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for name, limits in (("x", self.x), ("y", self.y), ("yaw_deg", self.yaw_deg)):
            if np.shape(limits) != (2,) or not limits[0] <= limits[1]:
                raise InputError(f"A start's {name} must be a range (low, high), not {limits!r}.")
        if not isinstance(self.origin, Pose | str):
            raise InputError(f"A start's origin must be a Pose or a name, not {self.origin!r}.")
        if not isinstance(self.apart_m, Mapping):
            raise InputError(
                f"A start's apart_m must be a dict such as {{'can': 0.1}}, not {self.apart_m!r}."
            )
        for other, distance_m in self.apart_m.items():
            number(f"The distance from {other}", distance_m, 0, 100)

    def frame(self, earlier: Mapping[str, Pose]) -> Pose:
        """Returns its `origin` in the room's frame, given the poses of the `earlier` starts."""
        return earlier[self.origin] if isinstance(self.origin, str) else self.origin

    def sample(self, rng: np.random.Generator, earlier: Mapping[str, Pose] | None = None) -> Pose:
        """Sample a start, without regard to `apart_m`.

        Args:
            rng: The source of randomness.
            earlier: Where earlier things start, if its `origin` is one of them.

        Returns:
            A pose in the room's frame.
        """
        x = rng.uniform(*self.x)
        y = rng.uniform(*self.y)
        yaw_deg = rng.uniform(*self.yaw_deg)
        return self.frame(earlier or {}).moved(x, y, np.radians(yaw_deg))


#: By robot, prop or mark, in the order in which they are sampled.
Starts = Mapping[str, Start]


def check_order(starts: Starts) -> None:
    """Refuse `starts` in which one depends on a start that does not come before it."""
    earlier: list[str] = []
    for name, start in starts.items():
        origins = [start.origin] if isinstance(start.origin, str) else []
        for other in (*origins, *start.apart_m):
            if other not in earlier:
                error = unknown(f"start before that of {name},", other, earlier)
                raise InputError(
                    f"{error} A start can depend only on one that is listed before it. For fixed "
                    "furniture, give its Pose."
                )
        earlier.append(name)


def too_near(starts: Starts, poses: Mapping[str, Pose]) -> list[tuple[str, str]]:
    """Returns the pairs of things whose `poses` are nearer than their `starts` allow."""
    return [
        (name, other)
        for name, start in starts.items()
        for other, distance_m in start.apart_m.items()
        if math.dist(poses[name][:2], poses[other][:2]) < distance_m
    ]


def sample_starts(starts: Starts, rng: np.random.Generator) -> dict[str, Pose]:
    """Sample where everything starts. Each arrangement that the starts allow is equally likely.

    Args:
        starts: A task's starts.
        rng: The source of randomness.

    Returns:
        Each thing's pose in the room's frame.
    """
    for _ in range(_TRIES):
        poses: dict[str, Pose] = {}
        for name, start in starts.items():
            poses[name] = start.sample(rng, poses)
        crowded = too_near(starts, poses)
        if not crowded:
            return poses
    name, other = crowded[0]
    raise InputError(
        f"In {_TRIES} tries, no start kept everything apart, such as {name} and {other}. "
        "Give them larger ranges, or a smaller apart_m."
    )


def height_of(starts: Starts, name: str) -> float:
    """Returns how far above the floor the thing `name` of the `starts` begins, in metres."""
    start = starts[name]
    return start.z + (height_of(starts, start.origin) if isinstance(start.origin, str) else 0.0)


class Extent(NamedTuple):
    """Ranges that hold every pose that a start can give. The fields are those of `Start`."""

    x: Range
    y: Range
    yaw_deg: Range
    z: float
    origin: Pose


def extent_of(starts: Starts, name: str) -> Extent:
    """Returns where the thing `name` of the `starts` may begin, whatever it depends on."""
    start = starts[name]
    if isinstance(start.origin, Pose):
        return Extent(start.x, start.y, start.yaw_deg, start.z, start.origin)
    base = extent_of(starts, start.origin)
    turns = np.radians(np.linspace(*base.yaw_deg, _HEADINGS))
    corners = [Pose(0, 0, turn).moved(x, y) for turn in turns for x in start.x for y in start.y]
    low_x, low_y, _ = np.min(corners, axis=0)
    high_x, high_y, _ = np.max(corners, axis=0)
    return Extent(
        x=(base.x[0] + low_x, base.x[1] + high_x),
        y=(base.y[0] + low_y, base.y[1] + high_y),
        yaw_deg=(base.yaw_deg[0] + start.yaw_deg[0], base.yaw_deg[1] + start.yaw_deg[1]),
        z=base.z + start.z,
        origin=base.origin,
    )
