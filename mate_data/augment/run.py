"""Adds variants to a store. Which ones follows from the sources and the seed, so a run can be resumed."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mate_data.augment.reference import Reference
from mate_data.augment.variant import (
    GEOMETRIC,
    KINDS,
    TIMING,
    Rejected,
    can_be_moved,
    draw_change,
    make_variant,
)
from mate_data.episode.codec import EpisodeFile, Summary, encode
from mate_data.jobs.executor import HERE, Executor
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import whole_number

MIXED = "mixed"
MAX_VARIANTS = 1_000_000
#: How often one source is tried for one variant, before the next source takes its turn.
TRIES = 3
_TIMING_EVERY = 5


class Slot(NamedTuple):
    """One variant to be made."""

    id: str
    source: Summary
    kind: str


class Outcome(NamedTuple):
    id: str
    task: str
    kind: str
    kept: bool
    #: The reason for each attempt that was thrown away.
    rejections: list[str]
    #: False if the store had it already.
    new: bool


@dataclass
class Tally:
    """Attempts and rejections, by task and kind."""

    kept: Counter[tuple[str, str]] = field(default_factory=Counter)
    rejected: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    new: int = 0

    def add(self, outcome: Outcome) -> None:
        self.kept[outcome.task, outcome.kind] += outcome.kept
        self.rejected.update((outcome.task, outcome.kind, reason) for reason in outcome.rejections)
        self.new += outcome.new and outcome.kept

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for (task, kind), kept in sorted(self.kept.items()):
            reasons = {
                key[2]: count
                for key, count in self.rejected.most_common()
                if key[:2] == (task, kind)
            }
            attempts = kept + sum(reasons.values())
            rows.append(
                {
                    "task": task,
                    "kind": kind,
                    "attempts": attempts,
                    "kept": kept,
                    "rejections": reasons,
                }
            )
        return rows


def can_be_source(summary: Summary) -> bool:
    return summary.success and summary.provenance.get("world") == "sim"


def _slot(number: int, source: Summary, kind: str, seed: int) -> Slot:
    kind = kind if can_be_moved(source.provenance) else TIMING
    tag = hashlib.sha256(f"{source.id} {seed} {number} {kind}".encode()).hexdigest()[:10]
    return Slot(f"{source.provenance['root_id'][:100]}-v{tag}", source, kind)


def _fill(job: tuple[str, str, EpisodeFile]) -> tuple[bytes | None, list[str]]:
    variant_id, kind, file = job
    reference, rejections = Reference(file.read()), list[str]()
    rng = np.random.default_rng(list(hashlib.sha256(variant_id.encode()).digest()))
    for _ in range(TRIES):
        try:
            variant = make_variant(reference, draw_change(reference, kind, rng), variant_id, rng)
        except Rejected as reason:
            rejections.append(str(reason))
        else:
            variant.provenance["rejected_before"] = rejections
            return encode(variant), rejections
    return None, rejections


class Order:
    """That many variants of these sources, which take turns. ``mixed`` makes every fifth a timing variant."""

    def __init__(
        self, sources: Sequence[Summary], variants: int, seed: int = 0, kind: str = MIXED
    ) -> None:
        whole_number("variants", variants, 1, MAX_VARIANTS)
        if kind not in (*KINDS, MIXED):
            raise unknown("kind", kind, (*KINDS, MIXED))
        self._seed, self._spare = whole_number("seed", seed, 0, 2**64 - 1), max(variants, 3)
        if not sources:
            raise InputError(
                "The store has no source: an episode that was simulated, succeeded and is no variant."
            )
        self._turns = (
            (number, sources[index])
            for number in itertools.count()
            for index in np.random.default_rng([seed, number]).permutation(len(sources))
        )
        mix = (
            TIMING if number % _TIMING_EVERY == _TIMING_EVERY - 1 else GEOMETRIC
            for number in range(variants)
        )
        self._wanted = list(mix) if kind == MIXED else [kind] * variants

    def take_slots(self) -> list[Slot]:
        wanted, self._wanted = self._wanted, []
        return [_slot(*next(self._turns), kind, self._seed) for kind in wanted]

    def failed(self, slot: Slot) -> None:
        """Its kind passes to a later turn, so the mix stays. After as many failures as variants, the order gives up."""
        self._spare -= 1
        self._wanted += [slot.kind] * (self._spare >= 0)


def augment(
    store: EpisodeStore, orders: Sequence[Order], executor: Executor = HERE
) -> Iterator[Outcome]:
    """Make the store hold the ordered variants."""
    stored = store.summaries()
    store.prepare()
    while slots := [(order, slot) for order in orders for slot in order.take_slots()]:
        for slot in (slot for _, slot in slots if slot.id in stored):
            rejections = stored[slot.id].provenance.get("rejected_before", [])
            yield Outcome(slot.id, slot.source.task, slot.kind, True, rejections, False)
        missing = [(order, slot) for order, slot in slots if slot.id not in stored]
        jobs = ((slot.id, slot.kind, EpisodeFile.at(slot.source.path)) for _, slot in missing)
        for (content, rejections), (order, slot) in zip(
            executor.map(_fill, jobs), missing, strict=True
        ):
            if content is None:
                order.failed(slot)
            else:
                store.add_encoded(slot.id, content)
            yield Outcome(
                slot.id, slot.source.task, slot.kind, content is not None, rejections, True
            )
    store.save_index()
