"""Counts and hours. Recorded and derived episodes are always counted apart."""

from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import PurePath
from typing import TypedDict

from mate_data.episode.codec import Summary
from mate_data.episode.provenance import options_of
from mate_envs.base.json_types import JsonObject
from mate_envs.control.walkers.finding import name_of
from mate_envs.scene.objects.items import UNSEEN_NAMES
from mate_envs.tasks.meshes import MESH_OPTION

_NO_OPERATOR = "(none)"
_DEFAULT_OBJECT = "(default)"
_SECONDS_PER_HOUR = 3600


def is_derived(summary: Summary) -> bool:
    """Whether the episode of `summary` is a variant of another."""
    return summary.provenance["origin"] == "variant"


def is_by_people(summary: Summary) -> bool:
    """Whether a person drove at least one robot in the episode of `summary`."""
    return summary.provenance["origin"] in ("human", "mixed")


def outcome_of(summary: Summary) -> str:
    """Returns `"success"`, or the kind of failure of `summary`."""
    return "success" if summary.success else summary.failure


def drivers_of(summary: Summary) -> dict[str, JsonObject]:
    """Returns each robot's driver in `summary`, without entries that are malformed."""
    drivers = summary.provenance.get("drivers")
    if not isinstance(drivers, dict):
        return {}
    return {agent: driver for agent, driver in drivers.items() if isinstance(driver, dict)}


def walker_name(summary: Summary) -> str:
    """Returns the name of the walker of `summary`, or its hash if it has no name."""
    return name_of(str(summary.provenance.get("walker_sha256")))


def operators_of(summary: Summary) -> list[str]:
    """Returns the pseudonyms of the operators of `summary`. A variant has those of its source."""
    drivers = drivers_of(summary).values()
    return sorted({str(driver["operator"]) for driver in drivers if driver.get("operator")})


def _sampled_kinds(summary: Summary) -> set[str]:
    variation = summary.provenance.get("variation")
    objects = variation.get("objects") if isinstance(variation, dict) else None
    if not isinstance(objects, dict):
        return set()
    return {str(each.get("kind")) for each in objects.values() if isinstance(each, dict)}


def has_unseen_object(summary: Summary) -> bool:
    """Whether the episode of `summary` has a kind of object that is kept for testing."""
    return not _sampled_kinds(summary).isdisjoint(UNSEEN_NAMES)


def _objects_of(summary: Summary) -> list[str]:
    """The kinds that the episode sampled, and the model file that its option `object` names."""
    kinds = _sampled_kinds(summary)
    names = [f"{kind} (unseen)" if kind in UNSEEN_NAMES else kind for kind in kinds]
    options = options_of(summary.provenance)
    option = options.get("object")
    file = option.get("file") if isinstance(option, dict) else option
    if MESH_OPTION in options and isinstance(file, str) and "." in file:
        names.append(PurePath(file).name)
    return names or [_DEFAULT_OBJECT]


def _root_origin(summary: Summary) -> str:
    return str(summary.provenance.get("root_origin", summary.provenance["origin"]))


#: For each way to group episodes, the groups that an episode is in.
_GROUPINGS: dict[str, Callable[[Summary], list[str]]] = {
    "task": lambda summary: [summary.task],
    "origin": lambda summary: [summary.provenance["origin"]],
    "root_origin": lambda summary: [_root_origin(summary)],
    "operator": lambda summary: operators_of(summary) or [_NO_OPERATOR],
    "outcome": lambda summary: [outcome_of(summary)],
    "object": _objects_of,
}


class Totals(TypedDict):
    """The number and the duration of some episodes: recorded ones, and variants."""

    source_episodes: int
    source_hours: float
    derived_episodes: int
    derived_hours: float


def totals(episodes: Collection[Summary]) -> Totals:
    """Returns the totals of all the `episodes`."""
    source_s = [summary.duration_s for summary in episodes if not is_derived(summary)]
    derived_s = [summary.duration_s for summary in episodes if is_derived(summary)]
    return Totals(
        source_episodes=len(source_s),
        source_hours=sum(source_s) / _SECONDS_PER_HOUR,
        derived_episodes=len(derived_s),
        derived_hours=sum(derived_s) / _SECONDS_PER_HOUR,
    )


def breakdown(episodes: Collection[Summary]) -> dict[str, dict[str, Totals]]:
    """Count episodes by task, origin, root origin, operator, outcome and object.

    Args:
        episodes: The episodes. One with two operators counts for each.

    Returns:
        The totals by grouping, such as `"outcome"`, and group, such as `"success"`. There is no
        grouping `"object"` if every episode has its task's own.
    """
    result = {}
    for grouping, groups_of in _GROUPINGS.items():
        groups = defaultdict(list)
        for summary in episodes:
            for group in groups_of(summary):
                groups[group].append(summary)
        result[grouping] = {group: totals(groups[group]) for group in sorted(groups)}
    if result["object"].keys() <= {_DEFAULT_OBJECT}:
        del result["object"]
    return result


def _cells(counts: Totals) -> list[str]:
    return [
        str(counts["source_episodes"]),
        f"{counts['source_hours']:.3f}",
        str(counts["derived_episodes"]),
        f"{counts['derived_hours']:.3f}",
    ]


def statistics_table(episodes: Collection[Summary]) -> list[list[str]]:
    """Returns the `breakdown` of `episodes` as rows of text, after a heading and the totals."""
    rows = [
        ["by", "", "source episodes", "source hours", "derived episodes", "derived hours"],
        ["all", "", *_cells(totals(episodes))],
    ]
    for grouping, groups in breakdown(episodes).items():
        rows += [[grouping, group, *_cells(counts)] for group, counts in groups.items()]
    return rows
