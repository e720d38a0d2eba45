"""Unitree's walking service while we command it: our speeds go out, and its state is watched."""

import time
from collections import deque
from typing import NamedTuple

from deploy_g1.control.safety import Hazard
from deploy_g1.link import modes, services
from deploy_g1.link.services import Answer, Service, describe_code
from deploy_g1.protocol import sdk
from mate_envs.base.arrays import Array
from mate_envs.base.json_types import JsonObject
from mate_envs.control.gait import walks

#: Unitree's walking forgets each of our speeds after this long.
SPEED_LEASE_S = 0.25
#: How often its state is asked for.
STATE_EVERY_S = 0.1
#: A tick may come this much too early.
_JITTER_S = 0.01
#: How long it may leave every request unanswered.
_ANSWER_TIMEOUT_S = 0.5
#: How many zero speeds are sent when the robot is to stand.
_STOPS = 10


class _Request(NamedTuple):
    id: int  # the time when it was sent, in nanoseconds
    api: int


class Sport:
    """A client of the service `sport`, with its own reader so that no other call takes its answers.

    Args:
        bus: The robot's bus.

    Attributes:
        state: The state that Unitree's controller was last seen in.
        hazards: What the latest `send` found.
    """

    def __init__(self, bus: sdk.Bus) -> None:
        self._service = Service(bus, services.SPORT)
        self.state: int | None = None
        self.hazards: list[Hazard] = []
        self._unanswered: deque[_Request] = deque()
        self._asked_at = 0.0
        self._stops_left = 0

    def forget_requests(self) -> None:
        """Call this before a new arming. The requests of the last one will not be answered."""
        self._unanswered.clear()
        self.hazards = []

    def send(self, speeds: Array) -> None:
        """Call this in each tick, with the forward, leftward and turning `speeds`."""
        self._send_speeds(*speeds.tolist())
        if time.monotonic() - self._asked_at >= STATE_EVERY_S - _JITTER_S:
            self._asked_at = time.monotonic()
            self._request(services.GET_FSM, {})
        self.hazards = []
        self._read_answers()
        self._check_silence()

    def _request(self, api: int, parameter: JsonObject) -> None:
        request_id = self._service.send(api, parameter)
        self._unanswered.append(_Request(request_id, api))

    def _send_speeds(self, forward: float, leftward: float, turn: float) -> None:
        was_walking = self._stops_left == _STOPS
        if walks(forward, leftward, turn, was_walking):
            self._stops_left = _STOPS
            velocity = [forward, leftward, turn]
        elif self._stops_left:
            self._stops_left -= 1
            velocity = [0.0, 0.0, 0.0]
        else:
            return  # so that the remote's sticks can move a standing robot
        self._request(services.SET_VELOCITY, {"velocity": velocity, "duration": SPEED_LEASE_S})

    def _read_answers(self) -> None:
        apis = {request.id: request.api for request in self._unanswered}
        for request_id, answer in self._service.answers().items():
            if request_id not in apis:
                continue
            # Any answer shows that the service lives, so a lost request before it is no fault.
            while self._unanswered and self._unanswered[0].id <= request_id:
                self._unanswered.popleft()
            if apis[request_id] == services.GET_FSM:
                self._check_state(answer)
            elif answer.code:
                self._add_refusal(f"refuses our speeds with {describe_code(answer.code)}")

    def _check_silence(self) -> None:
        if not self._unanswered:
            return
        waited_ns = time.monotonic_ns() - self._unanswered[0].id
        if waited_ns > 1e9 * _ANSWER_TIMEOUT_S:
            self._unanswered.clear()
            self._add_refusal("does not answer")

    def _check_state(self, answer: Answer) -> None:
        state = None if answer.code else services.field_of(answer.text, "data", int)
        if state is None:
            code = describe_code(answer.code)
            self._add_refusal(f"does not say its state, but answers {code} and {answer.text!r:.40}")
        elif state != self.state:
            advice = modes.unfit_for_walking(state)
            detail = f"Unitree's controller has left state {self.state} for {state}. {advice}"
            is_limp = state in (modes.ZERO_TORQUE, modes.DAMPING)
            balances = state in (*modes.WALKING, *modes.RUN)
            hazard = Hazard("mode_changed", detail.strip(), damps=is_limp, releases=not balances)
            self.hazards.insert(0, hazard)
            self.state = state  # the next start checks it anew

    def _add_refusal(self, how: str) -> None:
        self.hazards.append(Hazard("walking_refused", f"Unitree's walking {how}. Check its mode."))
