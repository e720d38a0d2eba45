"""Offers the user's furniture to the walls."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.own.furniture import FurnitureModel, Use
from mate_envs.rendering.looks.own.pieces import piece_of
from mate_envs.rendering.looks.rooms.extent import Wall
from mate_envs.rendering.looks.rooms.lining import Lining
from mate_envs.rendering.looks.sampler import Sampler

#: The most pieces that stand at one wall.
_MOST_PIECES = {"back": 7, "left": 4, "right": 4, "front": 4}

#: The categories of a Sweet Home 3D library that suit each kind of room.
_CATEGORIES = {
    "kitchen": ("Kitchen",),
    "living_room": ("Living room", "Lights"),
    "office": ("Office",),
    "ward": ("Bedroom", "Office"),
    "workshop": ("Miscellaneous",),
    "bedroom": ("Bedroom", "Lights"),
    "cafe": ("Living room", "Kitchen"),
    "storeroom": ("Miscellaneous",),
}
_OTHER_ROOMS = ("Office", "Living room")
_ENOUGH_VARIETY = 8


def _suitable(look: Look, use: Use) -> list[FurnitureModel]:
    models = look.config.furniture.for_use(use) if look.config.furniture else []
    categories = _CATEGORIES.get(look.room, _OTHER_ROOMS)
    # A model from a folder has no category, and suits every room.
    at_home = [model for model in models if model.category in ("", *categories)]
    return at_home if use is Use.WALL or len(at_home) >= _ENOUGH_VARIETY else models


def _pieces(models: Sequence[FurnitureModel], count: int, sampler: Sampler) -> Iterator[Piece]:
    """A model comes again only after all others. Each is read when the wall asks for it."""
    order = sampler.rng.permutation(len(models)).tolist() * count
    return filter(None, (piece_of(models[index]) for index in order[:count]))


def own_lining(look: Look, wall: Wall, hung: Iterable[Piece] | None = None) -> Lining:
    """Offer a wall the models of the option `furniture`.

    Args:
        look: The look.
        wall: The wall.
        hung: The windows and pictures of the room's plan. With None, nothing is hung, since the
            wall has its own.

    Returns:
        What the wall is offered.
    """
    sampler = look.sampler(f"own furniture at the {wall.side}")
    models = [model for model in _suitable(look, Use.FLOOR) if model.size_m[1] < wall.depth_m]
    standing = _pieces(models, _MOST_PIECES[wall.side], sampler)
    if hung is None:
        return Lining(standing)
    return Lining(standing, chain(hung, _pieces(_suitable(look, Use.WALL), 1, sampler)))
