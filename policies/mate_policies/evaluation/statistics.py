"""What a list of attempts says, alone and beside another."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import Any

import numpy as np
from scipy.stats import binomtest

from mate_envs.base.errors import InputError
from mate_policies.evaluation.trial import Attempt


def wilson(successes: int, episodes: int) -> list[float]:
    """The 95% score interval of a success rate."""
    return [float(end) for end in binomtest(successes, episodes).proportion_ci(method="wilson")]


def summary(attempts: Sequence[Attempt], milestone_names: Sequence[str]) -> dict[str, Any]:
    won = [each.seconds for each in attempts if each.success]
    return {
        "episodes": len(attempts),
        "successes": len(won),
        "success_rate": len(won) / len(attempts),
        "ci95": wilson(len(won), len(attempts)),
        "median_success_s": median(won) if won else None,
        "reached": {
            name: sum(each.milestone > k for each in attempts)
            for k, name in enumerate(milestone_names)
        },
        "failures": dict(
            Counter(each.failure for each in attempts if not each.success).most_common()
        ),
    }


def check_comparable(
    conditions: Mapping[str, Any], seeds: Iterable[int], result: Mapping[str, Any]
) -> None:
    one, other = (
        {"task": each["task"], "options": {**each["options"], "walker": None}}
        for each in (conditions, result)
    )
    for key in one:  # every walker has the same starts
        if one[key] != other[key]:
            raise InputError(
                f"The two results differ in their {key}, so their seeds do not give the same starts."
            )
    if len({each.get("task_sha256") for each in (conditions, result)} - {None}) > 1:
        raise InputError(f"The task {result['task']} has been edited between the two results.")
    if set(seeds) != {each["seed"] for each in result["attempts"]}:
        raise InputError(
            "The two results are of different seeds. Give the same --seed and --episodes."
        )


def paired(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Of two results on the same seeds: the first's success rate less the second's.

    The interval is Newcombe's for paired proportions (his method 10), and the test is McNemar's exact one.
    """
    one, other = (
        {each["seed"]: each["success"] for each in result["attempts"]} for result in (first, second)
    )
    check_comparable(first, one, second)
    counts = Counter((bool(one[seed]), bool(other[seed])) for seed in one)
    both, only_first, only_second, neither = (
        counts[a, b] for a in (True, False) for b in (True, False)
    )
    total, wins = len(one), np.array([both + only_first, both + only_second])
    rates, (low, high) = wins / total, np.array([wilson(int(each), total) for each in wins]).T
    agreement, spread = (
        both * neither - only_first * only_second,
        np.sqrt(np.prod(wins * (total - wins), dtype=float)),
    )
    correlation = (
        (max(0, agreement - total / 2) if agreement > 0 else agreement) / spread if spread else 0.0
    )

    def reach(a: float, b: float) -> float:
        return float(np.sqrt(max(0, a * a - 2 * correlation * a * b + b * b)))

    difference, below, above = float(rates[0] - rates[1]), rates - low, high - rates
    return {
        "difference": difference,
        "ci95": [difference - reach(below[0], above[1]), difference + reach(above[0], below[1])],
        "p_value": float(binomtest(only_first, split).pvalue)
        if (split := only_first + only_second)
        else 1.0,
        "both": both,
        "only_this": only_first,
        "only_other": only_second,
        "neither": neither,
    }
