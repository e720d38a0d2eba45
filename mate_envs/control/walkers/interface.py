"""What every walker is: sensor readings and a command in, 15 position targets out."""

from dataclasses import dataclass, field
from typing import Protocol

from mate_envs.base.arrays import Array
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings


class Walker(Protocol):
    """Drives the legs and the waist of some robots at 50 Hz.

    All arrays have one row per robot, and a robot's result does not depend on the others.

    Attributes:
        memory: All that the walker remembers, as live arrays.
    """

    memory: dict[str, Array]

    def reset(self, robots: slice = slice(None)) -> None:
        """Make some `robots` start again, standing."""

    def targets(self, commands: Array, readings: Readings, motors: MotorCommand) -> Array:
        """Run one tick.

        Args:
            commands: The forward and leftward speed (m/s), the yaw rate (rad/s), the pelvis height
                relative to standing (m) and the waist's yaw (rad), of shape (robots, 5). A walker
                that `bends` also takes the torso's lean (rad) as a sixth.
            readings: The robots' sensor readings.
            motors: The command that the arms get in this tick.

        Returns:
            The target angles of the legs and the waist in rad, of shape (robots, 15).
        """


class WalkerMaker(Protocol):
    """Makes a walker."""

    def __call__(self, count: int, like: Array | None = None) -> Walker:
        """Returns a walker for `count` robots, on the device of the array `like` if it is given."""


@dataclass(frozen=True, eq=False)
class WalkerFile:
    """A walker's weights, and the gains that they need. `find_walker` makes one.

    Attributes:
        sha256: The hash of `content`, which identifies the walker.
        content: The bytes of its file.
        start: Makes a `Walker` for a number of robots.
        kp: The stiffness of all 43 servos, in N m/rad.
        kd: Their damping, in N m s/rad.
        bends: Whether it can squat below 0.55 m, and lean.
    """

    sha256: str
    content: bytes = field(repr=False)
    start: WalkerMaker
    kp: Array
    kd: Array
    bends: bool = False
