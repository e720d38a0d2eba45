"""Builds a dataset of the MATE paper's size and make-up: five tasks, 500 successes each, 36% of them sources."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mate_data.augment.run import Tally, augment, can_be_source
from mate_data.codec import Summary
from mate_data.collect import MAX_COLLECT_SEED, Setting, collect_each
from mate_data.jobs.executor import HERE, Executor
from mate_data.store import EpisodeStore
from mate_envs.envs.parallel import TeamEnv
from mate_envs.errors import MateError
from mate_envs.options import number, whole_number

TASKS = tuple(
    f"mate_envs/{name}-v0"
    for name in ("BottleRelay", "BottleHandoff", "CokeInFridge", "BottleIntoCart", "PushHospitalBed")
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
        task, options, "expert:" + ",".join(f"{name}={rng.uniform(*span):.3f}" for name, span in STYLES.items())
    )


def _by_people(store: EpisodeStore, task: str) -> list[Summary]:
    episodes = store.summaries().values()
    return [s for s in episodes if s.task == task and can_be_source(s) and s.provenance["origin"] in ("human", "mixed")]


def build_dataset(
    store: EpisodeStore,
    seed: int = 0,
    scale: float = 1.0,
    options: Mapping[str, Any] | None = None,
    executor: Executor = HERE,
    report: Callable[[int, int], None] = lambda done, total: None,
    tasks: Sequence[str] = TASKS,
) -> Build:
    """People's successful episodes in the store are a task's sources. Where there are none, experts make them."""
    first_seed = _SEEDS_PER_BUILD * whole_number("seed", seed, 0, MAX_COLLECT_SEED // _SEEDS_PER_BUILD - 1)
    size, build, done = max(2, round(EPISODES_PER_TASK * number("scale", scale, 0.001, MAX_SCALE))), Build(), 0
    for task in tasks:
        TeamEnv(task, **(options or {}))  # a wrong option fails now, not hours later

    def advance(count: int) -> None:
        nonlocal done
        report(done := done + count, size * len(tasks))

    for task in tasks:
        sources = _by_people(store, task)
        advance(min(size, len(sources)))
        ids, wanted, tried = list[str](), 0 if sources else max(1, round(SOURCE_SHARE * size)), 0
        while len(ids) < wanted:
            if tried > 2 * wanted + 10:
                raise MateError(f"The experts fail at {task} with these options: {dict(build.failures)}.")
            seeds = range(first_seed + tried, first_seed + (tried := tried + wanted - len(ids)))
            for outcome in collect_each([(styled(task, options or {}, s), s) for s in seeds], store, executor, False):
                ids += [outcome.id] * outcome.success
                build.failures.update([] if outcome.success else [outcome.failure])
                advance(outcome.success)
        stored = store.summaries()
        sources += [stored[each] for each in sorted(ids)]
        build.sources.update((task, source.provenance["origin"]) for source in sources)
        build.missing += (variants := max(0, size - len(sources)))
        for made in augment(store, sources, variants, seed, executor=executor) if variants else ():
            build.variants.add(made)
            build.missing -= made.kept
            advance(made.kept)
    return build
