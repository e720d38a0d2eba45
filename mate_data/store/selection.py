"""Which episodes of a store to take, and in which order."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from mate_data.episode.codec import Summary
from mate_data.episode.lineage import family_order, on_evaluation_seed, root_of
from mate_data.episode.provenance import options_of
from mate_data.episode.pseudonyms import pseudonym_key
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.split import validation_roots
from mate_data.store.statistics import Operators, outcome_of, pseudonyms_of, walker_name
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import number
from mate_envs.control.walkers.finding import FALCON, find_walker, name_of
from mate_envs.robot.actions import STANDARD
from mate_envs.robot.hardware import DEFAULT_HARDWARE
from mate_envs.sim.wording import DEFAULT
from mate_envs.tasks.registry import find_task

OUTCOMES = ("all", "success", "failure")
ORIGINS = ("human", "mixed", "scripted", "policy", "variant")
SPLITS = ("all", "train", "validation")
_MOST_VALIDATION = 0.9
_IDS_NAMED = 3


def _definition_of(summary: Summary) -> str:
    return str(summary.provenance.get("task_sha256") or "")


def _first_few(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _IDS_NAMED} more" if len(ids) > _IDS_NAMED else ""
    return ", ".join(ids[:_IDS_NAMED]) + more


def check_one_definition(episodes: Collection[Summary]) -> None:
    """Refuse `episodes` that share a task's id, but not the definition of that task."""
    by_task: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for summary in episodes:
        if definition := _definition_of(summary):
            by_task[summary.task][definition].append(summary.id)
    for task, definitions in by_task.items():
        if len(definitions) > 1:
            listed = [f"{sha256[:12]} ({_first_few(ids)})" for sha256, ids in definitions.items()]
            raise InputError(
                f"The episodes of {task} come from {len(definitions)} different definitions of "
                f"that task: {'; '.join(listed)}. Choose one with --task-sha256."
            )


@dataclass
class LeftOut:
    """The episodes that match a selection in all but their seed or their outcome.

    Attributes:
        evaluation_seeds: How many are on evaluation seeds.
        outcomes: How many others there are, by `"success"` or the kind of failure.
    """

    evaluation_seeds: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)

    @property
    def episodes(self) -> int:
        """How many there are in all."""
        return self.evaluation_seeds + self.outcomes.total()

    def sentences(self) -> list[str]:
        """Returns a sentence for each reason: how many, and the option that takes them."""
        sentences = []
        if self.outcomes:
            kinds = ", ".join(f"{count} {kind}" for kind, count in self.outcomes.most_common())
            sentences.append(
                f"Left out {self.outcomes.total()} by outcome ({kinds}); --outcome all takes them."
            )
        if self.evaluation_seeds:
            sentences.append(
                f"Left out {self.evaluation_seeds} on evaluation seeds; "
                "--evaluation-seeds takes them."
            )
        return sentences


def _recorded_options(summary: Summary) -> JsonObject:
    """With those that an episode leaves out where they have their default."""
    defaults = {
        **asdict(DEFAULT_HARDWARE),
        "action_mode": STANDARD.mode,
        "object": None,
        "obstacles": 0,
        "wording": DEFAULT,
    }
    return {**defaults, **options_of(summary.provenance), "walker": walker_name(summary)}


