"""Lets a command that only reads a store resume. Its results wait in the cache folder until it has them all."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from mate_data.episode.codec import EpisodeFile
from mate_data.jobs.executor import Executor
from mate_data.jobs.versions import library_versions
from mate_data.store.index import stamp_of
from mate_envs.base.cache import cache_folder
from mate_envs.tasks.registry import all_tasks


def _earlier(journal: Path) -> dict[str, Any]:
    results = {}
    with contextlib.suppress(OSError), journal.open("rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError, TypeError):  # a kill may have cut it short
                results.update(json.loads(line))
    return results


def resumed(
    work: Callable[[EpisodeFile], Any],
    paths: Sequence[Path],
    executor: Executor,
    is_final: Callable[[Any], bool],
) -> Iterator[Any]:
    """The result of ``work``, as JSON values, for each of these files of one store.

    After an interruption, those of unchanged files are used again, if they were ``is_final``.
    """
    store = [str(path.parent.resolve()) for path in paths[:1]]
    rules = {entry.id: entry.task_sha256 for entry in all_tasks()}
    job = json.dumps([work.__name__, store, library_versions(), rules], sort_keys=True)
    journal = cache_folder() / f"unfinished-{hashlib.sha256(job.encode()).hexdigest()[:16]}.jsonl"
    earlier, stamps = _earlier(journal), {path: f"{path.name} {stamp_of(path)}" for path in paths}
    fresh = executor.map(
        work, (EpisodeFile.at(path) for path in paths if stamps[path] not in earlier)
    )
    for stamp in stamps.values():
        result = earlier[stamp] if stamp in earlier else next(fresh)
        if stamp not in earlier and is_final(result):
            with contextlib.suppress(OSError):
                journal.parent.mkdir(parents=True, exist_ok=True)
                with journal.open("a", encoding="ascii") as file:
                    file.write(f"\n{json.dumps({stamp: result})}")
        yield result
    next(fresh, None)  # which ends the workers
    with contextlib.suppress(OSError):
        journal.unlink()
