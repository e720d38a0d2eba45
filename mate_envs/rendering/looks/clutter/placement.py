"""Finds free places on a table's top."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.sampler import Sampler

_CANDIDATES = 500
#: Of this many free places, the one nearest the table's middle is taken, where cameras look.
_SHORTLIST = 3
_GAP_M = 0.005  # between two things, and to the table's edge


class Zone(NamedTuple):
    """A rectangle on a table's top that clutter must keep out of, in the table's frame.

    Attributes:
        x: The x of its centre.
        y: The y of its centre.
        half_x: Half its length along its own x axis.
        half_y: Half its length along its own y axis.
        yaw: Its turn, in radians.
        headroom_m: Things that are no taller than this may lie in it.
    """

    x: float
    y: float
    half_x: float
    half_y: float
    yaw: float = 0.0
    headroom_m: float = 0.0

    @classmethod
    def between(cls, low: Array, high: Array, headroom_m: float = 0.0) -> "Zone":
        """Returns the zone from the corner `low` to the corner `high`, with that `headroom_m`."""
        x, y = (low + high) / 2
        half_x, half_y = (high - low) / 2
        return cls(x, y, half_x, half_y, 0.0, headroom_m)


def _is_clear(places: Array, yaws: Array, half_size: Array, zones: Sequence[Zone]) -> Array:
    """Whether a rectangle at each place misses all zones, by the separating axis theorem."""
    fields = np.reshape(zones, (-1, len(Zone._fields))).T
    x, y, half_x, half_y, zone_yaws, _ = fields[..., None]
    own_x, own_y = half_size
    # From here on, arrays have the shape (zones, places).
    dx = places[:, 0] - x
    dy = places[:, 1] - y
    cos, sin = np.cos(yaws), np.sin(yaws)
    zone_cos, zone_sin = np.cos(zone_yaws), np.sin(zone_yaws)
    aligned = np.abs(cos * zone_cos + sin * zone_sin)
    crossed = np.abs(sin * zone_cos - cos * zone_sin)
    is_apart = np.abs(dx * cos + dy * sin) > own_x + half_x * aligned + half_y * crossed
    is_apart |= np.abs(dy * cos - dx * sin) > own_y + half_x * crossed + half_y * aligned
    is_apart |= np.abs(dx * zone_cos + dy * zone_sin) > half_x + own_x * aligned + own_y * crossed
    is_apart |= np.abs(dy * zone_cos - dx * zone_sin) > half_y + own_x * crossed + own_y * aligned
    return is_apart.all(axis=0)


class TableTop:
    """A table's top, and the clutter on it.

    Args:
        size: Its depth along x and its width along y. Its middle is the origin.
        zones: Where clutter may not lie.

    Attributes:
        clutter: The solids of everything that has been placed.
        footprints: Where each of these things lies.
    """

    def __init__(self, size: Array, zones: Sequence[Zone]) -> None:
        self._half_size = size / 2
        self._zones = zones
        self.clutter = Builder()
        self.footprints: list[Zone] = []

    def place(self, piece: Piece, sampler: Sampler) -> bool:
        """Put a thing at a random free place.

        Args:
            piece: The thing, which stands at z = 0.
            sampler: Samples the place.

        Returns:
            Whether a place was found. If not, nothing has changed.
        """
        rng = sampler.rng
        half_size = np.array([piece.depth_m, piece.width_m]) / 2
        # People put most things down nearly square to the table, and that also packs better.
        yaws = np.pi / 2 * rng.integers(4, size=_CANDIDATES) + rng.normal(0, 0.35, _CANDIDATES)
        turned = np.abs(np.stack([np.cos(yaws), np.sin(yaws)], axis=1))
        extents = half_size[0] * turned + half_size[1] * turned[:, ::-1]
        leeway = self._half_size - _GAP_M - extents
        places = leeway * rng.uniform(-1, 1, (_CANDIDATES, 2))

        in_the_way = [zone for zone in self._zones if piece.height_m > zone.headroom_m]
        is_clear = _is_clear(places, yaws, half_size + _GAP_M, in_the_way + self.footprints)
        free = np.flatnonzero(is_clear & (leeway >= 0).all(axis=1))[:_SHORTLIST]
        if len(free) == 0:
            return False
        chosen = free[np.linalg.norm(places[free], axis=1).argmin()]
        x, y = places[chosen]
        self.footprints.append(Zone(x, y, half_size[0], half_size[1], yaws[chosen]))
        middle = self.clutter.at((x, y, 0), yaws[chosen])
        piece.add_to(middle.at((-half_size[0], 0, 0)))  # a piece's origin is at its back
        return True
