"""Relative actions and statistics for LeRobot's GR00T, which normalises in steps of its own."""

from collections.abc import Sequence

import torch
from lerobot.configs import PreTrainedConfig
from lerobot.processor import PolicyProcessorPipeline

from mate_data.datasets.quantiles import Statistics
from mate_data.datasets.tables import ACTION, STATE
from mate_envs.base.arrays import Array


def is_groot(policy: PreTrainedConfig) -> bool:
    """Whether `policy` is of that type."""
    return bool(policy.type == "groot")


def make_relative(policy: PreTrainedConfig, names: Sequence[str], is_relative: Array) -> None:
    """Sets GR00T's own options for relative actions. It then computes their statistics itself.

    Args:
        policy: Its configuration.
        names: The name of each action entry.
        is_relative: A boolean for each action entry.
    """
    policy.use_relative_actions = True
    policy.relative_exclude_joints = [
        name for name, relative in zip(names, is_relative, strict=True) if not relative
    ]


def keep_rare_values(statistics: dict[str, Statistics]) -> None:
    """Puts the extremes in place of the quantiles in `statistics`, since GR00T clips to those."""
    for key in (ACTION, STATE):
        statistics[key]["q01"] = statistics[key]["min"]
        statistics[key]["q99"] = statistics[key]["max"]


def normalise_whole_state(preprocessor: PolicyProcessorPipeline, state: Statistics) -> None:
    """Gives a `preprocessor` the range of every entry of the `state`.

    With relative actions, LeRobot keeps as many as the action has. It would clip the others, which
    are the direction of gravity, to the range from 0 to 1.
    """
    from lerobot.policies.groot.processor_groot import GrootN17PackInputsStep

    for step in preprocessor.steps:
        if isinstance(step, GrootN17PackInputsStep):
            step.stats[STATE] = {end: torch.as_tensor(state[end]).float() for end in ("min", "max")}
