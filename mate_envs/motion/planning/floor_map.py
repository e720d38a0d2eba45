"""What stands on the floor, seen from above."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import unknown
from mate_envs.base.pose import Pose
from mate_envs.motion.planning.footprint import Footprint, discs_over

#: The columns of `FloorMap.shapes`.
X, Y, YAW, HALF_LENGTH, HALF_WIDTH, ROUNDING, BOTTOM, TOP = range(8)
#: Covers a robot whose hands are on a load.
CARRIER_RADIUS_M = 0.3

_CORNERS = np.array(list(product((-1, 1), repeat=2)))
_THINNEST_BOTTOM_M = 0.003  # of a thing that has others in it


@dataclass(frozen=True, eq=False)
class FloorMap:
    """All that a robot could walk into, at one moment. `me.floor_map()` makes one.

    Each colliding geom is a rectangle with rounded corners, and so is each robot as a whole.
    Beads, and what is above a robot's head, are left out.

    Attributes:
        shapes: One row per rectangle: its x, y and yaw in the room, half of its length and width,
            the radius by which it is grown all round, and the heights of its bottom and its top.
        owners: The name of the robot or prop that each rectangle belongs to.
        robots: The names of all robots.
        props: The names of all props.
        loose: The names of the props that have a free joint.
        jointed: The names of the fixed props that have other joints, such as doors and drawers.
    """

    shapes: Array
    owners: Array
    robots: tuple[str, ...]
    props: tuple[str, ...]
    loose: tuple[str, ...]
    jointed: tuple[str, ...]

    def distances(self, points: Array) -> Array:
        """Measure from some points to each rectangle.

        Args:
            points: Their x and y in the room, of shape (..., 2).

        Returns:
            Metres, of shape (..., rectangles). They are negative inside a rectangle.
        """
        x, y, yaw, half_length, half_width, rounding, _, _ = self.shapes.T
        dx = points[..., :1] - x
        dy = points[..., 1:] - y
        cos = np.cos(yaw)
        sin = np.sin(yaw)
        along = np.abs(cos * dx + sin * dy) - half_length
        across = np.abs(cos * dy - sin * dx) - half_width
        outside = np.hypot(np.maximum(along, 0), np.maximum(across, 0))
        inside = np.minimum(np.maximum(along, across), 0)
        return outside + inside - rounding

    def clearance(self, footprint: Footprint, poses: Array | list[Pose]) -> Array:
        """Measure how much room something has.

        Args:
            footprint: Its shape.
            poses: Where it is, as `Pose`s or with the shape (poses, 3).

        Returns:
            For each pose, the metres to the nearest thing. They are negative if the two overlap.
        """
        gaps = self.distances(footprint.centres(np.asarray(poses))) - footprint.discs[:, 2:]
        return gaps.min(axis=(1, 2), initial=np.inf)

    def only(self, *names: str) -> "FloorMap":
        """Returns a map of the robots and props `names` alone."""
        return self._rows(self._owned_by(names))

    def without(self, *names: str) -> "FloorMap":
        """Returns the map without the robots and props `names`, and what lies on or in them."""
        removed = self._owned_by(names)
        for name in names:
            if name in self.loose:
                removed |= self._lying_on(name)
        return self._rows(~removed)

    def grown(self, margin_m: float) -> "FloorMap":
        """Returns the map with everything larger by `margin_m` all round."""
        shapes = self.shapes.copy()
        shapes[:, ROUNDING] += margin_m
        return replace(self, shapes=shapes)

    def with_shapes(self, *rows: Array) -> "FloorMap":
        """Returns the map with more `rows` of `shapes`, which belong to nothing."""
        shapes = np.vstack([self.shapes, *rows])
        owners = np.append(self.owners, [""] * (len(shapes) - len(self.shapes)))
        return replace(self, shapes=shapes, owners=owners)

    def bounds(self, frame: Pose) -> tuple[Array, Array]:
        """Returns the least and the greatest (x, y) of all that is on the map, in `frame`."""
        x, y, yaw, _, _, rounding, _, _ = self.shapes.T
        forward, left = (_CORNERS[:, None] * self.shapes[:, [HALF_LENGTH, HALF_WIDTH]]).T
        dx = x[:, None] - frame.x
        dy = y[:, None] - frame.y
        turn = yaw[:, None] - frame.yaw
        centres = _turned(dx, dy, -np.array(frame.yaw))
        corners = centres + _turned(forward, left, turn)
        low = (corners - rounding[:, None]).min(axis=(1, 2))
        high = (corners + rounding[:, None]).max(axis=(1, 2))
        return low, high

    def footprint(self, frame: Pose, *names: str, rolls: bool = False) -> Footprint:
        """Measure things that will move as one, such as a load and the robots that hold it.

        Args:
            frame: The present pose of the frame whose path will be planned, such as the load's.
            *names: The robots and props.
            rolls: As in `Footprint`. `frame` is then the fixed axle.

        Returns:
            Their footprint in `frame`.
        """
        discs = []
        for name in names:
            thing = self.only(name)
            if not len(thing.shapes):
                continue
            low, high = thing.bounds(frame)
            if name in self.robots:
                discs.append(np.array([[*(low + high) / 2, CARRIER_RADIUS_M]]))
            else:
                discs.append(discs_over(low, high))
        if not discs:
            raise unknown("thing on the map", ", ".join(names), sorted(set(self.owners.tolist())))
        return Footprint(np.concatenate(discs), rolls)

    def _owned_by(self, names: tuple[str, ...]) -> Array:
        owned = np.zeros(len(self.owners), bool)
        for name in names:
            if name not in self.robots and name not in self.props:
                raise unknown("robot or prop", name, [*self.robots, *self.props])
            owned |= self.owners == name
        return owned

    def _rows(self, kept: Array) -> "FloorMap":
        return replace(self, shapes=self.shapes[kept], owners=self.owners[kept])

    def _lying_on(self, name: str) -> Array:
        """Which rectangles belong to loose things that are wholly above a part of `name`."""
        base = self.only(name)
        lowest_m = base.shapes[:, BOTTOM].min(initial=np.inf) + _THINNEST_BOTTOM_M
        is_over = (base.distances(self.shapes[:, [X, Y]]) < 0).any(axis=1)
        is_above = is_over & (self.shapes[:, BOTTOM] > lowest_m)
        riders = set(self.owners[is_above].tolist()) - set(self.owners[~is_above].tolist())
        return self._owned_by(tuple(riders.intersection(self.loose)))


def disc(centre: Pose, radius_m: float) -> Array:
    """Returns the row of `FloorMap.shapes` for a disc of `radius_m` around `centre`."""
    return np.array([centre.x, centre.y, 0, 0, 0, radius_m, 0, np.inf])


def strip(start: Pose, end: Pose, width_m: float) -> Array:
    """Returns the row of `FloorMap.shapes` for a rectangle of `width_m` from `start` to `end`."""
    half_x = (end.x - start.x) / 2
    half_y = (end.y - start.y) / 2
    middle = (start.x + half_x, start.y + half_y, np.arctan2(half_y, half_x))
    return np.array([*middle, np.hypot(half_x, half_y), width_m / 2, 0, 0, np.inf])


def _turned(x: Array, y: Array, angle: Array) -> Array:
    cos = np.cos(angle)
    sin = np.sin(angle)
    return np.stack([cos * x - sin * y, sin * x + cos * y])
