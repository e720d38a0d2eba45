"""How the robot is reached and driven."""

import socket
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import TypedDict, cast

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import flag, number, whole_number
from mate_envs.control.controller import check_can_lean
from mate_envs.control.walkers.finding import SHIPPED, find_walker, name_of
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, ActionLayout, Part, action_layout
from mate_envs.sim.task import Task

BUILTIN = "builtin"
WALKING = (BUILTIN, "lowlevel")
#: The D435's colour camera sees as much from top to bottom at 16:9 as at 4:3.
D435_FOVY_DEG = 42.0
#: The stand-in's network interface.
LOOPBACK = "lo"
# Unitree gives its robots and its simulators these DDS domains.
ROBOT_DOMAIN = 0
STANDIN_DOMAIN = 1

#: The speed limits, and Unitree's walking, know these velocities in this order.
_VELOCITIES = ("forward_speed", "leftward_speed", "yaw_rate")
#: Unitree's walking ignores the first of these, and lets us blend in the second.
_BUILTIN_POSTURE = ("pelvis_height", "waist_yaw")


def checked_hands(hands: str | Sequence[str]) -> tuple[str, ...]:
    """Check the option `index_first`.

    Args:
        hands: Sides, as a sequence or as a text such as `"left,right"`.

    Returns:
        The sides, left first.
    """
    names = hands.replace(",", " ").split() if isinstance(hands, str) else hands
    if not isinstance(names, Sequence):
        raise InputError(
            f"index_first must name hands, such as 'right' or 'left,right', not {hands!r}."
        )
    for name in names:
        if name not in g1.SIDES:
            raise unknown("hand in index_first", name, g1.SIDES)
    return tuple(side for side in g1.SIDES if side in names)


def check_layout(layout: ActionLayout, walking: str) -> None:
    """Refuse an action mode that the robot would not follow.

    Args:
        layout: The mode's layout.
        walking: One of `WALKING`.

    Raises:
        InputError: If that way of walking cannot follow some entry.
    """
    if not layout.has_walker:
        raise InputError(
            f"action_mode={layout.mode!r} is for simulation only: no walker would keep a real "
            "robot up when the policy is late or stopped. Use 'standard' or 'whole_body'."
        )
    velocities = layout.names[layout.velocity]
    if velocities != _VELOCITIES:
        raise InputError(
            f"action_mode={layout.mode!r} has the velocities {', '.join(velocities)}, but a real "
            f"robot follows exactly {', '.join(_VELOCITIES)}."
        )
    posture = [entry.name for entry in layout.entries if entry.part is Part.POSTURE]
    not_followed = [name for name in posture if name not in _BUILTIN_POSTURE]
    if walking == BUILTIN and not_followed:
        raise InputError(
            f"Unitree's walking cannot follow {', '.join(not_followed)} of "
            f"action_mode={layout.mode!r}: it neither leans nor squats for us. "
            "Give walking='lowlevel', or another action_mode."
        )


class SettingValues(TypedDict):
    """The fields of `ConnectionSettings`, as a message carries them."""

    interface: str
    domain: int | None
    walking: str
    index_first: str | Sequence[str]
    motor_latency_ms: float
    dry_run: bool
    action_mode: str
    walker: str


@dataclass
class ConnectionSettings:
    """What stays the same for as long as a control process lives.

    The control loop makes these too, so making them loads neither the walker nor the action mode.

    Attributes:
        interface: The network interface on which DDS finds the robot.
        domain: The DDS domain. By default it is 0, and 1 on `lo`.
        walking: `"builtin"` for Unitree's walking, or `"lowlevel"` for our walker.
        index_first: The hands whose slots 3 and 4 are the index finger, not the middle one.
        motor_latency_ms: With `"lowlevel"`, the time from a reading to its command's effect.
        dry_run: Whether no command is ever sent.
        action_mode: What the numbers of an action mean.
        walker: With `"lowlevel"`, the walker's name as `name_of` gives it.
    """

    interface: str
    domain: int | None = None
    walking: str = BUILTIN
    index_first: str | Sequence[str] = ()
    motor_latency_ms: float = 20
    dry_run: bool = False
    action_mode: str = STANDARD.mode
    walker: str = SHIPPED

    def __post_init__(self) -> None:
        interfaces = [name for _, name in socket.if_nameindex()]
        if self.interface not in interfaces:
            raise unknown("network interface", self.interface, interfaces)
        if self.walking not in WALKING:
            raise unknown("walking", self.walking, WALKING)
        if self.domain is None:
            self.domain = STANDIN_DOMAIN if self.interface == LOOPBACK else ROBOT_DOMAIN
        self.domain = whole_number("domain", self.domain, 0, 232)
        self.index_first = checked_hands(self.index_first)
        self.dry_run = flag("dry_run", self.dry_run)
        self.motor_latency_ms = number("motor_latency_ms", self.motor_latency_ms, 0, 60)
        if self.walking == BUILTIN and self.walker != SHIPPED:
            raise InputError(
                "With walking='builtin', Unitree's controller walks. "
                "A walker needs walking='lowlevel'."
            )

    def load_layout(self) -> ActionLayout:
        """Returns the action's layout, or raises `InputError` if the robot cannot follow it."""
        layout = action_layout(self.action_mode)
        check_layout(layout, self.walking)
        return layout

    def as_dict(self) -> SettingValues:
        """Returns the fields, for a message."""
        return cast(SettingValues, asdict(self))


SETTING_NAMES = [field.name for field in fields(ConnectionSettings)]


def settings_for(task: Task, options: Mapping[str, object]) -> ConnectionSettings:
    """Make the settings from a user's options, and refuse what no robot could follow.

    Args:
        task: Its action mode is the default one.
        options: Those that are fields of `ConnectionSettings` are used. As in the simulator, the
            default `walker` is the action mode's own.

    Returns:
        The settings, with the action mode and the walker named.
    """
    given = {name: options[name] for name in SETTING_NAMES if name in options}
    walker_name = given.pop("walker", None)
    if given.get("action_mode") is None:
        given["action_mode"] = task.action_mode
    settings = ConnectionSettings(**cast(SettingValues, given))
    layout = settings.load_layout()
    walker = find_walker(walker_name, layout)
    check_can_lean(layout, walker, locked_waist=False)  # only the robot can tell its build
    return replace(settings, walker=name_of(walker.sha256))


class LimitValues(TypedDict):
    """The fields of `Limits`, as a message carries them."""

    max_speed: float
    max_turn: float
    max_arm_speed: float


@dataclass
class Limits:
    """How fast the robot may move, whatever an action asks for.

    Attributes:
        max_speed: Of walking, in any direction (m/s).
        max_turn: Of turning (rad/s).
        max_arm_speed: Of each arm joint's target (rad/s).
    """

    max_speed: float = 0.5
    max_turn: float = 0.8
    max_arm_speed: float = 2.0

    def __post_init__(self) -> None:
        self.max_speed = number("max_speed", self.max_speed, 0, 0.9)
        self.max_turn = number("max_turn", self.max_turn, 0, 0.9)
        self.max_arm_speed = number("max_arm_speed", self.max_arm_speed, 0.1, g1.ARM_SPEED_RAD_S)

    def as_dict(self) -> LimitValues:
        """Returns the fields, for a message."""
        return cast(LimitValues, asdict(self))
