"""Which episodes of a store to take, and in which order."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from mate_data.episode.codec import Summary
from mate_data.episode.lineage import family_order, on_evaluation_seed, root_of, start_of
from mate_data.episode.provenance import options_of
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.statistics import operators_of, outcome_of, walker_name
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import number
from mate_envs.control.walkers.finding import FALCON, find_walker, name_of
from mate_envs.robot.hardware import DEFAULT_HARDWARE
from mate_envs.tasks.registry import find_task

OUTCOMES = ("all", "success", "failure")
ORIGINS = ("human", "mixed", "scripted", "policy", "variant")
SPLITS = ("all", "train", "validation")
_IDS_NAMED = 3


def _rank(start: str) -> bytes:
    return hashlib.sha256(start.encode()).digest()


def _held_count(starts: int, share: float) -> int:
    """At least one start, but never all."""
    return max(0, min(starts - 1, max(1, round(share * starts))))


def _held_starts(episodes: Collection[Summary], share: float) -> list[str]:
    """Starts with a success get their share first, so that an export of successes has both sides too."""
    starts = {start_of(summary) for summary in episodes}
    solved = {start_of(summary) for summary in episodes if summary.success}
    held = sorted(solved, key=_rank)[: _held_count(len(solved), share)]
    missing = _held_count(len(starts), share) - len(held)
    return held + sorted(starts - solved, key=_rank)[:missing]


def _definition_of(summary: Summary) -> str:
    return str(summary.provenance.get("task_sha256") or "")


def check_one_definition(episodes: Collection[Summary]) -> None:
    """Refuse episodes that share a task's id, but were recorded with different definitions of that task."""
    by_task: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for summary in episodes:
        if definition := _definition_of(summary):
            by_task[summary.task][definition].append(summary.id)
    for task, definitions in by_task.items():
        if len(definitions) > 1:
            listed = "; ".join(
                f"{sha256[:12]} ({_some(ids)})" for sha256, ids in definitions.items()
            )
            raise InputError(
                f"The episodes of {task} come from {len(definitions)} different definitions of that task: {listed}. "
                "Choose one with --task-sha256."
            )


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _IDS_NAMED} more" if len(ids) > _IDS_NAMED else ""
    return ", ".join(ids[:_IDS_NAMED]) + more


@dataclass
class LeftOut:
    """The episodes that match a selection in all but their seed or their outcome. Each is counted once."""

    evaluation_seeds: int = 0
    #: By ``success`` or the kind of failure.
    outcomes: Counter[str] = field(default_factory=Counter)

    @property
    def episodes(self) -> int:
        """How many there are in all."""
        return self.evaluation_seeds + self.outcomes.total()

    def sentences(self) -> list[str]:
        """For each reason: how many, and the option that takes them."""
        sentences = []
        if self.outcomes:
            kinds = ", ".join(f"{count} {kind}" for kind, count in self.outcomes.most_common())
            sentences.append(
                f"Left out {self.outcomes.total()} by outcome ({kinds}); --outcome all takes them."
            )
        if self.evaluation_seeds:
            sentences.append(
                f"Left out {self.evaluation_seeds} on evaluation seeds; --evaluation-seeds takes them."
            )
        return sentences


def _recorded_options(summary: Summary) -> dict[str, Any]:
    """With those that an episode leaves out where they have their default."""
    resolved = {"walker": walker_name(summary), "action_mode": summary.layout.mode}
    return asdict(DEFAULT_HARDWARE) | options_of(summary.provenance) | resolved


