"""Counts, successes and durations. Recorded and derived episodes are always counted apart."""

from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import PurePath
from typing import NamedTuple, TypedDict

from mate_data.episode.codec import Summary
from mate_data.episode.provenance import mode_of, options_of, wording_of
from mate_data.episode.pseudonyms import pseudonym_key, usual_spellings
from mate_envs.base.json_types import JsonObject
from mate_envs.control.walkers.finding import name_of
from mate_envs.robot.actions import STANDARD
from mate_envs.scene.objects.items import UNSEEN_NAMES
from mate_envs.sim.wording import DEFAULT
from mate_envs.tasks.meshes import MESH_OPTION

NO_OPERATOR = "(none)"
_DEFAULT_OBJECT = "(default)"
_SECONDS_PER_MINUTE = 60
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


def pseudonyms_of(summary: Summary) -> list[str]:
    """Returns the pseudonyms in `summary` as they were typed. A variant has those of its source."""
    drivers = drivers_of(summary).values()
    return sorted({str(driver["operator"]) for driver in drivers if driver.get("operator")})


class Operators:
    """The operators of some episodes. Each goes by the most frequent spelling of their pseudonym.

    Args:
        episodes: The episodes.
    """

    def __init__(self, episodes: Collection[Summary]) -> None:
        typed = [pseudonym for summary in episodes for pseudonym in pseudonyms_of(summary)]
        self._spellings = usual_spellings(typed)

    def __contains__(self, pseudonym: str) -> bool:
        return pseudonym_key(pseudonym) in self._spellings

    @property
    def names(self) -> list[str]:
        """All of them, sorted."""
        return sorted(self._spellings.values())

    def of(self, summary: Summary) -> list[str]:
        """Returns those who took part in `summary`, which is one of the episodes."""
        return sorted({self._spellings[pseudonym_key(name)] for name in pseudonyms_of(summary)})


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


def grouped(episodes: Collection[Summary]) -> dict[str, dict[str, list[Summary]]]:
    """Group episodes by task, origin, root origin, operator, outcome, object, wording and mode.

    Args:
        episodes: The episodes. One with two operators is in the group of each.

    Returns:
        The episodes by grouping, such as `"outcome"`, and group, such as `"success"`. There is no
        grouping `"object"` if every episode has its task's own, and none `"wording"` or
        `"action_mode"` if every episode has the default one.
    """
    operators = Operators(episodes)
    groupings: dict[str, Callable[[Summary], list[str]]] = {
        "task": lambda summary: [summary.task],
        "origin": lambda summary: [summary.provenance["origin"]],
        "root_origin": lambda summary: [_root_origin(summary)],
        "operator": lambda summary: operators.of(summary) or [NO_OPERATOR],
        "outcome": lambda summary: [outcome_of(summary)],
        "object": _objects_of,
        "wording": lambda summary: [wording_of(summary.provenance)],
        "action_mode": lambda summary: [mode_of(summary.provenance)],
    }
    result = {}
    for grouping, groups_of in groupings.items():
        groups = defaultdict(list)
        for summary in episodes:
            for group in groups_of(summary):
                groups[group].append(summary)
        result[grouping] = {group: groups[group] for group in sorted(groups)}
    defaults = {"object": _DEFAULT_OBJECT, "wording": DEFAULT, "action_mode": STANDARD.mode}
    for grouping, default in defaults.items():
        if result[grouping].keys() <= {default}:
            del result[grouping]
    return result


def duration_text(seconds: float) -> str:
    """Returns `seconds` in the unit that suits them, such as "6.0 s", "2.5 min" or "1.63 h"."""
    if seconds < 1:
        return f"{seconds:.2f} s"
    if seconds < _SECONDS_PER_MINUTE:
        return f"{seconds:.1f} s"
    if seconds < _SECONDS_PER_HOUR:
        return f"{seconds / _SECONDS_PER_MINUTE:.1f} min"
    return f"{seconds / _SECONDS_PER_HOUR:.2f} h"


def share_text(part: int, whole: int) -> str:
    """Returns `part` of `whole` as a percentage, which is "0%" only for none, "100%" for all."""
    percent = round(100 * part / whole, 1)
    if percent == 0 and part > 0:
        return "<0.1%"
    if percent == 100 and part < whole:
        return ">99.9%"
    return f"{percent:g}%"


class Tally(NamedTuple):
    """How many episodes there are, how many of them succeed, and how long they are together."""

    episodes: int
    successes: int
    duration_s: float


def _tally(episodes: Collection[Summary]) -> Tally:
    successes = sum(summary.success for summary in episodes)
    return Tally(len(episodes), successes, sum(summary.duration_s for summary in episodes))


def tallies(episodes: Collection[Summary]) -> tuple[Tally, Tally]:
    """Returns the tally of the sources among `episodes`, and that of the variants."""
    sources = [summary for summary in episodes if not is_derived(summary)]
    variants = [summary for summary in episodes if is_derived(summary)]
    return _tally(sources), _tally(variants)


class Totals(TypedDict):
    """The number and the duration of some episodes: recorded ones, and variants."""

    source_episodes: int
    source_hours: float
    derived_episodes: int
    derived_hours: float


def totals(episodes: Collection[Summary]) -> Totals:
    """Returns the totals of all the `episodes`."""
    sources, variants = tallies(episodes)
    return Totals(
        source_episodes=sources.episodes,
        source_hours=sources.duration_s / _SECONDS_PER_HOUR,
        derived_episodes=variants.episodes,
        derived_hours=variants.duration_s / _SECONDS_PER_HOUR,
    )


def breakdown(episodes: Collection[Summary]) -> dict[str, dict[str, Totals]]:
    """Returns the totals of each group of the `episodes`, as `grouped` makes them."""
    return {
        grouping: {group: totals(members) for group, members in groups.items()}
        for grouping, groups in grouped(episodes).items()
    }


def _cells(episodes: Collection[Summary]) -> list[str]:
    cells = []
    for count, successes, duration_s in tallies(episodes):
        if count:
            share = share_text(successes, count)
            cells += [str(count), f"{successes} ({share})", duration_text(duration_s)]
        else:
            cells += ["0", "-", "-"]
    return cells


def statistics_table(episodes: Collection[Summary]) -> list[list[str]]:
    """Returns a row of text for each group of the `episodes`, after a heading and the totals."""
    rows = [
        ["by", "", "sources", "succeeded", "duration", "variants", "succeeded", "duration"],
        ["all", "", *_cells(episodes)],
    ]
    for grouping, groups in grouped(episodes).items():
        rows += [[grouping, group, *_cells(members)] for group, members in groups.items()]
    return rows
