"""Moves LeRobot's validation split onto a family boundary, so that no variant validates its own source."""

import math
from collections import defaultdict
from collections.abc import Sequence

from mate_envs.errors import InputError
from mate_policies.tables import Tables

ROOT = "provenance.root_id"


def split_by_family(tables: Tables, episodes: Sequence[int], share: float) -> tuple[list[int], list[int]]:
    """The training and the validation episodes. LeRobot holds out the last of each task; their kin go with them."""
    firsts = tables.table(["episode_index", "task_index", ROOT]).group_by("episode_index", use_threads=False)
    rows = firsts.aggregate([("task_index", "first"), (ROOT, "first")]).to_pylist()
    by_episode = {row["episode_index"]: (row["task_index_first"], row[f"{ROOT}_first"]) for row in rows}
    roots_by_task = defaultdict(list)
    for task, root in map(by_episode.__getitem__, episodes):
        roots_by_task[task].append(root)
    held = {root for roots in roots_by_task.values() for root in roots[-math.ceil(len(roots) * share) :]}
    training = [episode for episode in episodes if by_episode[episode][1] not in held]
    if not training:
        raise InputError(f"A validation share of {share} leaves no family to train on. Lower it, or add sources.")
    return training, [episode for episode in episodes if by_episode[episode][1] in held]
