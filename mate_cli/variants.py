"""`mate augment` and `mate build-dataset`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mate_cli.arguments import (
    AsJson,
    Options,
    Ray,
    StorePath,
    Task,
    Workers,
    existing_store,
    named_values,
)
from mate_cli.progress import progress
from mate_cli.terminal import count_of, say, say_json, say_table
from mate_data.episode.codec import Summary
from mate_data.episode.lineage import on_evaluation_seed
from mate_data.jobs.executor import Executor
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import LeftOut, Selection
from mate_data.store.statistics import is_derived
from mate_envs.base.errors import InputError, MateError
from mate_envs.tasks.registry import find_task

if TYPE_CHECKING:
    from mate_data.augment.run import Tally

Seed = Annotated[int, typer.Option(help="The same seed gives the same episodes.")]


def _yields(tally: "Tally") -> dict[str, object]:
    """How many variants were tried and kept, as `--json` prints it."""
    rows = tally.rows()
    return {
        "variants": sum(row["kept"] for row in rows),
        "new_variants": tally.new,
        "attempts": sum(row["attempts"] for row in rows),
        "yield": rows,
    }


def _say_yields(tally: "Tally") -> None:
    table = []
    for row in tally.rows():
        kept = f"{row['kept']} of {row['attempts']} kept"
        rejections = ", ".join(f"{count} {reason}" for reason, count in row["rejections"].items())
        table.append((row["task"], row["kind"], kept, rejections))
    say_table(table)


def _named_sources(store: EpisodeStore, ids: list[str], evaluation_seeds: bool) -> list[Summary]:
    from mate_data.augment.run import can_be_source  # slow to import

    summaries = [store.summary(episode_id) for episode_id in sorted(ids)]
    sources = {summary.id: summary for summary in summaries}  # two prefixes may name one episode
    for source in sources.values():
        source.layout.require_walker(f"A variant of {source.id}")
        if not can_be_source(source):
            raise InputError(
                f"{source.id} cannot be a source: it must have been simulated, and have succeeded."
            )
        if on_evaluation_seed(source) and not evaluation_seeds:
            raise InputError(
                f"{source.id} is on an evaluation seed. "
                "To use it as a source, pass --evaluation-seeds."
            )
    return list(sources.values())


def _found_sources(
    store: EpisodeStore, task: str | None, evaluation_seeds: bool
) -> tuple[list[Summary], LeftOut]:
    from mate_data.augment.run import can_be_source  # slow to import

    episodes = Selection(task, evaluation_seeds=True).of(store)
    usable = [each for each in episodes if can_be_source(each) and not is_derived(each)]
    sources = [each for each in usable if evaluation_seeds or not on_evaluation_seed(each)]
    left_out = LeftOut(evaluation_seeds=len(usable) - len(sources))
    if usable and not sources:
        raise InputError(
            " ".join([f"{store.folder} has no source for variants.", *left_out.sentences()])
        )
    return sources, left_out


def augment(
    store: StorePath,
    variants: Annotated[
        int, typer.Option(help="How many to keep, over all sources together.")
    ] = 10,
    seed: Seed = 0,
    kind: Annotated[
        str, typer.Option(help="geometric, timing, or mixed: every fifth a timing variant.")
    ] = "mixed",
    task: Task = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Use only this episode, even a variant. Repeatable."),
    ] = None,
    evaluation_seeds: Annotated[
        bool, typer.Option("--evaluation-seeds", help="Also use episodes on the benchmark's seeds.")
    ] = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Add simulated, checked variants of the store's successful recordings. Run it again to
    resume.
    """
    from mate_data.augment import run  # slow to import

    episodes = existing_store(store)
    if source and task:
        raise InputError("Give --task or --source, not both.")
    if source:
        sources = _named_sources(episodes, source, evaluation_seeds)
        left_out = LeftOut()
    else:
        sources, left_out = _found_sources(episodes, task, evaluation_seeds)

    order = run.Order(sources, variants, seed, kind)
    tally = run.Tally()
    with progress("Augmenting") as report:
        for outcome in run.augment(episodes, [order], Executor(workers, ray)):
            tally.add(outcome)
            report(tally.kept.total(), variants)

    kept = tally.kept.total()
    if as_json:
        say_json(
            {
                "sources": len(sources),
                "left_out": {"evaluation_seeds": left_out.evaluation_seeds},
                **_yields(tally),
                "store": str(store),
            }
        )
    else:
        for sentence in left_out.sentences():
            say(sentence)
        say(f"{count_of(kept, 'variant')} of {count_of(len(sources), 'source')} ({tally.new} new).")
        _say_yields(tally)
    if kept < variants:
        raise MateError(
            f"Only {kept} of {variants} variants passed the checks. They are in the store."
        )


def build_dataset(
    out: Annotated[
        Path,
        typer.Option(metavar="STORE", help="The store to build. People's episodes in it are used."),
    ],
    seed: Seed = 0,
    scale: Annotated[
        float, typer.Option(help="1 gives 500 episodes for each of the five tasks.")
    ] = 1.0,
    task: Annotated[
        list[str] | None, typer.Option(help="Build only this task's part. Repeatable.")
    ] = None,
    option: Options = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Build successful sources and variants in the MATE paper's numbers. Run it again to resume."""
    from mate_data.augment import dataset  # slow to import

    tasks = list(dict.fromkeys(find_task(name).id for name in task)) if task else dataset.TASKS
    store = EpisodeStore(out)
    build = dataset.build_dataset(
        store, seed, scale, named_values(option), Executor(workers, ray), progress, tasks
    )
    episodes = build.sources.total() + build.variants.kept.total()
    others = len(store) - episodes
    if as_json:
        sources = [
            {"task": task_id, "origin": origin, "episodes": count}
            for (task_id, origin), count in build.sources.items()
        ]
        say_json(
            {
                "episodes": episodes,
                "other_episodes": others,
                "sources": sources,
                "expert_failures": build.failures,
                **_yields(build.variants),
                "store": str(out),
            }
        )
    else:
        beside = f", beside {others} more from elsewhere" if others else ""
        say(f"{count_of(episodes, 'episode')} in {out}{beside}.")
        say_table(
            (task_id, count_of(count, f"{origin} source"))
            for (task_id, origin), count in build.sources.items()
        )
        _say_yields(build.variants)
    if build.missing:
        raise MateError(
            f"{count_of(build.missing, 'variant')} could not be made: too few passed the checks."
        )
