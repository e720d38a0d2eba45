"""Lets a command that only reads a store resume after an interruption.

Its results wait in a journal in the cache folder, until the command has them all.
"""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Generic

from mate_data.episode.codec import EpisodeFile
from mate_data.jobs.backend import Result
from mate_data.jobs.executor import Executor
from mate_data.jobs.versions import library_versions
from mate_data.store.index import stamp_of
from mate_envs.base.cache import cache_folder
from mate_envs.tasks.registry import all_tasks


class _Journal(Generic[Result]):
    """One line of JSON per result. A journal that cannot be read or written only costs time."""

    def __init__(self, work_name: str, paths: Sequence[Path]) -> None:
        store = str(paths[0].parent.resolve()) if paths else None
        task_hashes = {entry.id: entry.task_sha256 for entry in all_tasks()}
        conditions = json.dumps([work_name, store, library_versions(), task_hashes], sort_keys=True)
        tag = hashlib.sha256(conditions.encode()).hexdigest()[:16]
        self._path = cache_folder() / f"unfinished-{tag}.jsonl"

    def read(self) -> dict[str, Result]:
        results = {}
        with contextlib.suppress(OSError), self._path.open("rb") as lines:
            for line in lines:
                with contextlib.suppress(ValueError, TypeError):  # a kill may have cut it short
                    results.update(json.loads(line))
        return results

    def append(self, key: str, result: Result) -> None:
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="ascii") as file:
                file.write(f"\n{json.dumps({key: result})}")

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()


def resumed(
    work: Callable[[EpisodeFile], Result],
    paths: Sequence[Path],
    executor: Executor,
    is_final: Callable[[Result], bool],
) -> Iterator[Result]:
    """Call a function on each file, unless an interrupted run has done so and it is unchanged.

    Args:
        work: The function. Its result must consist of JSON values.
        paths: Files of one store.
        executor: Where the function runs.
        is_final: Whether a result may be used again after an interruption.

    Yields:
        The result for each file, in order.
    """
    journal: _Journal[Result] = _Journal(work.__name__, paths)
    earlier = journal.read()
    keys = {path: f"{path.name} {stamp_of(path)}" for path in paths}
    missing = (EpisodeFile.at(path) for path in paths if keys[path] not in earlier)
    fresh = executor.map(work, missing)
    for key in keys.values():
        if key in earlier:
            yield earlier[key]
            continue
        result = next(fresh)
        if is_final(result):
            journal.append(key, result)
        yield result
    next(fresh, None)  # reaching the end of the results ends the workers
    journal.remove()
