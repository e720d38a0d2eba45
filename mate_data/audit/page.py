"""Puts the page together. Data goes in as JSON and comes out through ``textContent``, so it is never markup."""

import base64
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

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


def _json(value: Any) -> bytes:
    """Without ``<``, no text can close the element that holds it."""
    finite = json.loads(json.dumps(value), parse_constant=str)  # JavaScript does not read NaN
    return json.dumps(finite, separators=(",", ":")).replace("<", "\\u003c").encode("ascii")


def _summary_entry(summary: Summary) -> dict[str, Any]:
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
        "details": {
            key: provenance[key]
            for key in ("root_origin", "world", "seed", "created", "transforms", "validation")
            if key in provenance
        },
    }


def write_report(
    store: EpisodeStore,
    out: Path,
    overwrite: bool = False,
    executor: Executor = HERE,
    report: Report = lambda done, total: None,
) -> int:
    """Returns the number of episodes."""
    by_id, problems = store.scan()
    episodes = sorted(by_id.values(), key=family_order)
    if not 0 < len(episodes) <= MAX_EPISODES:
        skipped = f" Skipped {next(iter(problems.values()))}" if problems else ""
        raise InputError(
            f"A report takes 1 to {MAX_EPISODES} episodes, and {store.folder} has {len(episodes)}.{skipped}"
        )
    html, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    head, tail = html.format(style=style, script=script, script_hash=script_hash, data="\0").split(
        "\0"
    )
    overview = {
        "name": store.folder.resolve().name,
        "statistics": statistics_table(episodes),
        "skipped": [problem.replace(str(path), path.name) for path, problem in problems.items()],
    }
    with written_whole(out, ".html", overwrite) as page:
        page.write(head.encode() + b"[" + _json(overview))
        entries = resumed(
            episode_entry,
            [summary.path for summary in episodes],
            executor,
            lambda it: "strip" in it,
        )
        for done, (entry, summary) in enumerate(zip(entries, episodes, strict=True), start=1):
            page.write(b",\n" + _json(_summary_entry(summary) | entry))
            report(done, len(episodes))
        page.write(b"]" + tail.encode())
    return len(episodes)
