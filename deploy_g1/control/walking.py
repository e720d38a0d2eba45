"""The two ways to walk. Each says whether the robot is fit for it, takes it over, and sends its commands."""

import time

from deploy_g1.control.motion import DAMPING
from deploy_g1.control.safety import Hazard
from deploy_g1.control.sport import Sport
from deploy_g1.link import modes, services, wire
from deploy_g1.link.services import Service, Steps
from deploy_g1.link.state import Vitals
from deploy_g1.protocol import sdk
from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.settings import BUILTIN, ConnectionSettings
from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.motors import MotorCommand

_RIVAL = f"Another program is writing to {wire.LOW_COMMAND}. End it."
_RELEASE_S = 20.0


class Walking:
    """No writer of commands exists until ``open``."""

    we_balance: bool
    _topic: str
    _joints: slice

    def __init__(self, bus: sdk.Bus, settings: ConnectionSettings, vitals: Vitals) -> None:
        self._bus, self._vitals = bus, vitals
        self._switcher, self._sport = Service(bus, services.SWITCHER), Service(bus, services.SPORT)
        self._fingers = {side: wire.hand_joints(side, settings.index_first) for side in g1.SIDES}

    def open(self) -> None:
        self._body = self._bus.writer(self._topic, sdk.message("unitree_hg", "LowCmd"))
        kind = sdk.message("unitree_hg", "HandCmd")
        self._hands = {
            side: self._bus.writer(topic, kind) for side, topic in wire.HAND_COMMANDS.items()
        }

    def _builtin_runs(self) -> Steps[bool]:
        return bool((yield from self._switcher.ask(services.CHECK_MODE, "name", str)))

    def _builtin_state(self) -> Steps[int | None]:
        """None if Unitree's controller is released."""
        runs = yield from self._builtin_runs()
        return (yield from self._sport.ask(services.GET_FSM, "data", int)) if runs else None

    def check(self) -> Steps[None]:
        """Raises unless the robot is in the mode that this way of walking starts from. It changes nothing."""
        raise NotImplementedError

    def take_over(self) -> Steps[None]:
        yield from ()

    def send(self, command: MotorCommand, weight: float, speeds: Array) -> None:
        self._send(command, weight)

    def damp(self) -> None:
        """Without weight, or the waist would still be limp when Unitree's controller next stands the robot up."""
        self._send(DAMPING, 0.0)

    def hazards(self) -> list[Hazard]:
        return []

    def _send(self, command: MotorCommand, weight: float) -> None:
        blend = 0.0 if self.we_balance else weight
        self._body.write(wire.body_message(command, self._vitals.variant, self._joints, blend))
        for side, writer in self._hands.items():
            writer.write(wire.hand_message(command, self._fingers[side]))


class LowLevel(Walking):
    """Our walker drives every motor."""

    we_balance, _topic, _joints = True, wire.LOW_COMMAND, slice(0, wire.BODY)

    def check(self) -> Steps[None]:
        if (
            state := (yield from self._builtin_state())
        ) is None and wire.LOW_COMMAND in self._vitals.rivals:
            raise RobotError(_RIVAL)
        if state not in (None, modes.ZERO_TORQUE, modes.DAMPING):
            raise RobotError(
                "Unitree's controller holds the robot up, and it would fall when that is released. Hang the robot up "
                "and damp it with the remote. For the stand-in, start it with --hanging."
            )

    def take_over(self) -> Steps[None]:
        deadline = time.monotonic() + _RELEASE_S
        while (yield from self._builtin_runs()):
            if time.monotonic() > deadline:
                raise RobotError("Unitree's controller does not let go. Restart the robot.")
            yield from self._switcher.call(services.RELEASE_MODE)
        while wire.LOW_COMMAND in self._vitals.rivals:
            if time.monotonic() > deadline:
                raise RobotError(_RIVAL)
            yield


class BuiltIn(Walking):
    """Unitree's controller walks. We give it speeds, and blend in waist and arms."""

    we_balance, _topic, _joints = False, wire.ARM_COMMAND, slice(g1.WAIST.start, wire.BODY)

    def __init__(self, bus: sdk.Bus, settings: ConnectionSettings, vitals: Vitals) -> None:
        super().__init__(bus, settings, vitals)
        self._walking = Sport(bus)

    def open(self) -> None:
        super().open()
        self._walking.forget_requests()

    def check(self) -> Steps[None]:
        state = yield from self._builtin_state()
        if problem := modes.unfit_for_walking(state):
            raise RobotError(problem)
        self._walking.state = state

    def send(self, command: MotorCommand, weight: float, speeds: Array) -> None:
        self._walking.send(speeds)
        self._send(command, weight)

    def hazards(self) -> list[Hazard]:
        return self._walking.hazards

    def damp(self) -> None:
        self._sport.send(services.SET_FSM, {"data": modes.DAMPING})
        super().damp()


def walking_for(bus: sdk.Bus, settings: ConnectionSettings, vitals: Vitals) -> Walking:
    return (BuiltIn if settings.walking == BUILTIN else LowLevel)(bus, settings, vitals)
