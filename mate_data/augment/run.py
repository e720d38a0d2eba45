"""Adds variants to a store. Their ids follow from the sources and the seed, so a run can resume."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

import numpy as np

from mate_data.augment.reference import Reference
from mate_data.augment.variant import (
    GEOMETRIC,
    KINDS,
    TIMING,
    Rejected,
    can_be_moved,
    make_variant,
    sample_change,
)
from mate_data.episode.codec import EpisodeFile, Summary, encode
from mate_data.jobs.executor import HERE, SIMULATIONS_PER_WORKER, Executor
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import whole_number

MIXED = "mixed"
MAX_VARIANTS = 1_000_000
#: How often one source is tried for one variant, before the next source takes its turn.
TRIES = 3
_TIMING_EVERY = 5
_FEWEST_SPARE_TURNS = 3
#: So much of its root's id goes into a variant's, which must stay within the limit for ids.
_ROOT_ID_CHARACTERS = 100


class Turn(NamedTuple):
    """A source's turn to give one variant.

    Attributes:
        id: The variant's id.
        source: The source.
        kind: `"geometric"` or `"timing"`.
    """

    id: str
    source: Summary
    kind: str


class Outcome(NamedTuple):
    """What came of one turn.

    Attributes:
        id: The variant's id.
        task: The task's id.
        kind: `"geometric"` or `"timing"`.
        kept: Whether an attempt passed the checks, so that the store has the variant.
        rejections: The reason for each attempt that was thrown away.
        new: False if the store had it already.
    """

    id: str
    task: str
    kind: str
    kept: bool
    rejections: list[str]
    new: bool


class YieldRow(TypedDict):
    """The yield of one kind of variant of one task. `rejections` counts by reason."""

    task: str
    kind: str
    attempts: int
    kept: int
    rejections: dict[str, int]


@dataclass
class Tally:
    """Counts the outcomes of a run.

    Attributes:
        kept: Variants by task and kind.
        rejected: Attempts by task, kind and reason.
        new: How many of the variants were made in this run.
    """

    kept: Counter[tuple[str, str]] = field(default_factory=Counter)
    rejected: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    new: int = 0

    def add(self, outcome: Outcome) -> None:
        """Count one `outcome`."""
        self.kept[outcome.task, outcome.kind] += int(outcome.kept)
        for reason in outcome.rejections:
            self.rejected[outcome.task, outcome.kind, reason] += 1
        if outcome.new and outcome.kept:
            self.new += 1

    def rows(self) -> list[YieldRow]:
        """Returns the counts as a table, with the most common reasons first."""
        rows = []
        for (task, kind), kept in sorted(self.kept.items()):
            reasons = {
                reason: count
                for (its_task, its_kind, reason), count in self.rejected.most_common()
                if (its_task, its_kind) == (task, kind)
            }
            attempts = kept + sum(reasons.values())
            row = YieldRow(task=task, kind=kind, attempts=attempts, kept=kept, rejections=reasons)
            rows.append(row)
        return rows


def can_be_source(summary: Summary) -> bool:
    """Whether the episode of `summary` was simulated with a walker, and succeeded."""
    is_simulated = summary.provenance.get("world") == "sim"
    return summary.success and is_simulated and summary.layout.has_walker


def _kinds(variants: int, kind: str) -> list[str]:
    if kind != MIXED:
        return [kind] * variants
    numbers = range(1, variants + 1)
    return [TIMING if number % _TIMING_EVERY == 0 else GEOMETRIC for number in numbers]


def _shuffled_rounds(sources: Sequence[Summary], seed: int) -> Iterator[tuple[int, Summary]]:
    """Every source once per round, with the number of the round, without end."""
    for round_number in itertools.count():
        rng = np.random.default_rng([seed, round_number])
        for index in rng.permutation(len(sources)):
            yield round_number, sources[index]


class Order:
    """A request for variants of some sources, which take turns.

    Args:
        sources: The episodes to make variants of.
        variants: How many to make, over all sources together.
        seed: Decides the order of the sources, and the changes.
        kind: `"geometric"`, `"timing"`, or `"mixed"`, where every fifth is a timing variant.
    """

    def __init__(
        self, sources: Sequence[Summary], variants: int, seed: int = 0, kind: str = MIXED
    ) -> None:
        whole_number("variants", variants, 1, MAX_VARIANTS)
        if kind not in (*KINDS, MIXED):
            raise unknown("kind", kind, (*KINDS, MIXED))
        self._seed = whole_number("seed", seed, 0, 2**64 - 1)
        if not sources:
            raise InputError(
                "The store has no source: an episode that was simulated, succeeded and is no "
                "variant. A source needs a walker, and action_mode='joints' has none."
            )
        self._rounds = _shuffled_rounds(sources, seed)
        self._wanted_kinds = _kinds(variants, kind)
        self._spare_turns = max(variants, _FEWEST_SPARE_TURNS)

    def next_turns(self) -> list[Turn]:
        """Returns a turn for each variant that is still wanted."""
        turns = [self._next_turn(kind) for kind in self._wanted_kinds]
        self._wanted_kinds = []
        return turns

    def _next_turn(self, kind: str) -> Turn:
        round_number, source = next(self._rounds)
        if not can_be_moved(source.provenance):
            kind = TIMING
        key = f"{source.id} {self._seed} {round_number} {kind}"
        tag = hashlib.sha256(key.encode()).hexdigest()[:10]
        root_id = source.provenance["root_id"][:_ROOT_ID_CHARACTERS]
        return Turn(f"{root_id}-v{tag}", source, kind)

    def failed(self, turn: Turn) -> None:
        """Pass the kind of a failed `turn` on to a later one, so that the mix stays.

        After as many failures as variants, the order gives up.
        """
        if self._spare_turns > 0:
            self._spare_turns -= 1
            self._wanted_kinds.append(turn.kind)


class _Job(NamedTuple):
    variant_id: str
    kind: str
    source: EpisodeFile


class _Result(NamedTuple):
    #: The variant's file, or None if every attempt was rejected.
    content: bytes | None
    rejections: list[str]


def _take_turn(job: _Job) -> _Result:
    reference = Reference(job.source.read())
    seed = hashlib.sha256(job.variant_id.encode()).digest()
    rng = np.random.default_rng(list(seed))
    rejections: list[str] = []
    for _ in range(TRIES):
        change = sample_change(reference, job.kind, rng)
        try:
            variant = make_variant(reference, change, job.variant_id, rng)
        except Rejected as reason:
            rejections.append(str(reason))
        else:
            variant.provenance["rejected_before"] = rejections
            return _Result(encode(variant), rejections)
    return _Result(None, rejections)


def augment(
    store: EpisodeStore, orders: Sequence[Order], executor: Executor = HERE
) -> Iterator[Outcome]:
    """Make the store hold the ordered variants. Those that it has already are not made again.

    Args:
        store: Where the variants go.
        orders: Which variants are wanted.
        executor: Where the simulations run.

    Yields:
        The outcome of each turn.
    """
    with executor.kept_open() as kept:  # for the turns that take the place of failed ones
        yield from _take_turns(store, orders, kept)
    store.save_index()


def _take_turns(
    store: EpisodeStore, orders: Sequence[Order], executor: Executor
) -> Iterator[Outcome]:
    stored = store.summaries()
    store.prepare()
    while turns := [(order, turn) for order in orders for turn in order.next_turns()]:
        missing = []
        for order, turn in turns:
            if turn.id in stored:
                rejections = stored[turn.id].provenance.get("rejected_before", [])
                yield Outcome(turn.id, turn.source.task, turn.kind, True, rejections, new=False)
            else:
                missing.append((order, turn))

        jobs = (_Job(turn.id, turn.kind, EpisodeFile.at(turn.source.path)) for _, turn in missing)
        results = executor.map(_take_turn, jobs, SIMULATIONS_PER_WORKER)
        for result, (order, turn) in zip(results, missing, strict=True):
            if result.content is None:
                order.failed(turn)
            else:
                store.add_encoded(turn.id, result.content)
            kept = result.content is not None
            yield Outcome(turn.id, turn.source.task, turn.kind, kept, result.rejections, new=True)
