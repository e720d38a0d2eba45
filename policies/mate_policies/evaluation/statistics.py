"""The statistics of a list of attempts, alone and beside another."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

from scipy.stats import binomtest

from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.rendering.looks.option import PLAIN
from mate_policies.evaluation.result import (
    Attempt,
    Comparison,
    Conditions,
    PairedTest,
    Result,
    Score,
)

#: A comparison lists those of these conditions that differ.
_COMPARED = ("track", "pairing", "agent", "changed_options", "walker_sha256")
#: These count only if both results have them.
_COMPARED_IF_PRESENT = ("rendering", "expert_sha256")


def wilson(successes: int, episodes: int) -> list[float]:
    """Returns the ends of the 95% Wilson interval of the rate of `successes` in `episodes`."""
    low, high = binomtest(successes, episodes).proportion_ci(method="wilson")
    return [float(low), float(high)]


def score(attempts: Sequence[Attempt], milestone_names: Sequence[str]) -> Score:
    """Returns what the `attempts` at a task with these `milestone_names` add up to."""
    success_seconds = [attempt.seconds for attempt in attempts if attempt.success]
    successes = len(success_seconds)
    failures = Counter(attempt.failure for attempt in attempts if not attempt.success)
    reached = {
        name: sum(attempt.milestone > index for attempt in attempts)
        for index, name in enumerate(milestone_names)
    }
    return {
        "episodes": len(attempts),
        "successes": successes,
        "success_rate": successes / len(attempts),
        "ci95": wilson(successes, len(attempts)),
        "median_success_s": median(success_seconds) if successes else None,
        "reached": reached,
        "failures": dict(failures.most_common()),
    }


def check_comparable(conditions: Conditions, seeds: Iterable[int], other: Result) -> None:
    """Refuse to compare two evaluations whose episodes do not start alike.

    Args:
        conditions: The conditions of one evaluation.
        seeds: Its seeds.
        other: The result of the other.
    """
    reason = "so their seeds do not give the same starts"
    if conditions["task"] != other["task"]:
        raise InputError(f"The two results differ in their task, {reason}.")
    mine = _start_options(conditions)
    theirs = _start_options(other)
    if mine != theirs:
        names = [name for name in mine | theirs if mine.get(name) != theirs.get(name)]
        raise InputError(f"The two results differ in their options ({', '.join(names)}), {reason}.")
    task_hashes = {conditions.get("task_sha256"), other.get("task_sha256")} - {None}
    if len(task_hashes) > 1:
        raise InputError(f"The task {other['task']} has been edited between the two results.")
    if set(seeds) != {attempt["seed"] for attempt in other["attempts"]}:
        raise InputError(
            "The two results are of different seeds. Give the same --seed and --episodes."
        )


def compare(result: Result, other: Result) -> Comparison:
    """Returns the comparison of `result` with the `other` result on the same seeds."""
    shared = [key for key in _COMPARED_IF_PRESENT if key in result and key in other]
    differing = [key for key in (*_COMPARED, *shared) if result.get(key) != other.get(key)]
    if result.get("look", PLAIN) != other.get("look", PLAIN):
        differing.append("look")
    return {
        "other": _policy_name(other),
        "other_successes": other["successes"],
        **paired(result, other),
        "differs_in": differing,
    }


def paired(first: Result, second: Result) -> PairedTest:
    """Test whether two policies differ, seed by seed.

    Args:
        first: The result of one.
        second: The result of the other, on the same seeds.

    Returns:
        The first's success rate minus the second's, with its interval and its p-value.
    """
    first_success = _success_by_seed(first)
    second_success = _success_by_seed(second)
    check_comparable(first, first_success, second)
    counts = Counter((first_success[seed], second_success[seed]) for seed in first_success)
    both = counts[True, True]
    only_first = counts[True, False]
    only_second = counts[False, True]
    neither = counts[False, False]

    episodes = len(first_success)
    first_rate = (both + only_first) / episodes
    second_rate = (both + only_second) / episodes
    difference = first_rate - second_rate

    # Newcombe's method 10 for paired proportions joins the two Wilson intervals.
    first_low, first_high = wilson(both + only_first, episodes)
    second_low, second_high = wilson(both + only_second, episodes)
    correlation = _correlation(both, only_first, only_second, neither)
    margin_below = _joint_margin(first_rate - first_low, second_high - second_rate, correlation)
    margin_above = _joint_margin(first_high - first_rate, second_rate - second_low, correlation)

    # McNemar's exact test: where only one succeeds, is it as often the first as the second?
    disagreements = only_first + only_second
    p_value = float(binomtest(only_first, disagreements).pvalue) if disagreements else 1.0
    return {
        "difference": difference,
        "ci95": [difference - margin_below, difference + margin_above],
        "p_value": p_value,
        "both": both,
        "only_this": only_first,
        "only_other": only_second,
        "neither": neither,
    }


def _start_options(conditions: Conditions) -> JsonObject:
    """The options that may change an episode's start. The walker and the action mode do not."""
    options = conditions["options"]
    return {name: options[name] for name in options if name not in ("walker", "action_mode")}


def _success_by_seed(result: Result) -> dict[int, bool]:
    return {attempt["seed"]: bool(attempt["success"]) for attempt in result["attempts"]}


def _policy_name(result: Result) -> str:
    drivers = result["drivers"]
    # The agent "all" has no entry: every robot has the same policy.
    driver = drivers.get(result["agent"]) or next(iter(drivers.values()))
    return str(driver.get("name", driver["kind"]))


def _correlation(both: int, only_first: int, only_second: int, neither: int) -> float:
    """The phi coefficient of the two policies' outcomes, with Newcombe's continuity correction."""
    first_spread = (both + only_first) * (only_second + neither)
    second_spread = (both + only_second) * (only_first + neither)
    if first_spread == 0 or second_spread == 0:
        return 0.0
    agreement: float = both * neither - only_first * only_second
    if agreement > 0:
        episodes = both + only_first + only_second + neither
        agreement = max(0, agreement - episodes / 2)
    return agreement / math.sqrt(first_spread * second_spread)


def _joint_margin(first: float, second: float, correlation: float) -> float:
    """The margin of a difference, from the margins of its two terms."""
    variance = first * first - 2 * correlation * first * second + second * second
    return math.sqrt(max(0, variance))
