"""The shape on the floor of whatever moves along a path."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from mate_envs.base.arrays import Array

#: Half the width of a robot with its arms in the start pose.
ROBOT_RADIUS_M = 0.27
#: A rectangle's corners get discs at these shares of its half width from its sides.
_CORNER_INSETS = (0.5, 0.2, 0.0)
#: Discs that are this much larger, as a share of the half width, leave no gaps at the sides.
_OVERSIZE = 0.05
_LEAST_HALF_WIDTH_M = 0.08


@dataclass(frozen=True, eq=False)
class Footprint:
    """Discs that cover a robot, or a load with its team. `FloorMap.footprint` measures one.

    Attributes:
        discs: The x, y and radius of each disc, in metres, of shape (discs, 3). They are in the
            frame whose path is planned.
        rolls: Whether it can only roll forwards and turn about its origin, as a cart does about
            its fixed axle. Otherwise it moves in any direction.
    """

    discs: Array
    rolls: bool = False

    @classmethod
    def disc(cls, radius_m: float = ROBOT_RADIUS_M) -> "Footprint":
        """Returns a round footprint of `radius_m`, by default that of one robot."""
        return cls(np.array([[0.0, 0.0, radius_m]]))

    @property
    def lever_m(self) -> float:
        """How far its outermost disc moves when it turns by 1 rad."""
        return float(np.hypot(self.discs[:, 0], self.discs[:, 1]).max())

    def centres(self, poses: Array) -> Array:
        """Returns where the discs are at `poses` (poses, 3), with the shape (poses, discs, 2)."""
        x, y, yaw = np.transpose(poses)[:, :, None]
        forward, left, _ = self.discs.T
        cos = np.cos(yaw)
        sin = np.sin(yaw)
        return np.stack([x + cos * forward - sin * left, y + sin * forward + cos * left], axis=-1)


def discs_over(low: Array, high: Array) -> Array:
    """Cover a rectangle that lies along the axes.

    Args:
        low: Its least x and y.
        high: Its greatest x and y.

    Returns:
        The x, y and radius of each disc.
    """
    centre = (low + high) / 2
    half_size = np.maximum((high - low) / 2, _LEAST_HALF_WIDTH_M)
    half_width = half_size.min()
    spine_end = half_size - half_width
    count = 1 + int(np.ceil(4 * spine_end.max() / half_width))
    discs = [(*point, half_width) for point in np.linspace(-spine_end, spine_end, count)]
    for share, signs in product(_CORNER_INSETS, product((-1, 1), repeat=2)):
        inset = share * half_width
        discs.append((*np.multiply(signs, half_size - inset), inset))
    return np.add(discs, (*centre, _OVERSIZE * half_width))
