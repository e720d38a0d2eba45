"""Counts and hours. Recorded and derived episodes are always counted apart."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any

from mate_data.episode.codec import Summary
from mate_envs.control.walkers.finding import name_of

NO_OPERATOR = "(none)"


def is_derived(summary: Summary) -> bool:
    return bool(summary.provenance["origin"] == "variant")


def is_by_people(summary: Summary) -> bool:
    return summary.provenance["origin"] in ("human", "mixed")


def outcome_of(summary: Summary) -> str:
    return "success" if summary.success else summary.failure


def drivers_of(summary: Summary) -> dict[str, dict[str, Any]]:
    drivers = summary.provenance.get("drivers")
    return (
        {agent: each for agent, each in drivers.items() if isinstance(each, dict)}
        if isinstance(drivers, dict)
        else {}
    )


def walker_name(summary: Summary) -> str:
    return name_of(str(summary.provenance.get("walker_sha256")))


def operators_of(summary: Summary) -> list[str]:
    """The pseudonyms behind an episode. A variant has those of its source."""
    return sorted(
        {str(each["operator"]) for each in drivers_of(summary).values() if each.get("operator")}
    )


GROUPINGS: dict[str, Callable[[Summary], Iterable[str]]] = {
    "task": lambda summary: [summary.task],
    "origin": lambda summary: [summary.provenance["origin"]],
    "root_origin": lambda summary: [
        str(summary.provenance.get("root_origin", summary.provenance["origin"]))
    ],
    "operator": lambda summary: operators_of(summary) or [NO_OPERATOR],
    "outcome": lambda summary: [outcome_of(summary)],
}
COLUMNS = ("source_episodes", "source_hours", "derived_episodes", "derived_hours")


def totals(episodes: Collection[Summary]) -> dict[str, float]:
    counts: dict[str, float] = {}
    for name, derived in (("source", False), ("derived", True)):
        seconds = [summary.duration_s for summary in episodes if is_derived(summary) == derived]
        counts |= {f"{name}_episodes": len(seconds), f"{name}_hours": sum(seconds) / 3600}
    return counts


def breakdown(episodes: Collection[Summary]) -> dict[str, dict[str, dict[str, float]]]:
    """``totals`` by grouping and group. An episode with two operators counts for each."""
    result = {}
    for grouping, groups_of in GROUPINGS.items():
        groups = defaultdict(list)
        for summary in episodes:
            for group in groups_of(summary):
                groups[group].append(summary)
        result[grouping] = {group: totals(members) for group, members in sorted(groups.items())}
    return result


def statistics_table(episodes: Collection[Summary]) -> list[list[str]]:
    """The same as a table of text, with its heading and a row for the whole."""
    rows = [("all", "", totals(episodes))]
    rows += [
        (by, group, counts)
        for by, groups in breakdown(episodes).items()
        for group, counts in groups.items()
    ]
    body = [
        [by, group, *(f"{counts[key]:.{3 if 'hours' in key else 0}f}" for key in COLUMNS)]
        for by, group, counts in rows
    ]
    return [["by", "", *(key.replace("_", " ") for key in COLUMNS)], *body]
