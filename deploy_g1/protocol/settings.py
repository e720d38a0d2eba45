"""How the robot is reached and driven. Every value is checked here."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import flag, number, whole_number
from mate_envs.control.walkers.finding import SHIPPED
from mate_envs.robot import g1
from mate_envs.robot.g1 import ARM_SPEED_RAD_S

BUILTIN = "builtin"
WALKING = (BUILTIN, "lowlevel")
#: The D435's colour camera sees as much from top to bottom at 16:9 as at 4:3.
D435_FOVY_DEG = 42.0
#: The stand-in is on this interface. Unitree gives its robots DDS domain 0, and simulators 1.
LOOPBACK, STANDIN_DOMAIN = "lo", 1


def checked_hands(hands: str | Sequence[str]) -> tuple[str, ...]:
    names = hands.replace(",", " ").split() if isinstance(hands, str) else hands
    if not isinstance(names, Sequence):
        raise InputError(
            f"index_first must name hands, such as 'right' or 'left,right', not {hands!r}."
        )
    for name in names:
        if name not in g1.SIDES:
            raise unknown("hand in index_first", name, g1.SIDES)
    return tuple(side for side in g1.SIDES if side in names)


@dataclass
class ConnectionSettings:
    """What stays the same for as long as a control process lives."""

    interface: str
    domain: int | None = None
    walking: str = BUILTIN
    #: The hands whose slots 3 and 4 are the index finger rather than the middle one.
    index_first: str | Sequence[str] = ()
    motor_latency_ms: float = 20
    dry_run: bool = False
    #: For low-level walking, as ``name_of`` gives it. It is not loaded here, since the control loop makes these too.
    walker: str = SHIPPED

    def __post_init__(self) -> None:
        if self.interface not in (present := [name for _, name in socket.if_nameindex()]):
            raise unknown("network interface", self.interface, present)
        if self.walking not in WALKING:
            raise unknown("walking", self.walking, WALKING)
        usual = STANDIN_DOMAIN if self.interface == LOOPBACK else 0
        self.domain = whole_number("domain", usual if self.domain is None else self.domain, 0, 232)
        self.index_first, self.dry_run = (
            checked_hands(self.index_first),
            flag("dry_run", self.dry_run),
        )
        self.motor_latency_ms = number("motor_latency_ms", self.motor_latency_ms, 0, 60)
        if self.walking == BUILTIN and self.walker != SHIPPED:
            raise InputError(
                "With walking='builtin', Unitree's controller walks. A walker needs walking='lowlevel'."
            )


@dataclass
class Limits:
    """In m/s and rad/s."""

    max_speed: float = 0.5
    max_turn: float = 0.8
    max_arm_speed: float = 2.0

    def __post_init__(self) -> None:
        self.max_speed = number("max_speed", self.max_speed, 0, 0.9)
        self.max_turn = number("max_turn", self.max_turn, 0, 0.9)
        self.max_arm_speed = number("max_arm_speed", self.max_arm_speed, 0.1, ARM_SPEED_RAD_S)
