"""Actions relative to the present pose, by LeRobot's own processor steps, and their statistics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from lerobot.configs import PipelineFeatureType, PolicyFeature
from lerobot.processor import (
    AbsoluteActionsProcessorStep,
    NormalizerProcessorStep,
    ObservationProcessorStep,
    PolicyProcessorPipeline,
    ProcessorStep,
    ProcessorStepRegistry,
    RelativeActionsProcessorStep,
    UnnormalizerProcessorStep,
)
from torch import Tensor
from typing_extensions import override

from mate_data.datasets.quantiles import QUANTILE_RANGES, Statistics, widened
from mate_data.datasets.tables import ACTION, ENVIRONMENT, STATE, Tables
from mate_data.eais.recording import Recording
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

#: A policy's preprocessor and postprocessor.
Processors = tuple[PolicyProcessorPipeline, PolicyProcessorPipeline]
_Features = dict[PipelineFeatureType, dict[str, PolicyFeature]]

#: The statistics of a larger dataset come from evenly spaced windows.
_MAX_WINDOWS = 50_000
_PERCENTILES = {"q01": 1, "q10": 10, "q50": 50, "q90": 90, "q99": 99}
#: The pairs of statistics that LeRobot can normalise by.
_RANGES = (("min", "max"), *QUANTILE_RANGES)


def relative_entries(tables: Tables, words: Sequence[str]) -> Array:
    """Finds the action entries that are predicted relative to the state.

    Args:
        tables: The dataset, which names its entries.
        words: An entry is relative if one of these is in its name.

    Returns:
        A boolean for each action entry.

    Raises:
        InputError: A word is in no name, or the state has no entry of an action's name.
    """
    actions = tables.names(ACTION)
    states = tables.names(STATE)
    for word in words:
        if not any(word in name for name in actions):
            raise InputError(
                f"relative_actions has {word!r}, "
                f"but no action of {tables.root} has that in its name."
            )
    is_relative = np.array([any(word in name for word in words) for name in actions])
    for index in np.flatnonzero(is_relative):
        if len(states) < len(actions) or actions[index] not in states:
            raise InputError(
                f"{actions[index]} cannot be relative: {STATE} does not have it. "
                "To train with absolute actions, give '--mate.relative_actions=[]'."
            )
    return is_relative


def state_order(tables: Tables, is_relative: Array) -> list[int]:
    """Orders the state so that each relative action has its measurement at its own index.

    In one robot's export, it has that order already. With all robots side by side, it has not.

    Args:
        tables: The dataset, which names its entries.
        is_relative: A boolean for each action entry.

    Returns:
        The index in the state of each entry of the ordered state.
    """
    actions = tables.names(ACTION)
    states = tables.names(STATE)
    order = list(range(len(states)))
    for index in np.flatnonzero(is_relative):
        place = order.index(states.index(actions[index]))
        order[index], order[place] = order[place], order[index]
    return order


@ProcessorStepRegistry.register("mate_reorder_state")
@dataclass
class ReorderState(ObservationProcessorStep):
    """Changes the order of the state's entries.

    Attributes:
        order: The old index of each entry.
    """

    order: list[int]

    @override
    def observation(self, observation: dict[str, Tensor]) -> dict[str, Tensor]:
        return observation | {STATE: observation[STATE][..., self.order]}

    @override
    def get_config(self) -> dict[str, list[int]]:
        return {"order": self.order}

    @override
    def transform_features(self, features: _Features) -> _Features:
        return features


class RelativeChunks:
    """A dataset's action chunks, after the state at each chunk's start is subtracted.

    Args:
        tables: The dataset.
        is_relative: A boolean for each action entry.
    """

    def __init__(self, tables: Tables, is_relative: Array) -> None:
        columns = tables.arrays([ACTION, STATE])
        self._actions = columns[ACTION]
        recording = Recording.checked(self._actions, episode=tables.episode_numbers())
        self._last_frames = recording.last_frames()
        order = state_order(tables, is_relative)
        self._origins = columns[STATE][:, order[: len(is_relative)]] * is_relative

    def __len__(self) -> int:
        return len(self._actions)

    def at(self, starts: Array, offsets: Sequence[int]) -> Array:
        """Takes some chunks. Beyond the end of an episode, its last action is repeated.

        Args:
            starts: The first frame of each chunk.
            offsets: The frames of a chunk, relative to its start.

        Returns:
            The actions, of shape (starts, offsets, entries).
        """
        frames = np.minimum(starts[:, None] + np.array(offsets), self._last_frames[starts, None])
        return self._actions[frames] - self._origins[starts, None]


def relative_statistics(tables: Tables, is_relative: Array, offsets: Sequence[int]) -> Statistics:
    """The statistics of action chunks, after the state at each chunk's start is subtracted.

    Args:
        tables: The dataset.
        is_relative: A boolean for each action entry.
        offsets: The frames of a chunk, relative to its start.

    Returns:
        The statistics over all chunks and all their frames.
    """
    chunks = RelativeChunks(tables, is_relative)
    stride = math.ceil(len(chunks) / _MAX_WINDOWS)
    starts = np.arange(0, len(chunks), stride)
    values = chunks.at(starts, offsets).reshape(-1, len(is_relative))

    percentiles = np.percentile(values, list(_PERCENTILES.values()), axis=0)
    precise = values.astype(float)
    return {
        **dict(zip(_PERCENTILES, percentiles, strict=True)),
        "mean": precise.mean(axis=0),
        "std": precise.std(axis=0),
        "min": precise.min(axis=0),
        "max": precise.max(axis=0),
    }


def widen(statistics: dict[str, Statistics], least_spread: float) -> None:
    """Keeps an entry that hardly varies from turning its smallest deviation into a huge input.

    Args:
        statistics: The dataset's, by key. They are changed in place.
        least_spread: The smallest standard deviation. A range is at least four times as wide.
    """
    for key in (ACTION, STATE, ENVIRONMENT):
        if key not in statistics:
            continue
        of_key = statistics[key]
        of_key["std"] = np.maximum(of_key["std"], least_spread)
        for low, high in _RANGES:
            if low in of_key:
                of_key |= widened(of_key, low, high, 2 * least_spread)


def has_relative_step(preprocessor: PolicyProcessorPipeline) -> bool:
    """Whether `preprocessor` makes actions relative."""
    return any(
        isinstance(step, RelativeActionsProcessorStep) and step.enabled
        for step in preprocessor.steps
    )


def add_relative_steps(
    preprocessor: PolicyProcessorPipeline,
    postprocessor: PolicyProcessorPipeline,
    tables: Tables,
    is_relative: Array,
) -> None:
    """Makes a policy's actions relative, unless it comes from a checkpoint in which they are.

    Args:
        preprocessor: Gets a step that subtracts the state, before it normalises.
        postprocessor: Gets a step that adds the state, after it has undone the normalising.
        tables: The dataset, which names its entries.
        is_relative: A boolean for each action entry.
    """
    if has_relative_step(preprocessor):
        return
    names = tables.names(ACTION)
    absolute = [name for name, relative in zip(names, is_relative, strict=True) if not relative]
    subtract = RelativeActionsProcessorStep(True, absolute, list(names))
    add = AbsoluteActionsProcessorStep(True, subtract)

    _remove_steps(preprocessor, RelativeActionsProcessorStep)
    steps: list[ProcessorStep] = [subtract]
    order = state_order(tables, is_relative)
    if order != sorted(order):  # LeRobot's step subtracts by index
        steps = [ReorderState(order), subtract, ReorderState(np.argsort(order).tolist())]
    place = _index_of(preprocessor, NormalizerProcessorStep)
    preprocessor.steps[place:place] = steps
    _remove_steps(postprocessor, AbsoluteActionsProcessorStep)
    postprocessor.steps.insert(_index_of(postprocessor, UnnormalizerProcessorStep) + 1, add)


def _remove_steps(pipeline: PolicyProcessorPipeline, kind: type[ProcessorStep]) -> None:
    pipeline.steps = [step for step in pipeline.steps if not isinstance(step, kind)]


def _index_of(pipeline: PolicyProcessorPipeline, kind: type[ProcessorStep]) -> int:
    for index, step in enumerate(pipeline.steps):
        if isinstance(step, kind):
            return index
    raise InputError(
        "This policy normalises in its own way, so relative_actions cannot be added to it."
    )