@dataclass(frozen=True)
class Selection:
    """Where several origins or operators are given, any one of them will do."""

    task: str | None = None
    outcome: str = "all"
    #: Options of the task or the environment that an episode must have been recorded with.
    options: Mapping[str, Any] = field(default_factory=dict)
    origins: Sequence[str] = ()
    operators: Sequence[str] = ()
    #: The share of each task's starts that is held out.
    validation: float = 0.0
    split: str = "all"
    #: Whether to take episodes on evaluation seeds, and their variants.
    evaluation_seeds: bool = False
    #: Take only this definition of a user's own task. The first digits of the hash will do.
    task_sha256: str = ""

    def __post_init__(self) -> None:
        for what, values, valid in (
            ("outcome", [self.outcome], OUTCOMES),
            ("origin", self.origins, ORIGINS),
            ("split", [self.split], SPLITS),
        ):
            for value in set(values) - set(valid):
                raise unknown(what, value, valid)
        if not number("validation", self.validation, 0, 0.9) and self.split != "all":
            raise InputError(
                f"The split {self.split} needs a share of starts to hold out, such as --validation 0.1."
            )

    def held_out(self, store: EpisodeStore) -> set[str]:
        """The roots of the validation families. They depend on the store and the share, and on no other selection."""
        if not self.validation:
            return set()
        episodes = store.summaries().values()
        groups = defaultdict(list)
        for summary in episodes:
            groups[summary.task, on_evaluation_seed(summary)].append(summary)
        starts = {
            start for group in groups.values() for start in _held_starts(group, self.validation)
        }
        return {root_of(summary) for summary in episodes if start_of(summary) in starts}

    def of(self, store: EpisodeStore) -> list[Summary]:
        """Family by family, each source before its variants, and the validation families last."""
        held = self.held_out(store)
        chosen, left_out = self._sift(self._matching(store, held))
        if not chosen:
            count = len(store.summaries())
            problem = f"None of the {count} episodes in {store.folder} is selected."
            raise InputError(" ".join([problem, *left_out.sentences()]))
        return sorted(chosen, key=lambda summary: (root_of(summary) in held, family_order(summary)))

    def left_out(self, store: EpisodeStore) -> LeftOut:
        """What ``of`` leaves out for its seed or its outcome."""
        return self._sift(self._matching(store, self.held_out(store)))[1]

    def _sift(self, episodes: Sequence[Summary]) -> tuple[list[Summary], LeftOut]:
        chosen = []
        left_out = LeftOut()
        for summary in episodes:
            if on_evaluation_seed(summary) and not self.evaluation_seeds:
                left_out.evaluation_seeds += 1
            elif self.outcome not in ("all", "success" if summary.success else "failure"):
                left_out.outcomes[outcome_of(summary)] += 1
            else:
                chosen.append(summary)
        return chosen, left_out

    def _matching(self, store: EpisodeStore, held: Collection[str]) -> list[Summary]:
        """The episodes that match in all but their seed and their outcome."""
        stored = list(store.summaries().values())
        if not stored:
            raise InputError(f"{store.folder} holds no episodes.")
        task = self._task_id(stored)
        self._check_operators(stored)
        options = self._wanted_options(stored)

        def matches(summary: Summary) -> bool:
            return (
                task in (None, summary.task)
                and _definition_of(summary).startswith(self.task_sha256)
                and self.split in ("all", "validation" if root_of(summary) in held else "train")
                and options.items() <= _recorded_options(summary).items()
                and (not self.origins or summary.provenance["origin"] in self.origins)
                and (not self.operators or bool(set(self.operators) & set(operators_of(summary))))
            )

        return list(filter(matches, stored))

    def _task_id(self, stored: Sequence[Summary]) -> str | None:
        """A task that is not installed can be named by its full id."""
        if self.task is None or any(summary.task == self.task for summary in stored):
            return self.task
        return find_task(self.task).id

    def _check_operators(self, stored: Sequence[Summary]) -> None:
        known = {name for summary in stored for name in operators_of(summary)}
        if strangers := sorted(set(self.operators) - known):
            raise unknown("operator", strangers[0], sorted(known))

    def _wanted_options(self, stored: Sequence[Summary]) -> dict[str, Any]:
        """The options as episodes record them: a walker goes by its name or its hash."""
        options = dict(self.options)
        recorded = {name for summary in stored for name in _recorded_options(summary)}
        if misspelt := sorted(options.keys() - recorded):
            raise unknown("option of the stored episodes", misspelt[0], sorted(recorded))
        if "walker" in options and options["walker"] not in (FALCON, *map(walker_name, stored)):
            options["walker"] = name_of(find_walker(options["walker"]).sha256)
        return options
