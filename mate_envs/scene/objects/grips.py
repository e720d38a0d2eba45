"""Finds where a level hand holds an upright object, from the object's collision geometry.

The result goes into the scene as a site. Its place is the middle of the stretch that the hand
covers. If the object is not round there, the site is a box of that stretch's size, whose x axis is
the direction in which the fingers should close. The experts' skills read that box.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix, yaw_quat

#: Anything wider leaves the open hand little room for error.
WIDEST_GRIP_M = 0.09
#: The least difference in height of two hands on one object. A hand is 0.084 m high.
HANDS_APART_M = 0.105

_STEP_M = 0.005
_HALF_HAND_M = 0.04
#: The heights of the lower finger, the thumb and the upper finger, from the middle of the hand.
_DIGITS_M = (-0.03, 0.0, 0.03)
_LOWEST_M = 0.055  # the hand must clear the table
_HIGH_ENOUGH_M = 0.07  # from here, the wrist also clears a tray's rim
_BEST_WIDTHS_M = (0.045, 0.07)
_ABOVE_CENTRE_OF_MASS_M = 0.02  # an object that hangs stays upright
_ROUND_WITHIN = 1.1  # the ratio of the largest width to the smallest
_HIDDEN_SITE_GROUP = 5

_HEADINGS = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_DIRECTIONS = np.stack([np.cos(_HEADINGS), np.sin(_HEADINGS)])
_QUARTER_TURN = len(_HEADINGS) // 4


class Grip(NamedTuple):
    """A place to hold an object, in the object's frame.

    Attributes:
        position: The middle of the stretch that the hand covers, in metres.
        yaw: The heading in which that stretch is thinnest, in radians.
        width_m: Its size in that direction.
        length_m: Its size across that direction.
        is_round: Whether it is about as wide in every direction.
        cost: How poor a place it is. A good one has less than 1.
    """

    position: Array
    yaw: float
    width_m: float
    length_m: float
    is_round: bool
    cost: float


def _edges(piece: Array) -> Array:
    """The edges of a convex piece that are not level, as (edges, 2 ends, 3)."""
    from scipy.spatial import ConvexHull  # slow to import

    triangles = ConvexHull(piece, qhull_options="QJ").simplices
    pairs = np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=-1).reshape(-1, 2)
    edges = piece[np.unique(np.sort(pairs), axis=0)]
    return edges[edges[:, 0, 2] != edges[:, 1, 2]]


def _extents(pieces: Sequence[Array], heights: Array) -> Array:
    """How far the object reaches at each height in each of `_HEADINGS`. It is -inf where empty."""
    extents = np.full((len(heights), len(_HEADINGS)), -np.inf)
    for piece in pieces:
        starts, ends = _edges(piece).swapaxes(0, 1)
        shares = (heights[:, None] - starts[:, 2]) / (ends[:, 2] - starts[:, 2])
        levels, edges = np.nonzero((shares >= 0) & (shares <= 1))
        crossings = starts[edges] + shares[levels, edges, None] * (ends - starts)[edges]
        np.maximum.at(extents, levels, crossings[:, :2] @ _DIRECTIONS)
    return extents


def _widths(extents: Array) -> Array:
    """The widths in the first half of `_HEADINGS`, which the other half repeats."""
    forward, backward = np.split(extents, 2, axis=-1)
    return np.maximum(forward + backward, 0)


def _cost(position: Array, width_m: float, at_digits_m: Array, centre_of_mass: Array) -> float:
    """Each term is a length, divided by how much of it makes a grasp clearly worse."""
    thinnest_m, widest_m = _BEST_WIDTHS_M
    too_wide = max(0, width_m - widest_m) / 0.015 + max(0, width_m - WIDEST_GRIP_M) / 0.001
    too_thin = np.maximum(0, thinnest_m - at_digits_m).mean() / 0.015
    uneven = (width_m - at_digits_m.min()) / 0.02
    too_low = max(0, _HIGH_ENOUGH_M - position[2]) / 0.015
    offset = position - centre_of_mass
    off_balance = np.hypot(*offset[:2]) / 0.03 + abs(offset[2] - _ABOVE_CENTRE_OF_MASS_M) / 0.1
    return float(too_wide + too_thin + uneven + too_low + off_balance)


def _grip_at(height_m: float, heights: Array, extents: Array, centre_of_mass: Array) -> Grip | None:
    """The best grip with the middle of the hand at that height, if the object is there."""
    covered = extents[np.abs(heights - height_m) < _HALF_HAND_M].max(axis=0)
    if np.isinf(covered).any():
        return None
    widths = _widths(covered)
    is_round = bool(widths.max() < _ROUND_WITHIN * widths.min())
    thinnest = 0 if is_round else int(widths.round(6).argmin())
    front, left, back, right = np.roll(covered, -thinnest)[::_QUARTER_TURN]
    yaw = float(_HEADINGS[thinnest])
    position = yaw_matrix(yaw) @ ((front - back) / 2, (left - right) / 2, height_m)

    digit_levels = [np.abs(heights - height_m - digit).argmin() for digit in _DIGITS_M]
    # A finger is 2 cm thick, so the level above its middle must be there too.
    at_digits_m = _widths(np.minimum(extents[:-2], extents[2:])[digit_levels])[:, thinnest]
    width_m = front + back
    length_m = left + right
    cost = _cost(position, width_m, at_digits_m, centre_of_mass)
    rounded = position.round(6) + 0.0  # adding zero turns -0.0 into 0.0
    return Grip(rounded, yaw, width_m, length_m, is_round, cost)


def find_grips(
    pieces: Sequence[Array], centre_of_mass: Array | None = None, two_handed: bool = False
) -> dict[str, Grip]:
    """Find the best place for one hand, or the best two places for a handover.

    There is always an answer, also for an object that is too wide or too short for the hand.

    Args:
        pieces: The vertices of each convex piece of the object, of shape (n, 3), in metres. The
            object stands on z = 0.
        centre_of_mass: In the same frame. By default, the middle of the box around the pieces.
        two_handed: Whether two hands must fit on it, one above the other.

    Returns:
        The grip `"grip"`, or with `two_handed`, the grips `"low"` and `"high"`.
    """
    vertices = np.concatenate(pieces)
    if centre_of_mass is None:
        centre_of_mass = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    top_m = max(vertices[:, 2].max(), _LOWEST_M + HANDS_APART_M) + _STEP_M
    heights = np.arange(_STEP_M / 2, top_m + 2 * _HALF_HAND_M, _STEP_M)
    extents = _extents(pieces, heights)

    grips = []
    for height_m in np.arange(_LOWEST_M, top_m, _STEP_M):
        position = np.array([*centre_of_mass[:2], height_m])
        in_the_air = Grip(position, yaw=0, width_m=0, length_m=0, is_round=True, cost=np.inf)
        grips.append(_grip_at(height_m, heights, extents, centre_of_mass) or in_the_air)
    if not two_handed:
        return {"grip": min(grips, key=lambda grip: grip.cost)}

    levels_apart = round(HANDS_APART_M / _STEP_M)
    pairs = [
        (grips[low], grips[high])
        for low, high in product(range(len(grips)), repeat=2)
        if high - low >= levels_apart
    ]
    low, high = min(pairs, key=lambda pair: pair[0].cost + pair[1].cost)
    return {"low": low, "high": high}


def add_grip_sites(body: mujoco.MjsBody, grips: dict[str, Grip]) -> None:
    """Add the `grips` from `find_grips` to a prop's `body`, as sites such as `<prop>/grip`."""
    for name, grip in grips.items():
        site = body.add_site(
            name=f"{body.name}/{name}", pos=grip.position, group=_HIDDEN_SITE_GROUP
        )
        if not grip.is_round:
            site.type = mujoco.mjtGeom.mjGEOM_BOX
            site.size = (grip.width_m / 2, grip.length_m / 2, _HALF_HAND_M)
            site.quat = yaw_quat(grip.yaw)


def grip_sizes(model: mujoco.MjModel) -> dict[str, tuple[float, float]]:
    """Returns the width and length in metres of each grip in `model` that is not round."""
    is_box = model.site_type == mujoco.mjtGeom.mjGEOM_BOX.value
    sites = map(model.site, np.flatnonzero(is_box & (model.site_group == _HIDDEN_SITE_GROUP)))
    return {site.name: tuple((2 * site.size[:2]).tolist()) for site in sites}
