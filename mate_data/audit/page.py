"""Puts the report's page together.

Data goes in as JSON and comes out through `textContent`, so it is never taken for markup.
"""

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from mate_data.audit.episode import episode_entry
from mate_data.episode.codec import Summary
from mate_data.episode.lineage import family_order, parent_of, root_of
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.journal import resumed
from mate_data.store.statistics import drivers_of, operators_of, outcome_of, statistics_table
from mate_data.store.whole_file import written_whole
from mate_envs.base.errors import InputError

#: About 200 MB of page. Browsers do not cope with much more.
MAX_EPISODES = 20_000
#: The keys of the provenance that the page shows.
_DETAILS = ("root_origin", "world", "seed", "created", "transforms", "validation")


def _json(values: Mapping[str, object]) -> bytes:
    """JSON without `<`, so that no text in it can close the element that holds it."""
    finite = json.loads(json.dumps(values), parse_constant=str)  # JavaScript does not read NaN
    text = json.dumps(finite, separators=(",", ":"))
    return text.replace("<", "\\u003c").encode("ascii")


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _html_around_data() -> tuple[bytes, bytes]:
    """The page before and after its data, which is too large to hold in memory."""
    script = _asset("page.js")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    parts = {"style": _asset("page.css"), "script": script, "script_hash": script_hash}
    head, tail = _asset("page.html").split("{data}")
    return head.format(**parts).encode(), tail.format(**parts).encode()


def _summary_entry(summary: Summary) -> dict[str, object]:
    provenance = summary.provenance
    return {
        "id": summary.id,
        "task": summary.task,
        "origin": provenance["origin"],
        "outcome": outcome_of(summary),
        "operators": operators_of(summary),
        "ticks": summary.ticks,
        "parent": parent_of(summary),
        "root": root_of(summary),
        "drivers": drivers_of(summary),
        "details": {key: provenance.get(key) for key in _DETAILS if key in provenance},
    }


def write_report(
    store: EpisodeStore,
    out: Path,
    overwrite: bool = False,
    executor: Executor = HERE,
    report: Report = lambda done, total: None,
) -> int:
    """Write one self-contained HTML page about a store. It can resume.

    Args:
        store: The store.
        out: An `.html` file.
        overwrite: Whether a file that exists may be replaced.
        executor: Where the thumbnails are rendered.
        report: Is told the progress.

    Returns:
        The number of episodes.
    """
    by_id, problems = store.scan()
    episodes = sorted(by_id.values(), key=family_order)
    if not 0 < len(episodes) <= MAX_EPISODES:
        skipped = f" Skipped {next(iter(problems.values()))}" if problems else ""
        raise InputError(
            f"A report takes 1 to {MAX_EPISODES} episodes, "
            f"and {store.folder} has {len(episodes)}.{skipped}"
        )
    head, tail = _html_around_data()
    overview = {
        "name": store.folder.resolve().name,
        "statistics": statistics_table(episodes),
        "skipped": [problem.replace(str(path), path.name) for path, problem in problems.items()],
    }
    paths = [summary.path for summary in episodes]
    with written_whole(out, ".html", overwrite) as page:
        page.write(head + b"[" + _json(overview))
        entries = resumed(episode_entry, paths, executor, lambda entry: "strip" in entry)
        for done, (entry, summary) in enumerate(zip(entries, episodes, strict=True), start=1):
            page.write(b",\n" + _json({**_summary_entry(summary), **entry}))
            report(done, len(episodes))
        page.write(b"]" + tail)
    return len(episodes)
