"""What passes between a vector environment and its shards in a step: one record per environment.

The records are one structured array, so that workers can share them as one block of memory.
"""

from collections.abc import Mapping

import numpy as np
from gymnasium import spaces

from mate_envs.base.arrays import Array
from mate_envs.envs.config import EnvConfig
from mate_envs.observations.spaces import Observation
from mate_envs.sim.progress import possible_failures


def record_dtype(
    config: EnvConfig, observed: Mapping[str, Mapping[str, spaces.Space]]
) -> np.dtype[np.void]:
    """Lay out the record of one environment.

    Args:
        config: The task and its options.
        observed: For each robot that the caller drives, the space of each entry of its observation.

    Returns:
        The caller writes the field `actions`, and a shard writes the others.
    """
    longest_failure = max(len(name) for name in possible_failures(config.task))
    info = [("is_success", bool), ("milestone", np.int64), ("failure", f"U{longest_failure}")]
    fields = [
        ("actions", np.float32, (len(config.task.agents), config.simulation.layout.size)),
        ("observations", _dtype_of(observed)),
        ("reward", float),
        ("terminated", bool),
        ("truncated", bool),
        ("info", info),
        ("needs_reset", bool),
    ]
    return np.dtype(fields, align=True)


def _dtype_of(space: object) -> np.dtype:
    if isinstance(space, spaces.Box):
        return np.dtype((space.dtype, space.shape))
    if isinstance(space, spaces.Text):
        return np.dtype(f"U{space.max_length}")
    assert isinstance(space, Mapping)
    return np.dtype([(key, _dtype_of(inner)) for key, inner in space.items()], align=True)


def write(records: Array, envs: int | slice, values: Mapping[str, object]) -> None:
    """Store `values`, which may be nested, in the fields of the same names, in the rows `envs`."""
    for key, value in values.items():
        if isinstance(value, dict):
            write(records[key], envs, value)
        else:
            records[key][envs] = value


def read_observations(records: Array) -> Observation:
    """Returns a copy of all fields of `records`, batched as Gymnasium does: text in a tuple."""
    observations: Observation = {}
    for key in records.dtype.names or ():
        values = records[key]
        if values.dtype.names:
            observations[key] = read_observations(values)
        elif values.dtype.kind == "U":
            observations[key] = tuple(values.tolist())
        else:
            observations[key] = values.copy()
    return observations


def read_infos(infos: Array, valid: Array) -> dict[str, Array]:
    """Returns `infos` as Gymnasium batches them: an array per key, and `valid` as a mask `_key`."""
    batched = {}
    for key in infos.dtype.names or ():
        values = infos[key]
        batched[key] = values.astype(object) if values.dtype.kind == "U" else values.copy()
        batched[f"_{key}"] = valid.copy()
    return batched
