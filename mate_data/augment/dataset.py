"""Builds a dataset like the MATE paper's: five tasks, 500 successes each, 36% of them sources."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np

from mate_data.augment.run import Order, Tally, augment, can_be_source
from mate_data.episode.lineage import on_evaluation_seed
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.recording.collect import Outcome, Setting, collect_each
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.statistics import is_by_people
from mate_envs.base.errors import MateError
from mate_envs.base.json_types import Json
from mate_envs.base.options import number, whole_number
from mate_envs.base.seeds import MAX_TRAINING_SEED
from mate_envs.control.walkers.finding import pinned
from mate_envs.envs.config import EnvConfig

TASKS = (
    "mate_envs/BottleRelay-v0",
    "mate_envs/BottleHandoff-v0",
    "mate_envs/CokeInFridge-v0",
    "mate_envs/BottleIntoCart-v0",
    "mate_envs/PushHospitalBed-v0",
)
EPISODES_PER_TASK = 500
SOURCE_SHARE = 0.36
MAX_SCALE = 100
#: Each source's experts get a style from these ranges.
STYLES = {"pace": (0.85, 1.15), "hesitation": (0, 1.5), "placement": (0, 0.02), "noise": (0, 0.02)}
#: Keeps the random numbers of a style apart from the others of the same seed.
_STYLE_STREAM = 4
_SEEDS_PER_BUILD = 100_000
#: The experts may fail as often as successes are wanted, and this many times more.
_SPARE_FAILURES = 10

#: Takes the name of a stage, and gives what is told its progress while it lasts.
Stage = Callable[[str], AbstractContextManager[Report]]


@dataclass
class Build:
    """What `build_dataset` did.

    Attributes:
        sources: The number of sources, by task and origin.
        failures: The experts' failures, which are not stored, by kind.
        variants: The yield of the variants.
        missing: How many episodes were wanted and could not be made.
    """

    sources: Counter[tuple[str, str]] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    variants: Tally = field(default_factory=Tally)
    missing: int = 0


def _styled_experts(seed: int) -> str:
    """The name of a driver: the experts, in the style of this seed."""
    rng = np.random.default_rng([seed, _STYLE_STREAM])
    style = [f"{name}={rng.uniform(low, high):.3f}" for name, (low, high) in STYLES.items()]
    return "expert:" + ",".join(style)


def _sources_by_people(store: EpisodeStore, task: str) -> list[str]:
    return [
        summary.id
        for summary in store.summaries().values()
        if summary.task == task
        and can_be_source(summary)
        and is_by_people(summary)
        and not on_evaluation_seed(summary)
    ]


def _collect_successes(
    store: EpisodeStore,
    wanted: Counter[str],
    options: Mapping[str, object],
    first_seed: int,
    executor: Executor,
) -> Iterator[Outcome]:
    """Run seed after seed until each task has as many successes as are wanted."""
    missing = wanted.copy()
    seeds = {task: itertools.count(first_seed) for task in wanted}
    spare_failures = wanted.total() + _SPARE_FAILURES
    while missing.total():
        starts = [(task, next(seeds[task])) for task in missing.elements()]
        settings = ((Setting(task, options, _styled_experts(seed)), seed) for task, seed in starts)
        for outcome in collect_each(settings, store, executor, keep_failures=False):
            if outcome.success:
                missing[outcome.task] -= 1
            elif spare_failures > 0:
                spare_failures -= 1
            else:
                raise MateError(
                    "The experts fail too often with these options, "
                    f"last at {outcome.id}: {outcome.failure}."
                )
            yield outcome


def _orders(
    build: Build, store: EpisodeStore, source_ids: Mapping[str, list[str]], per_task: int, seed: int
) -> list[Order]:
    """Count the sources and the variants that are missing in `build`, and order these."""
    stored = store.summaries()
    orders = []
    for ids in source_ids.values():
        sources = [stored[source_id] for source_id in sorted(ids)]
        build.sources.update((source.task, source.provenance["origin"]) for source in sources)
        if len(sources) < per_task:
            orders.append(Order(sources, per_task - len(sources), seed))
            build.missing += per_task - len(sources)
    return orders


def build_dataset(
    store: EpisodeStore,
    seed: int = 0,
    scale: float = 1.0,
    options: Mapping[str, Json] | None = None,
    executor: Executor = HERE,
    stage: Stage = lambda name: nullcontext(lambda done, total: None),
    tasks: Sequence[str] = TASKS,
) -> Build:
    """Fill a store with sources and their variants. A build that was interrupted resumes.

    People's successful episodes in the store are a task's sources. Where there are none, the
    experts make them.

    Args:
        store: The store to fill.
        seed: Decides the starts, the experts' styles and the variants.
        scale: The size relative to 500 episodes per task.
        options: Options of the environments in which the experts drive.
        executor: Where the simulations run.
        stage: Is told the progress of the sources, and then that of the variants.
        tasks: The full ids of the tasks.

    Returns:
        The counts of what the dataset holds, and of what went wrong.
    """
    seed = whole_number("seed", seed, 0, MAX_TRAINING_SEED // _SEEDS_PER_BUILD - 1)
    scale = number("scale", scale, 0.001, MAX_SCALE)
    options = options or {}
    per_task = max(2, round(EPISODES_PER_TASK * scale))
    source_ids = {task: _sources_by_people(store, task) for task in tasks}
    build = Build()

    scripted_tasks = [task for task in tasks if not source_ids[task]]
    for task in scripted_tasks:
        EnvConfig(task, options).simulation.layout.require_walker("A dataset with variants")
    wanted = Counter(dict.fromkeys(scripted_tasks, round(SOURCE_SHARE * per_task)))
    first_seed = _SEEDS_PER_BUILD * seed
    with executor.kept_open() as kept:
        with stage("Recording sources") as report:
            recorded = 0
            for outcome in _collect_successes(store, wanted, pinned(options), first_seed, kept):
                if outcome.success:
                    source_ids[outcome.task].append(outcome.id)
                    recorded += 1
                else:
                    build.failures[outcome.failure] += 1
                report(recorded, wanted.total())

        orders = _orders(build, store, source_ids, per_task, seed)
        ordered = build.missing
        with stage("Making variants") as report:
            for variant in augment(store, orders, kept):
                build.variants.add(variant)
                if variant.kept:
                    build.missing -= 1
                report(ordered - build.missing, ordered)
    return build
