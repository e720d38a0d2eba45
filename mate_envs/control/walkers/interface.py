"""What every walker is: sensor readings and a speed command in, 15 position targets out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from mate_envs.base.arrays import Array
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings


class Walker(Protocol):
    """Runs at 50 Hz. All arrays have one row per robot, and a row's result does not depend on the others."""

    #: All that it remembers, as live arrays.
    memory: dict[str, Array]

    def reset(self, robots: slice = slice(None)) -> None:
        """Start standing."""

    def targets(self, commands: Array, readings: Readings, motors: MotorCommand) -> Array:
        """Position targets for the legs and the waist, which the next call may overwrite.

        ``commands`` is the first five entries of the actions. ``motors`` has what the arms are told in this tick.
        """


@dataclass(frozen=True, eq=False)
class WalkerFile:
    """A walker's weights, and what they need of the motors."""

    sha256: str
    content: bytes = field(repr=False)
    #: Makes a ``Walker`` for that many robots.
    start: Callable[[int], Walker]
    #: The servo gains of all 43 joints.
    kp: Array
    kd: Array

    def __reduce__(self) -> tuple[Any, ...]:
        """As its bytes, which also makes its hash known where it is unpickled."""
        from mate_envs.control.walkers.finding import read_walker

        return read_walker, (self.content, "The pickled walker")
