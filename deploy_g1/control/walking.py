"""The two ways to walk. Each says whether the robot is fit for it, takes it over, and sends its commands."""

import time
from collections import deque

from deploy_g1 import sdk
from deploy_g1.control.motion import DAMPING
from deploy_g1.errors import RobotError
from deploy_g1.link import services, wire
from deploy_g1.link.services import Service, Steps
from deploy_g1.link.state import Vitals
from deploy_g1.safety import Hazard
from deploy_g1.settings import BUILTIN, Hookup
from mate_envs.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.gait import walks
from mate_envs.robot.motors import MotorCommand

#: Unitree's walking forgets each of our speeds after this long.
SPEED_LEASE_S = 0.25
_LIMP, _DAMP, _WALKING_STATES = 0, 1, (200, 500, 501)
_RIVAL = f"Another program is writing to {wire.LOW_COMMAND}. End it."
_STOPS, _ANSWER_S, _RELEASE_S = 10, 0.5, 10.0


class Walking:
    """No writer of commands exists until ``open``."""

    we_balance: bool
    _topic: str
    _joints: slice

    def __init__(self, bus: sdk.Bus, hookup: Hookup, vitals: Vitals) -> None:
        self._bus, self._vitals = bus, vitals
        self._switcher, self._sport = Service(bus, services.SWITCHER), Service(bus, services.SPORT)
        self._fingers = {side: wire.hand_joints(side, hookup.index_first) for side in g1.SIDES}

    def open(self) -> None:
        self._body = self._bus.writer(self._topic, sdk.message("unitree_hg", "LowCmd"))
        kind = sdk.message("unitree_hg", "HandCmd")
        self._hands = {side: self._bus.writer(topic, kind) for side, topic in wire.HAND_COMMANDS.items()}

    def _builtin_runs(self) -> Steps[bool]:
        return bool((yield from self._switcher.call(services.CHECK_MODE)).get("name"))

    def _builtin_state(self) -> Steps[int | None]:
        """None if Unitree's controller is released."""
        runs = yield from self._builtin_runs()
        return (yield from self._sport.call(services.GET_FSM)).get("data", -1) if runs else None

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
        if (state := (yield from self._builtin_state())) is None and wire.LOW_COMMAND in self._vitals.rivals:
            raise RobotError(_RIVAL)
        if state not in (None, _LIMP, _DAMP):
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

    def open(self) -> None:
        super().open()
        self._commands = Service(self._bus, services.SPORT)  # with its own answers, which a check does not take
        #: The ids of requests, which are the times when they were sent.
        self._unanswered: deque[int] = deque()
        self._stops_left, self._refusal = 0, ""

    def check(self) -> Steps[None]:
        if (state := (yield from self._builtin_state())) not in _WALKING_STATES:
            found = "is released" if state is None else f"is in state {state!r:.20}, not in a walking one"
            raise RobotError(f"Unitree's controller {found}. Stand the robot up with the remote, until it balances.")

    def send(self, command: MotorCommand, weight: float, speeds: Array) -> None:
        """A standing robot is sent no speeds after the first few, so that the remote's sticks can move it."""
        forward, leftward, turn = speeds.tolist()
        walking = walks(forward, leftward, turn, self._stops_left == _STOPS)
        if walking or self._stops_left:
            self._stops_left = _STOPS if walking else self._stops_left - 1
            velocity = [forward, leftward, turn] if walking else [0.0] * 3
            self._unanswered.append(
                self._commands.send(services.SET_VELOCITY, {"velocity": velocity, "duration": SPEED_LEASE_S})
            )
        self._send(command, weight)
        self._read_answers()

    def _read_answers(self) -> None:
        """Any answer shows that the service lives, so a lost request among them is no fault."""
        self._refusal = ""
        for number, (code, _) in self._commands.answers().items() if self._unanswered else ():
            if number in self._unanswered:
                self._refusal = f"refuses our speeds with code {code}" if code else self._refusal
                while self._unanswered and self._unanswered[0] <= number:
                    self._unanswered.popleft()
        if self._unanswered and time.monotonic_ns() - self._unanswered[0] > 1e9 * _ANSWER_S:
            self._refusal = "does not answer"
            self._unanswered.clear()

    def hazards(self) -> list[Hazard]:
        detail = f"Unitree's walking {self._refusal}. Check its mode."
        return [Hazard("walking_refused", detail)] if self._refusal else []

    def damp(self) -> None:
        self._sport.send(services.SET_FSM, {"data": _DAMP})
        super().damp()


def walking_for(bus: sdk.Bus, hookup: Hookup, vitals: Vitals) -> Walking:
    return (BuiltIn if hookup.walking == BUILTIN else LowLevel)(bus, hookup, vitals)
