"""The small ones among the user's models, as clutter."""

import re

import numpy as np

from mate_envs.rendering.looks.clutter.catalogue import UNSEEN, USUAL, Size
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.own.furniture import FurnitureModel, Use
from mate_envs.rendering.looks.own.pieces import piece_of
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.rendering.looks.surfaces.colours import unlike_marks

_LOW_M = 0.04
_SHARE = 0.6
_MOST_MARK_LIKE_M2 = 0.001  # a twentieth of a spot
_SHORTEST_NOUN = 3
_CLOTHING = "Bedroom"  # most small things of this category are clothes and shoes


def _nouns(model: FurnitureModel) -> set[str]:
    """The words of its name, and what else a person could call such a thing."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", model.name)
    nouns = {word.lower() for word in words if len(word) >= _SHORTEST_NOUN} - {"the", "and", "with"}
    nouns |= {noun.removesuffix("s") for noun in nouns}
    kinds = [kind for kind in (*USUAL, *UNSEEN) if nouns.intersection(kind.nouns)]
    return nouns.union(*(kind.nouns for kind in kinds))


def _mark_like_area_m2(piece: Piece) -> float:
    """How much of it, seen from above, is as blue or green as a goal's tape."""
    total_m2 = 0.0
    for material, [mesh] in piece.thing.parts.items():
        first, second, third = mesh.vertices[mesh.faces].swapaxes(0, 1)
        areas_m2 = np.cross(second - first, third - first)[:, 2].clip(0) / 2
        colours = np.full((len(areas_m2), 3), material.colour[:3], float)
        if material.texture:
            pixels = material.texture.pixels
            uv = mesh.uv[mesh.faces].mean(axis=1) % 1
            x, y = (uv * pixels.shape[1::-1] - 0.5).astype(int).T
            colours *= pixels[y, x, :3] / 255
        is_like = [unlike_marks((r, g, b)) != (r, g, b) for r, g, b in colours.tolist()]
        total_m2 += areas_m2[is_like].sum()
    return total_m2


class OwnThings:
    """The user's models that may lie on the tables of a `look`.

    What one of the instructions' `words` could mean is left out, as far as a model's name tells.
    """

    def __init__(self, look: Look, words: set[str]) -> None:
        furniture = look.config.furniture
        self._models: dict[Size, list[FurnitureModel]] = {size: [] for size in Size}
        for model in furniture.for_use(Use.TABLE) if furniture else []:
            if model.category != _CLOTHING and words.isdisjoint(_nouns(model)):
                self._models[Size.LOW if model.size_m[2] < _LOW_M else Size.TALL].append(model)

    def sample(self, size: Size, sampler: Sampler) -> Piece | None:
        """Returns a thing of that `size`, or None if a built-in thing should take its turn."""
        if not self._models[size] or not sampler.chance(_SHARE):
            return None
        piece = piece_of(sampler.choice(self._models[size]))
        return None if piece is None or _mark_like_area_m2(piece) > _MOST_MARK_LIKE_M2 else piece
