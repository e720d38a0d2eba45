"""The keys, names and Gymnasium space of a robot's observation."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

import numpy as np
from gymnasium import spaces

from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.instruction import INSTRUCTION_KEY, instruction_space
from mate_envs.rendering.backend import FAR_M
from mate_envs.rendering.queries.labels import LABEL_DTYPE
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout

#: A value of a Gymnasium `Dict` space: arrays, text, and further dicts such as `pixels`. Its keys
#: depend on the options, so no narrower type fits.
Observation = dict[str, Any]

PRIVILEGED_KEY = "environment_state"
_LARGEST = float(np.finfo(np.float32).max)


def proprio_names(layout: ActionLayout) -> dict[str, tuple[str, ...]]:
    """Name what a robot's own sensors give.

    Args:
        layout: The action's layout, with which `agent_pos` lines up.

    Returns:
        The name of each entry of `agent_pos`, `joint_pos` and `joint_vel`.
    """
    return {
        "agent_pos": layout.agent_pos_names,
        "joint_pos": g1.JOINT_NAMES,
        "joint_vel": g1.JOINT_NAMES,
    }


def vector_space(size: int) -> spaces.Box:
    """Returns the space of any `size` finite numbers."""
    return _finite_space((size,))


def _finite_space(shape: tuple[int, ...]) -> spaces.Box:
    return spaces.Box(-_LARGEST / 2, _LARGEST / 2, shape, np.float32)


def observation_parts(
    config: ObservationConfig, privileged_size: int, layout: ActionLayout, sentences: Iterable[str]
) -> dict[str, spaces.Space]:
    """Make the spaces of one robot's observation.

    Args:
        config: What the robot observes.
        privileged_size: The length of its `environment_state`.
        layout: The action's layout.
        sentences: All wordings of the task's instructions.

    Returns:
        A new space for each entry, in the order that an observation has.
    """
    parts: dict[str, spaces.Space] = {}
    for key, names in proprio_names(layout).items():
        parts[key] = vector_space(len(names))
    if config.obs_mode == "state":
        parts[PRIVILEGED_KEY] = vector_space(privileged_size)
    if config.observe_instruction:
        parts[INSTRUCTION_KEY] = instruction_space(sentences)
    if config.cameras:
        shape = (*config.image_shape, 3)
        images = [(name, spaces.Box(0, 255, shape, np.uint8)) for name in config.cameras]
        parts["pixels"] = spaces.Dict(images)  # from a list, which keeps the cameras' order
    for name in config.cameras:
        parts |= camera_spaces(config, name)
    return parts


def camera_spaces(config: ObservationConfig, camera: str) -> dict[str, spaces.Box]:
    """Returns the spaces of what a `camera` gives with that `config` beside colours, by key."""
    parts: dict[str, spaces.Box] = {}
    if config.depth:
        parts[f"depth_{camera}"] = spaces.Box(0, FAR_M, config.image_shape, np.float32)
    if config.segmentation:
        highest = np.iinfo(LABEL_DTYPE).max
        parts[f"segmentation_{camera}"] = spaces.Box(0, highest, config.image_shape, LABEL_DTYPE)
    if config.camera_info:
        parts[f"intrinsics_{camera}"] = _finite_space((3, 3))
        parts[f"camera_pose_{camera}"] = _finite_space((4, 4))
    return parts


def stacked(observations: Sequence[Observation]) -> Observation:
    """Returns the `observations` as one, whose arrays have a new first axis."""
    result: Observation = {}
    for key, first in observations[0].items():
        values = [observation[key] for observation in observations]
        result[key] = stacked(values) if isinstance(first, dict) else np.stack(values)
    return result


def picked(observations: Observation, index: int | slice) -> Observation:
    """Returns a copy of the `observations` at one `index` of their arrays' first axis."""
    result: Observation = {}
    for key, values in observations.items():
        result[key] = picked(values, index) if isinstance(values, dict) else copy(values[index])
    return result
