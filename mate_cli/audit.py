"""`mate info`, `verify`, `lineage` and `report`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from mate_cli.arguments import AsJson, EpisodeId, Overwrite, Ray, StorePath, Workers, existing_store
from mate_cli.terminal import complain, count_of, progress, say, say_json, say_table
from mate_data.episode import lineage as descent
from mate_data.episode.codec import Summary
from mate_data.jobs.executor import Executor
from mate_data.store.episode_store import SUFFIX
from mate_data.store.statistics import breakdown, outcome_of, statistics_table, totals
from mate_data.verification import Verdict, verify_all
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path

_LISTED = 20


def _line(summary: Summary) -> tuple[str, ...]:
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
    """Count episodes and hours by task, origin, operator and outcome, with sources and variants apart."""
    by_id, problems = existing_store(store).scan()
    found = list(by_id.values())
    for problem in problems.values():
        complain(f"Skipped {problem}")
    if as_json:
        whole, groups = totals(found), breakdown(found)
        counts = {
            f"by_{by}": {
                group: each["source_episodes"] + each["derived_episodes"]
                for group, each in members.items()
            }
            for by, members in groups.items()
        }
        head = {
            "episodes": len(found),
            "hours": whole["source_hours"] + whole["derived_hours"],
            **whole,
            **counts,
        }
        say_json(
            head | {"breakdown": groups, "ids": list(by_id), "skipped": list(problems.values())}
        )
        return
    say(count_of(len(found), "episode"))
    say_table(statistics_table(found))
    say()
    say_table(map(_line, listed := found if list_all else found[:_LISTED]))
    if len(listed) < len(found):
        say(f"and {len(found) - len(listed)} more; --all lists them")


def verify(
    store: StorePath, workers: Workers = None, ray: Ray = None, as_json: AsJson = False
) -> None:
    """Check each episode's checksum, lengths, physics, success flag and parent. Exits with 1 if any fails."""
    by_id, problems = existing_store(store, use_index=False).scan()
    if not by_id and not problems:
        raise InputError(f"{store} holds no episodes.")
    with progress("Verifying") as report:
        verdicts = verify_all(by_id, Executor(workers, ray), report)
    verdicts += [
        Verdict(path.stem, problem) for path, problem in problems.items() if path.suffix == SUFFIX
    ]
    foreign = [problem for path, problem in problems.items() if path.suffix != SUFFIX]
    failed = [verdict for verdict in verdicts if not verdict.ok]
    for line in [
        *(f"Skipped {each}" for each in foreign),
        *(f"FAILED {each.id}: {each.problem}" for each in failed),
    ]:
        complain(line)
    if as_json:
        details = {"verdicts": [asdict(verdict) for verdict in verdicts], "skipped": foreign}
        say_json({"episodes": len(verdicts), "failed": len(failed), **details})
    else:
        say(f"{len(verdicts) - len(failed)} of {count_of(len(verdicts), 'episode')} verified.")
    if failed or not verdicts:
        raise typer.Exit(1)


def _member(episode_id: str, summary: Summary | None) -> dict[str, Any]:
    if summary is None:
        return {"id": episode_id, "missing": True}
    keys = ("origin", "parent_id", "transforms", "validation")
    return {
        "id": episode_id,
        "missing": False,
        **{key: summary.provenance.get(key) for key in keys},
    }


def _say_changes(summary: Summary) -> None:
    def entries(value: Any) -> str:
        return (
            ", ".join(f"{key} {each}" for key, each in value.items())
            if isinstance(value, dict)
            else str(value)
        )

    transforms, checks = (summary.provenance.get(key) for key in ("transforms", "validation"))
    for transform in transforms if isinstance(transforms, list) else ():
        say(f"    {entries(transform)}")
    say_table(
        (f"    {name}", entries(each))
        for name, each in (checks.items() if isinstance(checks, dict) else ())
    )


def lineage(store: StorePath, episode_id: EpisodeId, as_json: AsJson = False) -> None:
    """Show an episode's chain of parents, with what was changed and checked, and its whole family."""
    episodes = existing_store(store)
    asked, by_id = episodes.summary(episode_id), episodes.summaries()
    chain, family = descent.chain(by_id, asked.id), descent.family(by_id, descent.root_of(asked))
    if as_json:
        head = {
            "id": asked.id,
            "root_id": descent.root_of(asked),
            "root_origin": asked.provenance.get("root_origin"),
        }
        say_json(
            head
            | {
                "chain": [_member(i, by_id.get(i)) for i in chain],
                "family": [_member(s.id, s) for s in family],
            }
        )
        return
    for number, each in enumerate(chain):
        say(
            f"{'made from ' * bool(number)}{'  '.join(_line(by_id[each])) if each in by_id else f'{each}  MISSING'}"
        )
        if each in by_id:
            _say_changes(by_id[each])
    say(f"\nThe family of {descent.root_of(asked)}: {count_of(len(family), 'episode')}")
    say_table(("  " * len(descent.chain(by_id, s.id)) + s.id, *_line(s)[1:]) for s in family)


def report(
    store: StorePath,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    overwrite: Overwrite = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Write one self-contained HTML page: composition, starts, durations, and each episode's timeline."""
    from mate_data.audit.page import write_report

    with progress("Drawing") as advance:
        episodes = write_report(
            existing_store(store), user_path(out), overwrite, Executor(workers, ray), advance
        )
    if as_json:
        say_json({"episodes": episodes, "path": str(out)})
    else:
        say(f"Wrote {count_of(episodes, 'episode')} to {out}")
