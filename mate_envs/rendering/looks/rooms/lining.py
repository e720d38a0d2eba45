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
from mate_envs.rendering.looks.rooms.partitions import crossing, dividers
from mate_envs.rendering.looks.sampler import Range, Sampler
from mate_envs.sim.task import Task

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
        most_triangles: The same for the triangles of the standing pieces.
    """

    standing: Iterable[Piece]
    hung: Iterable[Piece] = ()
    gap_m: Range = (0.05, 0.25)
    most_m: float = 11.0
    most_triangles: float = math.inf


class Placed(NamedTuple):
    """A piece, and the y of its middle in the frame of its wall."""

    piece: Piece
    y: float


def _stand(wall: Wall, lining: Lining, sampler: Sampler) -> list[Placed]:
    """Puts standing pieces in a row until the wall is full, then shares out the free length."""
    free_m = wall.length_m - 2 * _END_M
    allowed_m = lining.most_m
    allowed_triangles = lining.most_triangles
    row: list[tuple[Piece, float]] = []
    lopsided_m = 0.0  # how much more the row has grown to the right than to the left
    misfits = 0
    for piece in lining.standing:
        slot_m = piece.width_m + sampler.uniform(*lining.gap_m)
        if slot_m > free_m or piece.depth_m > wall.depth_m or piece.triangles > allowed_triangles:
            misfits += 1
        else:
            # The row grows at its shorter end, so that the first pieces stay in the middle.
            goes_left = lopsided_m > sampler.uniform(-0.5, 0.5)
            row.insert(0 if goes_left else len(row), (piece, slot_m))
            lopsided_m += -slot_m if goes_left else slot_m
            free_m -= slot_m
            allowed_m -= piece.width_m
            allowed_triangles -= piece.triangles
        if misfits == _MOST_MISFITS or min(free_m, allowed_m) < _NARROWEST_M:
            break

    shares = sampler.rng.uniform(0.5, 1, len(row) + 1)
    if lining.gap_m[1] == 0:  # fitted pieces touch, so only the row's ends get space
        shares[1:-1] = 0
    spaces = free_m * shares / shares.sum()
    placed = []
    y = _END_M - wall.length_m / 2
    for (piece, slot_m), space_m in zip(row, spaces, strict=False):
        placed.append(Placed(piece, float(y + space_m + slot_m / 2)))
        y += space_m + slot_m
    return placed


def _free_spans(wall: Wall, taken: list[Range]) -> list[Range]:
    """The spans of y along a `wall` that lie between those that are `taken`."""
    end = wall.length_m / 2
    start = -end
    spans = []
    for left, right in [*sorted(taken), (end, end)]:
        if min(left, end) > start:
            spans.append((start, min(left, end)))
        start = max(start, right)
    return spans


def _places_to_hang(wall: Wall, piece: Piece, placed: list[Placed]) -> list[float]:
    """Free places that are centred above another piece, or else in a free stretch of wall."""
    reach = piece.width_m / 2 + _HUNG_CLEARANCE_M
    taken = [
        (y - other.width_m / 2, y + other.width_m / 2)
        for other, y in placed
        if other.height_m > piece.bottom_m and other.bottom_m < piece.height_m
    ]
    spans = _free_spans(wall, taken)
    middles = [(left + reach, right - reach) for left, right in spans if right - left >= 2 * reach]
    centred = [y for _, y in placed if any(low <= y <= high for low, high in middles)]
    return centred or [(low + high) / 2 for low, high in middles]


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


def _stretches(wall: Wall, task: Task) -> list[Wall]:
    """The parts into which the inner walls of a `task` divide a `wall`."""
    crossings = [crossing(wall, prop) for prop in dividers(task)]
    spans = _free_spans(wall, [span for span in crossings if span])
    stretches = []
    for number, (left, right) in enumerate(spans):
        middle = wall.pose.moved(0, (left + right) / 2)
        origin = (middle.x, middle.y, 0)
        stretches.append(wall._replace(origin=origin, length_m=right - left, stretch=number))
    return stretches


def add_pieces(editor: SceneEditor, room: str, wall: Wall, placed: list[Placed]) -> None:
    """Add the pieces that are `placed` on a `wall` to the body `room` of the `editor`'s scene."""
    section_count = min(math.ceil(wall.length_m / _SECTION_M), _MOST_SECTIONS)
    sections: dict[int, Builder] = defaultdict(Builder)
    for piece, y in placed:
        section = sections[int((y / wall.length_m + 0.5) * section_count)]
        piece.add_to(section.at(wall.origin, wall.yaw).at((0, y, 0)))
    for section in sections.values():
        editor.add(editor.spec.body(room), section)


def line_walls(editor: SceneEditor, look: Look, source: Callable[[Wall], Lining]) -> None:
    """Furnish the four walls of a room.

    Args:
        editor: The scene.
        look: Its look.
        source: Gives the pieces for a wall, or for each stretch of one that inner walls divide.
    """
    extent = room_extent(look)
    for wall in extent.walls:
        sampler = look.sampler(f"{wall.side} wall")
        for stretch in _stretches(wall, look.task):
            lining = source(stretch)
            share = lining._replace(most_m=lining.most_m * stretch.length_m / wall.length_m)
            add_pieces(editor, extent.room.name, stretch, arrange(stretch, share, sampler))
