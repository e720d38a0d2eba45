"""`mate info`, `verify`, `lineage` and `report`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mate_cli.arguments import AsJson, EpisodeId, Overwrite, Ray, StorePath, Workers, existing_store
from mate_cli.progress import progress
from mate_cli.terminal import complain, count_of, say, say_json, say_table
from mate_data.episode import lineage as ancestry
from mate_data.episode.codec import Summary
from mate_data.jobs.executor import Executor
from mate_data.store.episode_store import SUFFIX
from mate_data.store.statistics import (
    breakdown,
    grouped,
    outcome_of,
    statistics_table,
    tallies,
    totals,
)
from mate_data.verification import Verdict, verify_all
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path

_LISTED = 20


def _columns(summary: Summary) -> tuple[str, ...]:
    return (
        summary.id,
        f"{summary.duration_s:.1f} s",
        summary.provenance["origin"],
        outcome_of(summary),
    )


def info(
    store: StorePath,
    list_all: Annotated[
        bool, typer.Option("--all", help=f"List every episode, not only the first {_LISTED}.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Count episodes, successes and time by task, origin, operator, outcome and object, with
    sources and variants apart.
    """
    by_id, problems = existing_store(store).scan()
    summaries = list(by_id.values())
    for problem in problems.values():
        complain(f"Skipped {problem}")
    if as_json:
        say_json({**_counts(summaries), "ids": list(by_id), "skipped": list(problems.values())})
        return
    say(count_of(len(summaries), "episode"))
    say_table(statistics_table(summaries))
    say()
    listed = summaries if list_all else summaries[:_LISTED]
    say_table(_columns(summary) for summary in listed)
    if len(listed) < len(summaries):
        say(f"and {len(summaries) - len(listed)} more; --all lists them")


def _successes(summaries: list[Summary]) -> dict[str, float | None]:
    """The number and the share of successes. Without episodes, there is no share."""
    figures: dict[str, float | None] = {}
    for kind, tally in zip(("source", "derived"), tallies(summaries), strict=True):
        rate = tally.successes / tally.episodes if tally.episodes else None
        figures[f"{kind}_successes"] = tally.successes
        figures[f"{kind}_success_rate"] = rate
    return figures


def _counts(summaries: list[Summary]) -> dict[str, object]:
    """The figures that `mate info --json` prints."""
    overall = totals(summaries)
    groupings = breakdown(summaries)
    counts: dict[str, object] = {
        "episodes": len(summaries),
        "hours": overall["source_hours"] + overall["derived_hours"],
        **overall,
        **_successes(summaries),
    }
    for grouping, groups in groupings.items():
        counts[f"by_{grouping}"] = {
            name: group["source_episodes"] + group["derived_episodes"]
            for name, group in groups.items()
        }
    counts["breakdown"] = groupings
    by_task = grouped(summaries)["task"]
    counts["successes_by_task"] = {task: _successes(members) for task, members in by_task.items()}
    return counts


def verify(
    store: StorePath, workers: Workers = None, ray: Ray = None, as_json: AsJson = False
) -> None:
    """Check each episode's checksum, lengths, physics, success flag and parent. Exits with 1 if any
    fails.
    """
    by_id, problems = existing_store(store, use_index=False).scan()
    if not by_id and not problems:
        raise InputError(f"{store} holds no episodes.")
    with progress("Verifying") as report:
        verdicts = verify_all(by_id, Executor(workers, ray), report)
    skipped = []
    for path, problem in problems.items():
        if path.suffix == SUFFIX:  # an episode that cannot be read
            verdicts.append(Verdict(path.stem, problem))
        else:
            skipped.append(problem)
            complain(f"Skipped {problem}")
    failed = [verdict for verdict in verdicts if not verdict.ok]
    for verdict in failed:
        complain(f"FAILED {verdict.id}: {verdict.problem}")
    if as_json:
        say_json(
            {
                "episodes": len(verdicts),
                "failed": len(failed),
                "verdicts": [asdict(verdict) for verdict in verdicts],
                "skipped": skipped,
            }
        )
    else:
        say(f"{len(verdicts) - len(failed)} of {count_of(len(verdicts), 'episode')} verified.")
    if failed or not verdicts:
        raise typer.Exit(1)


def _family_member(episode_id: str, summary: Summary | None) -> dict[str, object]:
    """One episode, as `mate lineage --json` prints it."""
    member: dict[str, object] = {"id": episode_id, "missing": summary is None}
    if summary is not None:
        for key in ("origin", "parent_id", "transforms", "validation"):
            member[key] = summary.provenance.get(key)
    return member


def _on_one_line(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {entry}" for key, entry in value.items())
    return str(value)


def _say_changes(summary: Summary) -> None:
    """Print what was changed to make a variant, and what was checked.

    The provenance comes from a file, so its entries may have any type.
    """
    transforms = summary.provenance.get("transforms")
    if isinstance(transforms, list):
        for transform in transforms:
            say(f"    {_on_one_line(transform)}")
    checks = summary.provenance.get("validation")
    if isinstance(checks, dict):
        say_table((f"    {name}", _on_one_line(check)) for name, check in checks.items())


def _say_chain(chain: list[str], by_id: Mapping[str, Summary]) -> None:
    for generation, episode_id in enumerate(chain):
        prefix = "made from " if generation > 0 else ""
        if episode_id in by_id:
            say(prefix + "  ".join(_columns(by_id[episode_id])))
            _say_changes(by_id[episode_id])
        else:
            say(f"{prefix}{episode_id}  MISSING")


def _say_family(family: list[Summary], by_id: Mapping[str, Summary]) -> None:
    """Print a tree, in which each variant is indented below its parent."""
    rows = []
    for member in family:
        indent = "  " * len(ancestry.chain(by_id, member.id))
        episode_id, *details = _columns(member)
        rows.append([indent + episode_id, *details])
    say_table(rows)


def lineage(store: StorePath, episode_id: EpisodeId, as_json: AsJson = False) -> None:
    """Show an episode's chain of parents, with what was changed and checked, and its whole
    family.
    """
    episodes = existing_store(store)
    asked = episodes.summary(episode_id)
    by_id = episodes.summaries()
    root_id = ancestry.root_of(asked)
    chain = ancestry.chain(by_id, asked.id)
    family = ancestry.family(by_id, root_id)
    if as_json:
        say_json(
            {
                "id": asked.id,
                "root_id": root_id,
                "root_origin": asked.provenance.get("root_origin"),
                "chain": [_family_member(link, by_id.get(link)) for link in chain],
                "family": [_family_member(member.id, member) for member in family],
            }
        )
        return
    _say_chain(chain, by_id)
    say(f"\nThe family of {root_id}: {count_of(len(family), 'episode')}")
    _say_family(family, by_id)


def report(
    store: StorePath,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    overwrite: Overwrite = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Write one self-contained HTML page: successes, composition, starts, durations, and each
    episode's timeline.
    """
    from mate_data.audit.page import write_report  # slow to import

    with progress("Rendering") as advance:
        written = write_report(
            existing_store(store), user_path(out), overwrite, Executor(workers, ray), advance
        )
    for problem in written.skipped:
        complain(f"Skipped {problem}")
    if as_json:
        say_json({"episodes": written.episodes, "path": str(out), "skipped": written.skipped})
    else:
        skipped = (
            f", and skipped {count_of(len(written.skipped), 'file')}" if written.skipped else ""
        )
        say(f"Wrote {count_of(written.episodes, 'episode')} to {out}{skipped}")
