"""Lines walls with furniture from any source."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.rooms.extent import Wall, room_extent
from mate_envs.rendering.looks.sampler import Range, Sampler

_END_M = 0.02  # stays free at each end of a wall
_NARROWEST_M = 0.35
_MOST_MISFITS = 3
_HUNG_CLEARANCE_M = 0.12
_SECTION_M = 6.5  # the pieces of one section share their geoms, and are culled together
_MOST_SECTIONS = 2


class Lining(NamedTuple):
    """What one wall is offered. Pieces that do not fit are left out, and both may be endless.

    Attributes:
        standing: Pieces for the floor. The first ones come nearest to the middle of the wall.
        hung: Pieces for the free places above and between those, each at its own height.
        gap_m: The range of the least gap between neighbours. With (0, 0) they touch, as fitted
            cabinets do. Otherwise they spread over the wall.
        most_m: The most that their widths add up to. It bounds the cost of a very large room.
    """

    standing: Iterable[Piece]
    hung: Iterable[Piece] = ()
    gap_m: Range = (0.05, 0.25)
    most_m: float = 11.0


class Placed(NamedTuple):
    """A piece, and the y of its middle in the frame of its wall."""

    piece: Piece
    y: float


def _stand(wall: Wall, lining: Lining, sampler: Sampler) -> list[Placed]:
    free_m = wall.length_m - 2 * _END_M
    allowed_m = lining.most_m
    row: list[tuple[Piece, float]] = []
    lopsided_m = 0.0
    misfits = 0
    for piece in lining.standing:
        slot_m = piece.width_m + sampler.uniform(*lining.gap_m)
        if slot_m > free_m or piece.depth_m > wall.depth_m:
            misfits += 1
        else:
            # The row grows at its shorter end, so that the first pieces stay in the middle.
            goes_left = lopsided_m > sampler.uniform(-0.5, 0.5)
            row.insert(0 if goes_left else len(row), (piece, slot_m))
            lopsided_m += -slot_m if goes_left else slot_m
            free_m -= slot_m
            allowed_m -= piece.width_m
        if misfits == _MOST_MISFITS or min(free_m, allowed_m) < _NARROWEST_M:
            break

    shares = sampler.rng.uniform(0.5, 1, len(row) + 1)
    if lining.gap_m[1] == 0:
        shares[1:-1] = 0
    spaces = free_m * shares / shares.sum()
    placed = []
    y = _END_M - wall.length_m / 2
    for (piece, slot_m), space_m in zip(row, spaces, strict=False):
        placed.append(Placed(piece, float(y + space_m + slot_m / 2)))
        y += space_m + slot_m
    return placed


def _places_to_hang(wall: Wall, piece: Piece, placed: list[Placed]) -> list[float]:
    """Free places that are centred above another piece, or else in a free stretch of wall."""
    reach = piece.width_m / 2 + _HUNG_CLEARANCE_M
    taken = sorted(
        (y - other.width_m / 2, y + other.width_m / 2)
        for other, y in placed
        if other.height_m > piece.bottom_m and other.bottom_m < piece.height_m
    )
    end = wall.length_m / 2
    start = -end
    stretches = []
    for left, right in [*taken, (end, end)]:
        if left - start >= 2 * reach:
            stretches.append((start + reach, left - reach))
        start = max(start, right)
    centred = [y for _, y in placed if any(low <= y <= high for low, high in stretches)]
    return centred or [(low + high) / 2 for low, high in stretches]


def arrange(wall: Wall, lining: Lining, sampler: Sampler) -> list[Placed]:
    """Returns places on the `wall` for pieces of the `lining`. No two of them overlap."""
    placed = _stand(wall, lining, sampler)
    allowed_m = lining.most_m / 2
    misfits = 0
    for piece in lining.hung:
        places = _places_to_hang(wall, piece, placed) if piece.depth_m <= wall.depth_m else []
        if places:
            placed.append(Placed(piece, sampler.choice(places)))
            allowed_m -= piece.width_m
        else:
            misfits += 1
        if misfits == _MOST_MISFITS or allowed_m < 0:
            break
    return placed


def line_walls(editor: SceneEditor, look: Look, source: Callable[[Wall], Lining]) -> None:
    """Furnish the four walls of a room.

    Args:
        editor: The scene.
        look: Its look.
        source: Gives the pieces for a wall.
    """
    extent = room_extent(look)
    body = editor.spec.body(extent.room.name)
    for wall in extent.walls:
        section_count = min(math.ceil(wall.length_m / _SECTION_M), _MOST_SECTIONS)
        sections: dict[int, Builder] = defaultdict(Builder)
        for piece, y in arrange(wall, source(wall), look.sampler(f"{wall.side} wall")):
            section = sections[int((y / wall.length_m + 0.5) * section_count)]
            piece.add_to(section.at(wall.origin, wall.yaw).at((0, y, 0)))
        for section in sections.values():
            editor.add(body, section)
