"""The content of `benchmark.json`. All its figures follow from the outcomes of the trials."""

from collections.abc import Mapping
from statistics import mean
from typing import TypedDict

import numpy as np

from mate_policies.benchmark.protocol import BenchmarkProtocol, ProtocolRecord
from mate_policies.benchmark.suites import Case, Suite
from mate_policies.benchmark.trial import Outcome, Trial
from mate_policies.evaluation.result import Attempt, Conditions, Score
from mate_policies.evaluation.statistics import score, wilson

FORMAT = 1


class Rate(TypedDict):
    """A share of successes, from 0 to 1, with the ends of its 95% Wilson interval."""

    episodes: int
    successes: int
    success_rate: float
    ci95: list[float]


class Phase(Rate):
    """One phase alone, with each of its attempts."""

    attempts: list[Outcome]


class ContactSummary(TypedDict):
    """The direct contacts between robots in a case's whole episodes.

    Attributes:
        episodes_with_collision: In how many episodes robots touched.
        collisions: How many times they did, in all episodes together.
        mean_contact_s: For how long, as the mean of all episodes.
        peak_force_n: The largest force in any episode.
    """

    episodes_with_collision: int
    collisions: int
    mean_contact_s: float
    peak_force_n: float


class CaseResult(Score):
    """One case's figures. It also has the keys of `Score`.

    Attributes:
        task: The task's name.
        variation: What sets the case apart from the task's others.
        success_s_quartiles: The three quartiles of the successes' durations. None without any.
        between_robots: The contacts between robots.
        phases: By the milestone that ends it, each phase alone.
        conditions: As in the result of `mate eval`.
        attempts: The outcome of each whole episode, in the order of the seeds.
    """

    task: str
    variation: str
    success_s_quartiles: list[float] | None
    between_robots: ContactSummary
    phases: dict[str, Phase]
    conditions: Conditions
    attempts: list[Outcome]


class SuiteResult(TypedDict):
    """A suite's part of a result.

    Attributes:
        cases: The ids of its cases, also of those that were not run.
        complete: Whether these are the suite's own cases, and all were run.
        means: By variation, the mean of the tasks. It is given only if all of the suite's own
            cases of that variation were run, in one setting.
    """

    cases: list[str]
    complete: bool
    means: dict[str, Rate]


class Benchmark(TypedDict):
    """The result of `mate benchmark`.

    Attributes:
        format: The version of this format.
        name: The policy's name in tables.
        protocol: The suites, tasks and seeds.
        suites: Each suite's part, by its id.
        cases: The figures of each case that was run, by its id.
        not_run: For each of the others, the reason.
        versions: The version of each library that the numbers depend on.
    """

    format: int
    name: str
    protocol: ProtocolRecord
    suites: dict[str, SuiteResult]
    cases: dict[str, CaseResult]
    not_run: dict[str, str]
    versions: dict[str, str]


def setting_of(conditions: Conditions) -> str:
    """Returns what a policy observes and drives under these `conditions`, for a table's title."""
    drivers = conditions["drivers"]
    agent = conditions["agent"]
    scored = [drivers[agent]] if agent in drivers else list(drivers.values())
    track = conditions["track"] + (" (privileged)" if conditions["privileged"] else "")
    parts = [f"{track} track", agent if agent in drivers else "every robot"]
    if any(driver.get("centralised") for driver in scored):
        parts.append("centralised")
    if all(driver["kind"] != "policy" for driver in scored):
        parts.append("scripted")
    return ", ".join(parts)


def rate_of(successes: int, episodes: int) -> Rate:
    """Returns the rate of that many `successes` in that many `episodes`."""
    return {
        "episodes": episodes,
        "successes": successes,
        "success_rate": successes / episodes,
        "ci95": wilson(successes, episodes),
    }


def case_result(
    case: Case, conditions: Conditions, outcomes: Mapping[Trial, Outcome]
) -> CaseResult:
    """Add up a case's trials.

    Args:
        case: The case.
        conditions: What its trials ran under.
        outcomes: How each ended, in the order of the seeds.

    Returns:
        Its figures.
    """
    milestones = conditions["milestone_names"]
    whole = [outcome for trial, outcome in outcomes.items() if not trial.phase]
    phases: dict[str, Phase] = {}
    for phase, name in enumerate(milestones):
        alone = [outcome for trial, outcome in outcomes.items() if trial.phase == phase]
        if alone:  # the first phase begins at the task's start, so the whole episodes score it
            successes = sum(outcome["milestone"] > phase for outcome in alone)
            phases[name] = {**rate_of(successes, len(alone)), "attempts": alone if phase else []}

    durations_s = [outcome["seconds"] for outcome in whole if outcome["success"]]
    quartiles_s = np.percentile(durations_s, [25, 50, 75]).tolist() if durations_s else None
    return {
        "task": case.task,
        "variation": case.variation,
        **score([Attempt.of(outcome) for outcome in whole], milestones),
        "success_s_quartiles": quartiles_s,
        "between_robots": {
            "episodes_with_collision": sum(outcome["collisions"] > 0 for outcome in whole),
            "collisions": sum(outcome["collisions"] for outcome in whole),
            "mean_contact_s": mean(outcome["contact_s"] for outcome in whole),
            "peak_force_n": max(outcome["peak_force_n"] for outcome in whole),
        },
        "phases": phases if len(phases) > 1 else {},
        "conditions": conditions,
        "attempts": whole,
    }


def suite_result(
    suite: Suite, protocol: BenchmarkProtocol, results: Mapping[str, CaseResult]
) -> SuiteResult:
    """Add up a suite's cases.

    Args:
        suite: The suite.
        protocol: Which of its cases were asked for.
        results: The cases that were run, by id.

    Returns:
        The suite's part of the result.
    """
    own = suite.cases()
    means = {}
    for variation in dict.fromkeys(case.variation for case in own):
        ids = [case.id for case in own if case.variation == variation]
        if not suite.has_means or not results.keys() >= set(ids):
            continue
        parts = [results[case_id] for case_id in ids]
        if len({setting_of(part["conditions"]) for part in parts}) == 1:
            # All cases have as many episodes, so the mean of their rates is the rate of all.
            successes = sum(part["successes"] for part in parts)
            means[variation] = rate_of(successes, sum(part["episodes"] for part in parts))
    ids = [case.id for case in protocol.cases_of(suite)]
    is_own = set(ids) == {case.id for case in own}
    return {"cases": ids, "complete": is_own and results.keys() >= set(ids), "means": means}


def benchmark_result(
    name: str,
    protocol: BenchmarkProtocol,
    cases: dict[str, CaseResult],
    not_run: dict[str, str],
    versions: dict[str, str],
) -> Benchmark:
    """Returns the whole result. `Benchmark` describes `name`, `protocol` and the others."""
    suites = {suite.id: suite_result(suite, protocol, cases) for suite in protocol.suites}
    return {
        "format": FORMAT,
        "name": name,
        "protocol": protocol.record(),
        "suites": suites,
        "cases": cases,
        "not_run": not_run,
        "versions": versions,
    }
