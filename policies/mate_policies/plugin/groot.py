"""Relative actions and statistics for LeRobot's GR00T, which normalises in steps of its own."""

import numpy as np
import torch
from lerobot.configs import PreTrainedConfig
from lerobot.processor import PolicyProcessorPipeline

from mate_data.datasets.quantiles import Statistics, widened
from mate_data.datasets.tables import ACTION, STATE, Tables
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_policies.plugin.normalising import RelativeChunks, state_order


def is_groot(policy: PreTrainedConfig) -> bool:
    """Whether `policy` is of that type."""
    return bool(policy.type == "groot")


def make_relative(policy: PreTrainedConfig, tables: Tables, is_relative: Array) -> None:
    """Sets GR00T's own options for relative actions.

    Args:
        policy: Its configuration.
        tables: The dataset, which names its entries.
        is_relative: A boolean for each action entry.
    """
    order = state_order(tables, is_relative)
    if order != sorted(order):
        raise InputError(
            f"GR00T needs each relative action at its own index in {STATE}. "
            "To train with absolute actions, give '--mate.relative_actions=[]'."
        )
    names = tables.names(ACTION)
    policy.use_relative_actions = True
    policy.relative_exclude_joints = [
        name for name, relative in zip(names, is_relative, strict=True) if not relative
    ]


def keep_rare_values(statistics: dict[str, Statistics]) -> None:
    """Puts the extremes in place of the quantiles in `statistics`, since GR00T clips to those."""
    for key in (ACTION, STATE):
        statistics[key]["q01"] = statistics[key]["min"]
        statistics[key]["q99"] = statistics[key]["max"]


def ranges_by_step(tables: Tables, is_relative: Array, least_spread: float) -> Statistics:
    """The extremes of the relative actions at each step of a chunk. GR00T clips to them.

    LeRobot's own leave out the chunks that begin in the last 39 frames of an episode.

    Args:
        tables: The dataset.
        is_relative: A boolean for each action entry.
        least_spread: A range is at least four times as wide as this.

    Returns:
        `min` and `max`, each of shape (steps, entries).
    """
    from lerobot.policies.groot.processor_groot import N1_7_NATIVE_ACTION_HORIZON

    chunks = RelativeChunks(tables, is_relative)
    starts = np.arange(len(chunks))
    lows = []
    highs = []
    for step in range(N1_7_NATIVE_ACTION_HORIZON):
        actions = chunks.at(starts, [step])[:, 0]
        lows.append(actions.min(axis=0))
        highs.append(actions.max(axis=0))
    return widened({"min": np.array(lows), "max": np.array(highs)}, "min", "max", 2 * least_spread)


def normalise_whole_state(preprocessor: PolicyProcessorPipeline, state: Statistics) -> None:
    """Gives a `preprocessor` the range of every entry of the `state`.

    With relative actions, LeRobot keeps as many as the action has. It would clip the others, which
    are the direction of gravity, to the range from 0 to 1.
    """
    from lerobot.policies.groot.processor_groot import GrootN17PackInputsStep

    for step in preprocessor.steps:
        if isinstance(step, GrootN17PackInputsStep):
            step.stats[STATE] = {end: torch.as_tensor(state[end]).float() for end in ("min", "max")}
