"""Writes the report. Its page is in `mate_web/static/report`."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mate_data.audit.episode import Details, episode_details
from mate_data.audit.overview import Overview, overview_of
from mate_data.episode.codec import Summary
from mate_data.episode.lineage import family_order, on_evaluation_seed, parent_of
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.journal import resumed
from mate_data.store.statistics import drivers_of, outcome_of
from mate_data.store.whole_file import written_whole
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_web.single_file import write_single_file
from mate_web.words import outcome_text

#: About 200 MB of page. Browsers do not cope with much more.
MAX_EPISODES = 20_000
#: The keys of the provenance that the page shows. Others may name private paths.
_SHOWN_PROVENANCE = (
    "world",
    "seed",
    "created",
    "root_id",
    "root_origin",
    "transforms",
    "validation",
)


class _Entry(Details):
    """One episode, as the page's `catalogue.js` describes it."""

    id: str
    task: str
    origin: str
    success: bool
    outcome: str
    outcomeLabel: str
    parent: str | None
    onEvaluationSeed: bool
    command: str
    drivers: dict[str, JsonObject]
    provenance: dict[str, object]


class WrittenReport(NamedTuple):
    """What went into a report.

    Attributes:
        episodes: How many episodes it shows.
        skipped: What is wrong with each file that it leaves out.
    """

    episodes: int
    skipped: list[str]


def _replay_command(store_name: str, episode_id: str) -> str:
    """For a shell in the folder that holds the store. The report does not say where that is."""
    is_misread = store_name.startswith(("-", "~"))  # as an option, or as somebody's home
    store = f"./{store_name}" if is_misread else store_name
    return shlex.join(["mate", "replay", store, episode_id, "--web"])


def _entry(store_name: str, summary: Summary, details: Details) -> _Entry:
    provenance = summary.provenance
    return _Entry(
        id=summary.id,
        task=summary.task,
        origin=provenance["origin"],
        success=summary.success,
        outcome=outcome_of(summary),
        outcomeLabel=outcome_text(summary.success, summary.failure),
        parent=parent_of(summary),
        onEvaluationSeed=on_evaluation_seed(summary),
        command=_replay_command(store_name, summary.id),
        drivers=drivers_of(summary),
        provenance={key: provenance.get(key) for key in _SHOWN_PROVENANCE if key in provenance},
        **details,
    )


def _check_count(folder: Path, count: int, problems: Mapping[Path, str]) -> None:
    if not 0 < count <= MAX_EPISODES:
        skipped = "".join(f"\nSkipped {problem}" for problem in problems.values())
        raise InputError(
            f"A report takes 1 to {MAX_EPISODES} episodes, and {folder} has {count}.{skipped}"
        )


def write_page(
    file: BinaryIO,
    folder: Path,
    episodes: Iterable[tuple[Summary, Details | str]],
    problems: Mapping[Path, str],
) -> WrittenReport:
    """Write the report's page, one episode at a time.

    Args:
        file: Where it goes.
        folder: The store's folder.
        episodes: Each summary, with its details or with what is wrong with its file.
        problems: What is wrong with each file of the store that has no summary.

    Returns:
        What went into it.
    """
    name = folder.resolve().name
    shown: dict[str, Summary] = {}
    digests: dict[str, str] = {}
    skipped = dict(problems)

    def items() -> Iterator[_Entry | Overview]:
        for summary, details in episodes:
            if isinstance(details, str):
                skipped[summary.path] = details
                continue
            shown[summary.id] = summary
            digests[summary.id] = details["digest"]
            yield _entry(name, summary, details)
        _check_count(folder, len(shown), skipped)
        yield overview_of(name, shown, digests, skipped)  # last, so that it counts no damaged file

    write_single_file(file, "report", items())
    return WrittenReport(len(shown), list(skipped.values()))


def _has_pictures(details: Details | str) -> bool:
    return not isinstance(details, str) and not isinstance(details["pictures"], str)


def write_report(
    store: EpisodeStore,
    out: Path,
    overwrite: bool = False,
    executor: Executor = HERE,
    report: Report = lambda done, total: None,
) -> WrittenReport:
    """Write one self-contained HTML page about a store. It can resume.

    Args:
        store: The store.
        out: An `.html` file.
        overwrite: Whether a file that exists may be replaced.
        executor: Where the thumbnails are rendered.
        report: Is told the progress.

    Returns:
        What went into it.
    """
    by_id, problems = store.scan()
    _check_count(store.folder, len(by_id), problems)
    summaries = sorted(by_id.values(), key=family_order)

    def episodes() -> Iterator[tuple[Summary, Details | str]]:
        paths = [summary.path for summary in summaries]
        details = resumed(episode_details, paths, executor, _has_pictures)
        for done, episode in enumerate(zip(summaries, details, strict=True), start=1):
            yield episode
            report(done, len(summaries))

    with written_whole(out, ".html", overwrite) as file:
        return write_page(file, store.folder, episodes(), problems)
