"""Builds a dataset of the MATE paper's size and make-up: five tasks, 500 successes each, 36% of them sources."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mate_data.augment.run import Order, Tally, augment, can_be_source
from mate_data.episode.lineage import on_evaluation_seed
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.recording.collect import Outcome, Setting, collect_each
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.statistics import is_by_people
from mate_envs.base.errors import MateError
from mate_envs.base.options import number, whole_number
from mate_envs.base.seeds import MAX_TRAINING_SEED
from mate_envs.control.walkers.finding import pinned
from mate_envs.envs.parallel import TeamEnv

TASKS = tuple(
    f"mate_envs/{name}-v0"
    for name in (
        "BottleRelay",
        "BottleHandoff",
        "CokeInFridge",
        "BottleIntoCart",
        "PushHospitalBed",
    )
)
EPISODES_PER_TASK, SOURCE_SHARE, MAX_SCALE = 500, 0.36, 100
_SEEDS_PER_BUILD = 100_000
#: Each source's experts get a style from these ranges.
STYLES = {"pace": (0.85, 1.15), "hesitation": (0, 1.5), "placement": (0, 0.02), "noise": (0, 0.02)}


@dataclass
class Build:
    """Sources by task and origin, the experts' failures, which are not stored, and the variants' yield."""

    sources: Counter[tuple[str, str]] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    variants: Tally = field(default_factory=Tally)
    #: Episodes that were wanted and could not be made.
    missing: int = 0


def styled(task: str, options: Mapping[str, Any], seed: int) -> Setting:
    rng = np.random.default_rng([seed, 4])
    return Setting(
        task,
        options,
        "expert:" + ",".join(f"{name}={rng.uniform(*span):.3f}" for name, span in STYLES.items()),
    )


def _by_people(store: EpisodeStore, task: str) -> list[str]:
    sources = (
        each for each in store.summaries().values() if each.task == task and can_be_source(each)
    )
    return [each.id for each in sources if is_by_people(each) and not on_evaluation_seed(each)]


def _scripted(
    store: EpisodeStore,
    wanted: Counter[str],
    options: Mapping[str, Any],
    first_seed: int,
    executor: Executor,
) -> Iterator[Outcome]:
    """Run seed after seed until each task has that many successes."""
    seeds, spare = {task: itertools.count(first_seed) for task in wanted}, wanted.total() + 10
    while wanted := +wanted:
        jobs = [(task, next(seeds[task])) for task in wanted.elements()]
        settings = ((styled(task, options, seed), seed) for task, seed in jobs)
        for outcome in collect_each(settings, store, executor, keep_failures=False):
            wanted[outcome.task] -= outcome.success
            if (spare := spare - (not outcome.success)) < 0:
                raise MateError(
                    f"The experts fail too often with these options, last at {outcome.id}: {outcome.failure}."
                )
            yield outcome


def build_dataset(
    store: EpisodeStore,
    seed: int = 0,
    scale: float = 1.0,
    options: Mapping[str, Any] | None = None,
    executor: Executor = HERE,
    report: Report = lambda done, total: None,
    tasks: Sequence[str] = TASKS,
) -> Build:
    """People's successful episodes in the store are a task's sources. Where there are none, experts make them."""
    first_seed = _SEEDS_PER_BUILD * whole_number(
        "seed", seed, 0, MAX_TRAINING_SEED // _SEEDS_PER_BUILD - 1
    )
    size, build = (
        max(2, round(EPISODES_PER_TASK * number("scale", scale, 0.001, MAX_SCALE))),
        Build(),
    )
    ids = {task: _by_people(store, task) for task in tasks}
    total = sum(max(size, len(each)) for each in ids.values())
    wanted = Counter({task: round(SOURCE_SHARE * size) for task in tasks if not ids[task]})
    for task in wanted:  # an option that only the last task lacks is refused now
        TeamEnv(task, **(options or {})).close()
    for outcome in _scripted(store, wanted, pinned(options or {}), first_seed, executor):
        ids[outcome.task] += [outcome.id] * outcome.success
        build.failures.update([] if outcome.success else [outcome.failure])
        report(sum(map(len, ids.values())), total)

    stored = store.summaries()
    sources = [[stored[each] for each in sorted(of_task)] for of_task in ids.values()]
    build.sources.update(
        (source.task, source.provenance["origin"]) for each in sources for source in each
    )
    orders = [Order(each, size - len(each), seed) for each in sources if len(each) < size]
    build.missing = total - build.sources.total()
    for made in augment(store, orders, executor):
        build.variants.add(made)
        build.missing -= made.kept
        report(total - build.missing, total)
    return build
