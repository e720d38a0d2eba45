"""What the report says of a store as a whole, as the page's `overview.js` takes it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypedDict

from mate_data.episode.codec import Summary
from mate_data.episode.lineage import lineage_problem, on_evaluation_seed
from mate_data.store.statistics import (
    Operators,
    Tally,
    duration_text,
    grouped,
    is_by_people,
    share_text,
    tallies,
)
from mate_web.words import failure_text


class Figures(TypedDict):
    """The sources or the variants of a group. `share` and `duration` are text, with their units."""

    episodes: int
    successes: int
    share: str
    duration: str


class Group(TypedDict):
    """The episodes of one task, origin, operator, outcome or object.

    Attributes:
        name: What the store calls it.
        label: What the page calls it.
        sources: None if it has none.
        variants: Likewise.
    """

    name: str
    label: str
    sources: Figures | None
    variants: Figures | None


class Overview(TypedDict):
    """The store as a whole.

    Attributes:
        name: The name of its folder.
        all: The figures of all its episodes.
        groupings: Its groups, by grouping, such as `"task"`.
        byPeople: In how many episodes a person held the controls.
        onEvaluationSeeds: How many episodes are test data.
        operators: Who took part in an episode, by its id. An operator has one spelling here.
        lineageProblems: What is wrong with an episode's lineage, by its id.
        skipped: What is wrong with each file that is left out.
    """

    name: str
    all: Group
    groupings: dict[str, list[Group]]
    byPeople: int
    onEvaluationSeeds: int
    operators: dict[str, list[str]]
    lineageProblems: dict[str, str]
    skipped: list[str]


def _figures(tally: Tally) -> Figures | None:
    if not tally.episodes:
        return None
    return Figures(
        episodes=tally.episodes,
        successes=tally.successes,
        share=share_text(tally.successes, tally.episodes),
        duration=duration_text(tally.duration_s),
    )


def _group(grouping: str, name: str, members: Collection[Summary]) -> Group:
    sources, variants = tallies(members)
    label = failure_text(name) if grouping == "outcome" else name
    return Group(name=name, label=label, sources=_figures(sources), variants=_figures(variants))


def overview_of(
    name: str,
    episodes: Mapping[str, Summary],
    digests: Mapping[str, str],
    problems: Mapping[Path, str],
) -> Overview:
    """Sum up a store.

    Args:
        name: The name of its folder.
        episodes: The episodes that could be read, by id.
        digests: The `digest` of each of them, by id.
        problems: What is wrong with each other file.

    Returns:
        The overview. It names files without their folder, since a report is made to be shared.
    """
    summaries = episodes.values()
    operators = Operators(summaries)
    lineage = {each.id: lineage_problem(each, episodes, digests) for each in summaries}
    return Overview(
        name=name,
        all=_group("all", "All tasks", summaries),
        groupings={
            grouping: [_group(grouping, group, members) for group, members in groups.items()]
            for grouping, groups in grouped(summaries).items()
        },
        byPeople=sum(map(is_by_people, summaries)),
        onEvaluationSeeds=sum(map(on_evaluation_seed, summaries)),
        operators={each.id: names for each in summaries if (names := operators.of(each))},
        lineageProblems={episode_id: text for episode_id, text in lineage.items() if text},
        skipped=[problem.replace(str(path), path.name) for path, problem in problems.items()],
    )