@dataclass(frozen=True)
class Selection:
    """Conditions that an episode must meet, all together.

    Attributes:
        task: A task's name or id. None takes every task.
        outcome: `"all"`, `"success"` or `"failure"`.
        options: Options of the task or the environment that it must have been recorded with.
        origins: If any are given, it must have one of these origins.
        operators: If any are given, one of these operators must have taken part. The letter case
            and the Unicode form of a pseudonym do not matter.
        validation: The share of each task's starts that is held out.
        split: `"all"`, `"train"` or `"validation"`.
        evaluation_seeds: Whether to take episodes on evaluation seeds, and their variants.
        task_sha256: Take only this definition of a user's own task. Its first digits will do.
    """

    task: str | None = None
    outcome: str = "all"
    options: Mapping[str, object] = field(default_factory=dict)
    origins: Sequence[str] = ()
    operators: Sequence[str] = ()
    validation: float = 0.0
    split: str = "all"
    evaluation_seeds: bool = False
    task_sha256: str = ""

    def __post_init__(self) -> None:
        if self.outcome not in OUTCOMES:
            raise unknown("outcome", self.outcome, OUTCOMES)
        for origin in self.origins:
            if origin not in ORIGINS:
                raise unknown("origin", origin, ORIGINS)
        if self.split not in SPLITS:
            raise unknown("split", self.split, SPLITS)
        share = number("validation", self.validation, 0, _MOST_VALIDATION)
        if share == 0 and self.split != "all":
            raise InputError(
                f"The split {self.split} needs a share of starts to hold out, "
                "such as --validation 0.1."
            )

    def held_out(self, store: EpisodeStore) -> set[str]:
        """Returns the roots of the validation families of `store`, whatever else is selected."""
        if not self.validation:
            return set()
        return validation_roots(store.summaries().values(), self.validation)

    def of(self, store: EpisodeStore) -> list[Summary]:
        """Select episodes.

        Args:
            store: The store to select from.

        Returns:
            The episodes family by family, each source before its variants, and the validation
            families last.

        Raises:
            InputError: If none is selected.
        """
        held = self.held_out(store)
        chosen, left_out = self._by_seed_and_outcome(self._matching(store, held))
        if not chosen:
            count = len(store.summaries())
            problem = f"None of the {count} episodes in {store.folder} is selected."
            reasons = [*self._unmatched_options(store), *left_out.sentences()]
            raise InputError(" ".join([problem, *reasons]))
        return sorted(chosen, key=lambda summary: (root_of(summary) in held, family_order(summary)))

    def left_out(self, store: EpisodeStore) -> LeftOut:
        """Returns what `of` leaves out of `store` for its seed or its outcome."""
        matching = self._matching(store, self.held_out(store))
        _, left_out = self._by_seed_and_outcome(matching)
        return left_out

    def _unmatched_options(self, store: EpisodeStore) -> list[str]:
        """A sentence for each wanted option whose value no episode has."""
        stored = list(store.summaries().values())
        recorded = [_recorded_options(summary) for summary in stored]
        sentences = []
        for name, wanted in self._wanted_options(stored).items():
            values = [options[name] for options in recorded if name in options]
            if wanted not in values:
                texts = sorted({json.dumps(value, ensure_ascii=False) for value in values})
                sentences.append(f"They were recorded with {name} {_first_few(texts)}.")
        return sentences

    def _by_seed_and_outcome(self, episodes: Sequence[Summary]) -> tuple[list[Summary], LeftOut]:
        chosen = []
        left_out = LeftOut()
        for summary in episodes:
            outcome = "success" if summary.success else "failure"
            if on_evaluation_seed(summary) and not self.evaluation_seeds:
                left_out.evaluation_seeds += 1
            elif self.outcome not in ("all", outcome):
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
            split = "validation" if root_of(summary) in held else "train"
            return (
                task in (None, summary.task)
                and _definition_of(summary).startswith(self.task_sha256)
                and self.split in ("all", split)
                and options.items() <= _recorded_options(summary).items()
                and (not self.origins or summary.provenance["origin"] in self.origins)
                and (not self.operators or self._has_operator(summary))
            )

        return [summary for summary in stored if matches(summary)]

    def _has_operator(self, summary: Summary) -> bool:
        wanted = {pseudonym_key(name) for name in self.operators}
        return any(pseudonym_key(name) in wanted for name in pseudonyms_of(summary))

    def _task_id(self, stored: Sequence[Summary]) -> str | None:
        """A task that is not installed can be named by its full id."""
        if self.task is None or any(summary.task == self.task for summary in stored):
            return self.task
        return find_task(self.task).id

    def _check_operators(self, stored: Sequence[Summary]) -> None:
        known = Operators(stored)
        if misspelt := sorted(name for name in self.operators if name not in known):
            raise unknown("operator", misspelt[0], known.names)

    def _wanted_options(self, stored: Sequence[Summary]) -> dict[str, object]:
        """The options as episodes record them: a walker goes by its name or its hash."""
        options = dict(self.options)
        recorded = {name for summary in stored for name in _recorded_options(summary)}
        if misspelt := sorted(options.keys() - recorded):
            raise unknown("option of the stored episodes", misspelt[0], sorted(recorded))
        if "walker" in options:
            walker_names = [FALCON, *(walker_name(summary) for summary in stored)]
            if options["walker"] not in walker_names:
                options["walker"] = name_of(find_walker(options["walker"]).sha256)
        return options
