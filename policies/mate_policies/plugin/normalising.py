"""Actions relative to the present pose, by LeRobot's own processor steps, and the statistics that go with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from lerobot.processor import (
    AbsoluteActionsProcessorStep,
    NormalizerProcessorStep,
    RelativeActionsProcessorStep,
    UnnormalizerProcessorStep,
)

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_policies.eais.recording import Recording
from mate_policies.tables import ACTION, ENVIRONMENT, STATE, Tables

_MOST_WINDOWS = 50_000
_RANGES = (("min", "max"), ("q01", "q99"), ("q10", "q90"))


def relative_entries(tables: Tables, words: Sequence[str]) -> Array:
    """Which action entries have one of the words in their name. The state must measure each at the same place."""
    actions, states = tables.names(ACTION), tables.names(STATE)
    for word in words:
        if not any(word in name for name in actions):
            raise InputError(
                f"relative_actions has {word!r}, but no action of {tables.root} has that in its name."
            )
    chosen = np.array([any(word in name for word in words) for name in actions])
    for place in np.flatnonzero(chosen):
        if len(states) < len(actions) or states[place] != actions[place]:
            raise InputError(
                f"{actions[place]} cannot be relative: {STATE} does not have it at index {place}."
            )
    return chosen


def relative_statistics(tables: Tables, chosen: Array, offsets: Sequence[int]) -> dict[str, Array]:
    """Of the action chunks, less the state at their start."""
    columns = tables.arrays([ACTION, STATE, "episode_index"])
    last_rows = Recording.checked(columns[ACTION], episode=columns["episode_index"]).last_frames()
    starts = np.arange(0, len(last_rows), -(-len(last_rows) // _MOST_WINDOWS))
    chunks = columns[ACTION][
        np.minimum(starts[:, None] + np.array(offsets), last_rows[starts, None])
    ]
    values = (chunks - (columns[STATE][starts, : len(chosen)] * chosen)[:, None]).reshape(
        -1, len(chosen)
    )
    percents = (1, 10, 50, 90, 99)
    found = dict(
        zip(
            (f"q{each:02d}" for each in percents),
            np.percentile(values, percents, axis=0),
            strict=True,
        )
    )
    return found | {
        name: getattr(np, name)(values.astype(float), axis=0)
        for name in ("mean", "std", "min", "max")
    }


def widen(statistics: dict[str, dict[str, Any]], least_spread: float) -> None:
    """An entry that hardly varies in the data would otherwise turn its smallest deviation into a huge input."""
    for each in (statistics[key] for key in (ACTION, STATE, ENVIRONMENT) if key in statistics):
        each["std"] = np.maximum(each["std"], least_spread)
        for low, high in (pair for pair in _RANGES if pair[0] in each):
            margin = np.maximum(0, 2 * least_spread - (each[high] - each[low]) / 2)
            each[low], each[high] = each[low] - margin, each[high] + margin


def _place(pipeline: Any, kind: type) -> int:
    for place, step in enumerate(pipeline.steps):
        if isinstance(step, kind):
            return place
    raise InputError(
        "This policy normalises in its own way, so relative_actions cannot be added to it."
    )


def is_relative(before: Any) -> bool:
    return any(
        isinstance(step, RelativeActionsProcessorStep) and step.enabled for step in before.steps
    )


def add_relative_steps(before: Any, after: Any, names: Sequence[str], chosen: Array) -> None:
    """Unless the processors come from a checkpoint that has them."""
    if is_relative(before):
        return
    others = [name for name, relative in zip(names, chosen, strict=True) if not relative]
    step = RelativeActionsProcessorStep(True, others, list(names))
    for pipeline, kind, behind, added in (
        (before, NormalizerProcessorStep, 0, step),
        (after, UnnormalizerProcessorStep, 1, AbsoluteActionsProcessorStep(True, step)),
    ):
        pipeline.steps = [each for each in pipeline.steps if not isinstance(each, type(added))]
        pipeline.steps.insert(_place(pipeline, kind) + behind, added)
