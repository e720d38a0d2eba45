"""Puts small things on a task's tables. They are rendered, and nothing collides with them."""

from collections import Counter
from collections.abc import Sequence

from mate_envs.rendering.looks.clutter.catalogue import Kind, Size, decoys, suitable
from mate_envs.rendering.looks.clutter.own_things import OwnThings
from mate_envs.rendering.looks.clutter.placement import TableTop
from mate_envs.rendering.looks.clutter.things.parts import Kit
from mate_envs.rendering.looks.clutter.zones import needed_zones
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.measures import measure, standard_tables
from mate_envs.rendering.looks.modelling.piece import Piece
from mate_envs.rendering.looks.sampler import Families, Sampler
from mate_envs.rendering.looks.wording import could_be_called, instruction_words
from mate_envs.scene.props import Lane, Spot
from mate_envs.sim.colour_words import loose_colour_words
from mate_envs.sim.start import Range
from mate_envs.tasks.rules import BLUE, GREEN

#: After this many things of a size have found no place, only smaller ones are tried.
_MISSES = {Size.TALL: 2, Size.LOW: 3, Size.TINY: 10}
#: The number of things on a table, with those that are not tiny counted twice, is at most this.
_CROWDED = 38
_TALL_SHARE = (0.35, 0.7)
_TALL_SHARE_WITH_DECOYS = (0.7, 1.0)


def _count(look: Look, sampler: Sampler) -> int:
    if look.config.clutter is not None:
        return look.config.clutter
    if look.has_plain_room:
        return 0
    return sampler.integer(0, 7) if look.is_randomized else sampler.integer(3, 6)


class _Stock:
    """Makes an episode's clutter, but nothing that one of the instructions' `words` names."""

    def __init__(self, look: Look, words: set[str]) -> None:
        marks = [prop.colour for prop in look.task.props if isinstance(prop, Spot | Lane)]
        self._kit = Kit(look.sampler("clutter"), [BLUE, GREEN, *marks])
        room = look.room
        self._kinds = {size: suitable(size, room, words) for size in Size}
        if look.has_decoys:
            self._kinds[Size.TALL] = decoys(words)
        self._own = OwnThings(look, words)
        self._uses: Counter[Kind] = Counter()
        self._named_colours = loose_colour_words(look.task)

    def _least_used(self, kinds: Sequence[Kind]) -> list[Kind]:
        fewest = min((self._uses[kind] for kind in kinds), default=0)
        return [kind for kind in kinds if self._uses[kind] == fewest]

    def sample(self, size: Size) -> Piece | None:
        """Returns a thing of that `size`, or None if the instructions rule it out."""
        piece = self._sample_by_kind(size)
        materials = piece.thing.parts if piece and self._named_colours else {}
        is_named = any(could_be_called(material, self._named_colours) for material in materials)
        return None if is_named else piece

    def _sample_by_kind(self, size: Size) -> Piece | None:
        sampler = self._kit.sampler
        if own := self._own.sample(size, sampler):
            return own
        kinds = self._kinds[size]
        if not (kinds.unseen if sampler.unseen else kinds.usual):
            return None
        fresh = Families(self._least_used(kinds.usual), self._least_used(kinds.unseen))
        kind = sampler.family(fresh)
        self._uses[kind] += 1
        thing = Builder()
        kind.family(thing, self._kit)
        return Piece.of(thing)


def _fill(top: TableTop, count: int, tall_share: Range, stock: _Stock, sampler: Sampler) -> None:
    """Tall things come first, since few places are free for them."""
    large_count = min(count, _CROWDED - count)
    tall_count = round(large_count * sampler.uniform(*tall_share))
    for size, total in ((Size.TALL, tall_count), (Size.LOW, large_count), (Size.TINY, count)):
        misses = 0
        while len(top.footprints) < total and misses < _MISSES[size]:
            piece = stock.sample(size)
            if piece is None or not top.place(piece, sampler):
                misses += 1


def lay_clutter(editor: SceneEditor, look: Look) -> dict[str, TableTop]:
    """Sample the clutter of a look, without adding it to the scene.

    A table gets as many things as the look asks for, and smaller ones as it fills up. If not even
    a coin finds a place, it gets fewer.

    Args:
        editor: The scene.
        look: The episode's look.

    Returns:
        The top of each `Table` that has clutter, by its name.
    """
    stock = _Stock(look, instruction_words(look.task, editor.spec))
    tall_share = _TALL_SHARE_WITH_DECOYS if look.has_decoys else _TALL_SHARE
    tops = {}
    for table in standard_tables(editor.spec, look.task):
        sampler = look.sampler(f"clutter on {table.name}")
        count = _count(look, sampler)
        if count:
            body = editor.spec.body(table.name)
            zones = needed_zones(editor.spec, look.task, table, with_hands=not look.has_decoys)
            tops[table.name] = TableTop(measure(body)[0].size[:2], zones)
            _fill(tops[table.name], count, tall_share, stock, sampler)
    return tops


def add_clutter(editor: SceneEditor, look: Look) -> None:
    """Put the clutter of the `look` on the task's tables in the `editor`'s scene."""
    for name, top in lay_clutter(editor, look).items():
        editor.add(editor.spec.body(name), top.clutter)
