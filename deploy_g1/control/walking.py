"""The two ways to walk. Each checks that the robot is fit, takes it over, and sends commands."""

import time
from abc import ABC, abstractmethod

from typing_extensions import override

from deploy_g1.control.motion import DAMPING
from deploy_g1.control.safety import Hazard
from deploy_g1.control.sport import Sport
from deploy_g1.link import modes, services, wire
from deploy_g1.link.services import Service, Steps
from deploy_g1.link.state import RobotState
from deploy_g1.protocol import sdk
from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.settings import BUILTIN, ConnectionSettings
from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.motors import MotorCommand

_COMPETITOR = f"Another program is writing to {wire.LOW_COMMAND}. End it."
_TAKE_OVER_TIMEOUT_S = 20.0


class Walking(ABC):
    """A way to walk. No writer of motor commands exists until `open`.

    Args:
        bus: The robot's bus.
        settings: How the robot is driven.
        state: What the robot reports. The caller keeps it up to date.

    Attributes:
        we_balance: Whether our walker keeps the robot up, rather than Unitree's controller.
    """

    we_balance: bool
    _topic: str
    _joints: slice

    def __init__(self, bus: sdk.Bus, settings: ConnectionSettings, state: RobotState) -> None:
        self._bus = bus
        self._state = state
        self._switcher = Service(bus, services.SWITCHER)
        self._sport_service = Service(bus, services.SPORT)
        self._fingers = {side: wire.hand_joints(side, settings.index_first) for side in g1.SIDES}

    @abstractmethod
    def check(self) -> Steps[None]:
        """Raise `RobotError` unless the robot is in the mode to start from. Changes nothing."""

    def take_over(self) -> Steps[None]:
        """Make Unitree's controller let go of the joints that we are to command."""
        yield from ()

    def open(self) -> None:
        """Make the writers of motor commands."""
        self._body = self._bus.writer(self._topic, sdk.message("unitree_hg", "LowCmd"))
        kind = sdk.message("unitree_hg", "HandCmd")
        self._hands = {
            side: self._bus.writer(topic, kind) for side, topic in wire.HAND_COMMANDS.items()
        }

    def send(self, command: MotorCommand, weight: float, speeds: Array) -> None:
        """Command the robot for one tick.

        Args:
            command: For all 43 joints.
            weight: For Unitree's walking: how far waist and arms follow us, from 0 to 1.
            speeds: For Unitree's walking: forward and leftward (m/s), and turning (rad/s).
        """
        self._write(command, weight)

    def damp(self) -> None:
        """Make the robot go limp for one tick."""
        # With a weight, the waist would still be limp when Unitree's controller next stands up.
        self._write(DAMPING, weight=0.0)

    def hazards(self) -> list[Hazard]:
        """Returns what the latest `send` found wrong."""
        return []

    def _write(self, command: MotorCommand, weight: float) -> None:
        blend = 0.0 if self.we_balance else weight
        self._body.write(wire.body_message(command, self._state.mode_machine, self._joints, blend))
        for side, writer in self._hands.items():
            writer.write(wire.hand_message(command, self._fingers[side]))

    def _builtin_runs(self) -> Steps[bool]:
        controller_name = yield from self._switcher.ask(services.CHECK_MODE, "name", str)
        return bool(controller_name)

    def _builtin_state(self) -> Steps[int | None]:
        """Returns the state of Unitree's controller, or None if it is released."""
        runs = yield from self._builtin_runs()
        if not runs:
            return None
        return (yield from self._sport_service.ask(services.GET_FSM, "data", int))


class LowLevel(Walking):
    """Our walker drives every motor."""

    we_balance = True
    _topic = wire.LOW_COMMAND
    _joints = slice(0, wire.BODY_MOTORS)

    @override
    def check(self) -> Steps[None]:
        builtin_state = yield from self._builtin_state()
        if builtin_state is None and wire.LOW_COMMAND in self._state.competing_topics:
            raise RobotError(_COMPETITOR)
        if builtin_state not in (None, modes.ZERO_TORQUE, modes.DAMPING):
            raise RobotError(
                "Unitree's controller holds the robot up, and it would fall when that is released. "
                "Hang the robot up and damp it with the remote. "
                "For the stand-in, start it with --hanging."
            )

    @override
    def take_over(self) -> Steps[None]:
        deadline = time.monotonic() + _TAKE_OVER_TIMEOUT_S
        while (yield from self._builtin_runs()):
            if time.monotonic() > deadline:
                raise RobotError("Unitree's controller does not let go. Restart the robot.")
            yield from self._switcher.call(services.RELEASE_MODE)
        while wire.LOW_COMMAND in self._state.competing_topics:
            if time.monotonic() > deadline:
                raise RobotError(_COMPETITOR)
            yield


class BuiltIn(Walking):
    """Unitree's controller walks. We give it speeds, and blend in waist and arms."""

    we_balance = False
    _topic = wire.ARM_COMMAND
    _joints = slice(g1.WAIST.start, wire.BODY_MOTORS)

    def __init__(self, bus: sdk.Bus, settings: ConnectionSettings, state: RobotState) -> None:
        super().__init__(bus, settings, state)
        self._sport = Sport(bus)

    @override
    def check(self) -> Steps[None]:
        builtin_state = yield from self._builtin_state()
        problem = modes.unfit_for_walking(builtin_state)
        if problem:
            raise RobotError(problem)
        self._sport.state = builtin_state

    @override
    def open(self) -> None:
        super().open()
        self._sport.forget_requests()

    @override
    def send(self, command: MotorCommand, weight: float, speeds: Array) -> None:
        self._sport.send(speeds)
        self._write(command, weight)

    @override
    def damp(self) -> None:
        self._sport_service.send(services.SET_FSM, {"data": modes.DAMPING})
        super().damp()

    @override
    def hazards(self) -> list[Hazard]:
        return self._sport.hazards


def walking_for(bus: sdk.Bus, settings: ConnectionSettings, state: RobotState) -> Walking:
    """Returns the way of walking that `settings` name, on `bus` and reading `state`."""
    if settings.walking == BUILTIN:
        return BuiltIn(bus, settings, state)
    return LowLevel(bus, settings, state)
