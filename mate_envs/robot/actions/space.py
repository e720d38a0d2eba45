"""Named and bounded numbers, and the checks of what a user gives for them."""

from collections.abc import Mapping, Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.base.errors import InputError, unknown

_NUMBER_KINDS = "fiu"


class ActionSpace:
    """The names and bounds of one robot's action.

    Args:
        names: The name of each entry.
        low: The lowest value of each entry.
        high: The highest value of each entry.
    """

    def __init__(self, names: Sequence[str], low: ArrayLike, high: ArrayLike) -> None:
        self.names = tuple(names)
        self.size = len(self.names)
        self.low = np.array(low, np.float32)
        self.high = np.array(high, np.float32)

    def box(self) -> spaces.Box:
        """Returns a new Gymnasium space with these bounds."""
        return spaces.Box(self.low, self.high, dtype=np.float32)

    def checked(self, action: object, agent: str) -> Array:
        """Check one robot's action, and clip it to the bounds.

        Args:
            action: What the user gave.
            agent: The robot's name, for the error message.

        Returns:
            A new float32 array of shape (size,).

        Raises:
            InputError: If it has the wrong shape, or an entry is not a finite number.
        """
        clipped = np.empty(self.size, np.float32)
        self.check_into(action, agent, clipped)
        return clipped

    def check_into(self, action: object, agent: str, clipped: Array) -> None:
        """As `checked` for the `action` of `agent`, with the result in the float32 `clipped`."""
        try:
            values = np.asarray(action)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"The action of {agent} must be {self.size} numbers: {error}"
            ) from error
        if values.dtype.kind not in _NUMBER_KINDS:
            raise InputError(
                f"The action of {agent} must be {self.size} numbers, not {action!r:.60}."
            )
        if values.shape != self.low.shape:
            raise InputError(
                f"The action of {agent} has shape {values.shape}; "
                f"it must have shape {self.low.shape}.{self._shape_advice()}"
            )
        bad = _clip_finite(values.astype(np.float64), self.low, self.high, clipped)
        if bad >= 0:
            raise InputError(
                f"The action of {agent} has {values[bad]} in {self.names[bad]} (index {bad})."
            )

    def checked_batch(self, actions: object, count: int, agent: str) -> Array:
        """Check one robot's action in each environment of a vector, and clip them to the bounds.

        Args:
            actions: What the user gave.
            count: The number of environments.
            agent: The robot's name, for the error message.

        Returns:
            A new float32 array of shape (count, size).
        """
        shape = (count, self.size)
        try:
            values = np.asarray(actions)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"The actions of {agent} must be an array of shape {shape}: {error}"
            ) from error
        if values.shape != shape:
            raise InputError(
                f"The actions of {agent} have shape {values.shape}; they must have shape {shape}."
                f"{self._shape_advice()}"
            )
        if values.dtype.kind not in _NUMBER_KINDS or not np.isfinite(values).all():
            for env, action in enumerate(values):
                self.checked(action, f"{agent} in environment {env}")
        return np.clip(values, self.low, self.high).astype(np.float32)

    def _shape_advice(self) -> str:
        """What follows the refusal of a wrong shape."""
        return ""


@compiled
def _clip_finite(values: Array, low: Array, high: Array, clipped: Array) -> int:
    """Fill `clipped`. Returns the index of the first value that is not finite, or -1."""
    for entry in range(len(values)):
        if not np.isfinite(values[entry]):
            return entry
        clipped[entry] = min(max(values[entry], low[entry]), high[entry])
    return -1


def by_robot(actions: object, agents: Sequence[str]) -> Mapping[str, object]:
    """Check that a user gave an action for each robot, and for no other.

    Args:
        actions: What the user gave.
        agents: The robots that the user drives.

    Returns:
        `actions`, which is now known to be a mapping with exactly these keys.
    """
    if not isinstance(actions, (dict, Mapping)):  # the test for a dict is the faster one
        raise InputError(
            f"Actions must be a dict with the keys {', '.join(agents)}, "
            f"not {type(actions).__name__}."
        )
    for agent in actions:
        if agent not in agents:
            raise unknown("robot", agent, agents)
    for agent in agents:
        if agent not in actions:
            raise InputError(
                f"The action of {agent} is missing. Every robot needs one in every step."
            )
    return actions
