"""Widens LeRobot's validation split, so that no family and no start lies on both of its sides."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mate_envs.base.errors import InputError
from mate_policies.tables import Tables

ROOT = "provenance.root_id"
_TASK = "provenance.task"
_SEED = "provenance.seed"
_NO_SEED = (None, "", "None")


@dataclass(frozen=True)
class _Episode:
    task_index: int
    root: str
    #: Its task and seed. An episode without a seed has its family as its start.
    start: str


def _episodes(tables: Tables) -> dict[int, _Episode]:
    keys = ["task_index", ROOT, *(key for key in (_TASK, _SEED) if key in tables.features)]
    by_episode = tables.table(["episode_index", *keys]).group_by("episode_index", use_threads=False)
    episodes = {}
    for row in by_episode.aggregate([(key, "first") for key in keys]).to_pylist():
        first = {key: row[f"{key}_first"] for key in keys}
        seed = first.get(_SEED)
        start = (
            first[ROOT] if seed in _NO_SEED else f"{first.get(_TASK, first['task_index'])} {seed}"
        )
        episodes[row["episode_index"]] = _Episode(first["task_index"], first[ROOT], start)
    return episodes


def split_by_family(
    tables: Tables, episodes: Sequence[int], share: float
) -> tuple[list[int], list[int]]:
    """The training and the validation episodes.

    LeRobot holds out the last of each task. Every episode of the same family or the same start goes with them.
    """
    described = _episodes(tables)
    by_task = defaultdict(list)
    for index in episodes:
        by_task[described[index].task_index].append(index)
    last = [
        index
        for indices in by_task.values()
        for index in indices[-math.ceil(len(indices) * share) :]
    ]
    roots = {described[index].root for index in last}
    starts = {described[index].start for index in episodes if described[index].root in roots}
    roots = {described[index].root for index in episodes if described[index].start in starts}
    training = [index for index in episodes if described[index].root not in roots]
    if not training:
        raise InputError(
            f"A validation share of {share} leaves no family to train on. Lower it, or record more seeds."
        )
    return training, [index for index in episodes if described[index].root in roots]
