"""Sampled materials, by what they are for."""

from mate_envs.rendering.looks.surfaces.materials import (
    cardboard,
    cloth,
    label,
    outdoors,
    poster,
    rug,
    screen,
    stone,
    tiles,
    wood,
)
from mate_envs.rendering.looks.surfaces.room import floor, table_top, tablecloth, walls

__all__ = [
    "cardboard",
    "cloth",
    "floor",
    "label",
    "outdoors",
    "poster",
    "rug",
    "screen",
    "stone",
    "table_top",
    "tablecloth",
    "tiles",
    "walls",
    "wood",
]
