"""The 21-number action of one robot: its layout, bounds and validation."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, unknown
from mate_envs.robot import g1

VELOCITY, HEIGHT, WAIST_YAW, ARMS, GRIPS = slice(0, 3), 3, 4, slice(5, 19), slice(19, 21)
ARM = {"left": slice(5, 12), "right": slice(12, 19)}
GRIP = {"left": 19, "right": 20}

ACTION_NAMES = (
    "forward_speed",
    "leftward_speed",
    "yaw_rate",
    "pelvis_height",
    "waist_yaw",
    *g1.JOINT_NAMES[g1.ARMS],
    "left_grip",
    "right_grip",
)
SIZE = len(ACTION_NAMES)
LOW = np.array([-0.6, -0.35, -0.9, -0.2, -0.8, *g1.ARM_RANGE[:, 0], 0, 0], np.float32)
HIGH = np.array([0.9, 0.35, 0.9, 0.01, 0.8, *g1.ARM_RANGE[:, 1], 1, 1], np.float32)


def action_space() -> spaces.Box:
    """A new space for one robot's action."""
    return spaces.Box(LOW, HIGH, dtype=np.float32)


def ready_action() -> Array:
    """The action that keeps the start pose."""
    action = np.zeros(SIZE, np.float32)
    action[ARMS] = g1.ARMS_READY
    return action


def checked(
    action: object,
    agent: str,
    names: tuple[str, ...] = ACTION_NAMES,
    low: Array = LOW,
    high: Array = HIGH,
) -> Array:
    """``action`` as a new float32 array within bounds. Raises ``InputError`` naming the robot and the field."""
    try:
        values = np.asarray(action)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The action of {agent} must be {len(names)} numbers: {error}") from error
    if values.dtype.kind not in "fiu":
        raise InputError(f"The action of {agent} must be {len(names)} numbers, not {action!r:.60}.")
    if values.shape != low.shape:
        raise InputError(
            f"The action of {agent} has shape {values.shape}; it must have shape {low.shape}."
        )
    if not all(map(math.isfinite, values.tolist())):
        index = int(np.argmin(np.isfinite(values)))
        raise InputError(
            f"The action of {agent} has {values[index]} in {names[index]} (index {index})."
        )
    return np.minimum(np.maximum(values, low), high).astype(np.float32, copy=False)


def check_robots(actions: object, agents: Sequence[str]) -> None:
    """Raise unless ``actions`` is a mapping with exactly these keys."""
    if not isinstance(actions, Mapping):
        raise InputError(
            f"Actions must be a dict with the keys {', '.join(agents)}, not {type(actions).__name__}."
        )
    for agent in actions.keys() - agents:
        raise unknown("robot", agent, agents)
    for agent in agents:
        if agent not in actions:
            raise InputError(
                f"The action of {agent} is missing. Every robot needs one in every step."
            )


def checked_team(actions: Any, agents: Sequence[str]) -> Array:
    """``checked`` for a dict of actions, with one row per robot."""
    try:  # the usual case, in one go
        rows = np.array([actions[agent] for agent in agents])
        usual = (
            rows.shape == (len(actions), SIZE)
            and rows.dtype.kind == "f"
            and math.isfinite(np.vdot(rows, rows))
        )
    except (LookupError, TypeError, ValueError, RuntimeError):
        usual = False
    if usual:
        return np.minimum(np.maximum(rows, LOW), HIGH).astype(np.float32, copy=False)
    check_robots(actions, agents)
    return np.array([checked(actions[agent], agent) for agent in agents], np.float32)


def checked_rows(
    actions: Any,
    count: int,
    agent: str,
    names: tuple[str, ...] = ACTION_NAMES,
    low: Array = LOW,
    high: Array = HIGH,
) -> Array:
    """``checked`` for one robot's action in each of ``count`` environments."""
    try:
        rows = np.asarray(actions)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"The actions of {agent} must be an array of shape {(count, len(names))}: {error}"
        ) from error
    if rows.shape != (count, len(names)):
        raise InputError(
            f"The actions of {agent} have shape {rows.shape}; they must have shape {(count, len(names))}."
        )
    if rows.dtype.kind not in "fiu" or not np.isfinite(rows).all():
        for number, row in enumerate(rows):
            checked(row, f"{agent} in environment {number}", names, low, high)
    return np.minimum(np.maximum(rows, low), high).astype(np.float32, copy=False)
