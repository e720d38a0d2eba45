"""Which episodes of a store to take, and in which order."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mate_data.census import operators_of, walker_name
from mate_data.codec import Summary
from mate_data.lineage import family_order, root_of
from mate_data.provenance import options_of
from mate_data.store import EpisodeStore
from mate_envs.errors import InputError, unknown
from mate_envs.options import number
from mate_envs.registry import find_task
from mate_envs.walkers.finding import FALCON, find_walker, name_of

OUTCOMES = ("all", "success", "failure")
ORIGINS = ("human", "mixed", "scripted", "policy", "variant")
SPLITS = ("all", "train", "validation")


def _rank(root_id: str) -> bytes:
    return hashlib.sha256(root_id.encode()).digest()


@dataclass(frozen=True)
class Selection:
    """Where several origins or operators are given, any one of them will do."""

    task: str | None = None
    outcome: str = "all"
    #: Options of the task or the environment that an episode must have been recorded with.
    options: Mapping[str, Any] = field(default_factory=dict)
    origins: Sequence[str] = ()
    operators: Sequence[str] = ()
    #: The share of each task's families that is held out.
    validation: float = 0.0
    split: str = "all"

    def __post_init__(self) -> None:
        for what, values, valid in (
            ("outcome", [self.outcome], OUTCOMES),
            ("origin", self.origins, ORIGINS),
            ("split", [self.split], SPLITS),
        ):
            for value in set(values) - set(valid):
                raise unknown(what, value, valid)
        if not number("validation", self.validation, 0, 0.9) and self.split != "all":
            raise InputError(f"The split {self.split} needs a share of families to hold out, such as --validation 0.1.")

    def held_out(self, store: EpisodeStore) -> set[str]:
        """The roots of the validation families. They depend on the store and the share, and on no other selection."""
        held: set[str] = set()
        episodes = store.summaries().values()
        for task in {summary.task for summary in episodes} if self.validation else ():
            roots = sorted({root_of(summary) for summary in episodes if summary.task == task}, key=_rank)
            held.update(roots[: min(len(roots) - 1, max(1, round(self.validation * len(roots))))])
        return held

    def _takes(self, summary: Summary, task: str | None, options: Mapping[str, Any]) -> bool:
        return (
            task in (None, summary.task)
            and self.outcome in ("all", OUTCOMES[2 - summary.success])
            and options.items() <= (options_of(summary.provenance) | {"walker": walker_name(summary)}).items()
            and (not self.origins or summary.provenance["origin"] in self.origins)
            and (not self.operators or bool(set(self.operators) & set(operators_of(summary))))
        )

    def of(self, store: EpisodeStore) -> list[Summary]:
        """Family by family, each source before its variants, and the validation families last."""
        stored, held = list(store.summaries().values()), self.held_out(store)
        if not stored:
            raise InputError(f"{store.folder} holds no episodes.")
        task = self.task if self.task is None or any(s.task == self.task for s in stored) else find_task(self.task).id
        known = sorted({name for summary in stored for name in operators_of(summary)}) if self.operators else []
        for name in set(self.operators) - set(known):
            raise unknown("operator", name, known)
        options = dict(self.options)
        recorded = {"walker", *(name for each in stored for name in options_of(each.provenance))} if options else set()
        for name in sorted(options.keys() - recorded):
            raise unknown("option of the stored episodes", name, sorted(recorded))
        if "walker" in options and options["walker"] not in (FALCON, *map(walker_name, stored)):
            options["walker"] = name_of(find_walker(options["walker"]).sha256)
        in_split = (s for s in stored if self.split in ("all", SPLITS[1 + (root_of(s) in held)]))
        chosen = [s for s in in_split if self._takes(s, task, options)]
        if not chosen:
            raise InputError(f"None of the {len(stored)} episodes in {store.folder} is selected.")
        return sorted(chosen, key=lambda s: (root_of(s) in held, family_order(s)))
