"""Widens LeRobot's validation split, so that no family and no start lies on both of its sides.

A family is a source episode with its variants. A start is a task with a seed.
"""

import copy
import logging
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lerobot.configs.train import TrainPipelineConfig
from lerobot.datasets import LeRobotDataset

from mate_data.datasets.tables import Tables
from mate_envs.base.errors import InputError

#: For training, and for validation if there is any.
Datasets = tuple[LeRobotDataset, LeRobotDataset | None]
MakeDatasets = Callable[[TrainPipelineConfig], Datasets]

_ROOT = "provenance.root_id"
_TASK = "provenance.task"
_AGENT = "provenance.agent"
_SEED = "provenance.seed"
_NO_SEED = (None, "", "None")


@dataclass(frozen=True)
class _Episode:
    #: An instruction would not do for grouping, since it may name the episode's object.
    task_and_robot: tuple[object, object]
    family: str
    #: An episode without a seed has its family as its start.
    start: str


def resplit(
    make_datasets: MakeDatasets,
    cfg: TrainPipelineConfig,
    tables: Tables,
    training: LeRobotDataset,
    validation: LeRobotDataset | None,
) -> Datasets:
    """Splits a run's episodes by family, if it validates and its dataset names the families.

    Args:
        make_datasets: LeRobot's function that opens a run's datasets.
        cfg: The run's configuration.
        tables: The whole dataset.
        training: The episodes that LeRobot would train on.
        validation: The episodes that it would validate on.

    Returns:
        The datasets to train and to validate on.
    """
    if validation is None or _ROOT not in tables.features:
        return training, validation
    episodes = sorted([*training.episodes, *validation.episodes])
    kept, held_out = split_by_family(tables, episodes, cfg.dataset.eval_split)
    logging.info(
        "Split by family: %d training and %d validation episodes", len(kept), len(held_out)
    )
    if held_out == sorted(validation.episodes):
        return training, validation

    training_cfg = _with_only(cfg, kept)
    validation_cfg = _with_only(cfg, held_out)
    validation_cfg.dataset.image_transforms.enable = False
    training, _ = make_datasets(training_cfg)
    validation, _ = make_datasets(validation_cfg)
    return training, validation


def split_by_family(
    tables: Tables, episodes: Sequence[int], share: float
) -> tuple[list[int], list[int]]:
    """Holds out the last episodes of each task, with all of the same family or the same start.

    Args:
        tables: The dataset.
        episodes: The indices of the episodes to split.
        share: The share of each task's episodes that is held out at least, from 0 to 1.

    Returns:
        The indices of the training episodes, and those of the validation episodes.
    """
    described = _describe_episodes(tables)
    chosen = [described[index] for index in episodes]
    by_task = defaultdict(list)
    for episode in chosen:
        by_task[episode.task_and_robot].append(episode)

    last_families: set[str] = set()
    for of_task in by_task.values():
        count = math.ceil(len(of_task) * share)
        last_families.update(episode.family for episode in of_task[-count:])
    held_starts = {episode.start for episode in chosen if episode.family in last_families}
    held_families = {episode.family for episode in chosen if episode.start in held_starts}

    training = [index for index in episodes if described[index].family not in held_families]
    validation = [index for index in episodes if described[index].family in held_families]
    if not training:
        raise InputError(
            f"A validation share of {share} leaves no family to train on. "
            "Lower it, or record more seeds."
        )
    return training, validation


def _describe_episodes(tables: Tables) -> dict[int, _Episode]:
    """By index, from each episode's first frame."""
    optional_keys = [key for key in (_TASK, _AGENT, _SEED) if key in tables.features]
    keys = ["task_index", _ROOT, *optional_keys]
    by_episode = tables.table(["episode_index", *keys]).group_by("episode_index", use_threads=False)
    first_frames = by_episode.aggregate([(key, "first") for key in keys])
    episodes = {}
    for record in first_frames.to_pylist():
        first = {key: record[f"{key}_first"] for key in keys}
        task = first.get(_TASK, first["task_index"])
        seed = first.get(_SEED)
        start = first[_ROOT] if seed in _NO_SEED else f"{task} {seed}"
        task_and_robot = (task, first.get(_AGENT))
        episodes[record["episode_index"]] = _Episode(task_and_robot, first[_ROOT], start)
    return episodes


def _with_only(cfg: TrainPipelineConfig, episodes: list[int]) -> TrainPipelineConfig:
    """A copy that takes just these episodes, and does not split them."""
    changed = copy.deepcopy(cfg)
    changed.dataset.episodes = episodes
    changed.dataset.exclude_episodes = None
    changed.dataset.eval_split = 0.0
    return changed
