"""The conversation with Unitree's walking while we command it: our speeds go out, and its state is watched."""

import time
from collections import deque

from deploy_g1.control.safety import Hazard
from deploy_g1.link import modes, services
from deploy_g1.link.services import Service
from deploy_g1.protocol import sdk
from mate_envs.base.arrays import Array
from mate_envs.control.gait import walks

#: Unitree's walking forgets each of our speeds after this long.
SPEED_LEASE_S = 0.25
#: How often its state is asked for, and how long it may leave every request unanswered.
STATE_EVERY_S, _ANSWER_S = 0.1, 0.5
_STOPS = 10


class Sport:
    """It has a reader of its own, so that no other call takes its answers."""

    def __init__(self, bus: sdk.Bus) -> None:
        self._service = Service(bus, services.SPORT)
        #: The state that it was last seen in.
        self.state: int | None = None
        #: Each request's id, which is the time when it was sent, and its API.
        self._unanswered: deque[tuple[int, int]] = deque()
        self._asked_at = 0.0
        self._stops_left = 0
        #: What the latest ``send`` found.
        self.hazards: list[Hazard] = []

    def forget_requests(self) -> None:
        """Before a new arming: those of the last one will not be answered any more."""
        self._unanswered.clear()
        self.hazards = []

    def send(self, speeds: Array) -> None:
        """Call this in each tick."""
        self._send_speeds(*speeds.tolist())
        if (
            time.monotonic() - self._asked_at >= STATE_EVERY_S - 0.01
        ):  # a tick may come a little early
            self._asked_at = time.monotonic()
            self._request(services.GET_FSM, {})
        self.hazards = []
        self._read_answers()

    def _request(self, api: int, parameter: dict[str, object]) -> None:
        self._unanswered.append((self._service.send(api, parameter), api))

    def _send_speeds(self, forward: float, leftward: float, turn: float) -> None:
        """A standing robot is sent no speeds after the first few, so that the remote's sticks can move it."""
        walking = walks(forward, leftward, turn, self._stops_left == _STOPS)
        if walking or self._stops_left:
            self._stops_left = _STOPS if walking else self._stops_left - 1
            velocity = [forward, leftward, turn] if walking else [0.0] * 3
            self._request(services.SET_VELOCITY, {"velocity": velocity, "duration": SPEED_LEASE_S})

    def _read_answers(self) -> None:
        """Any answer shows that the service lives, so a lost request among them is no fault."""
        apis = dict(self._unanswered)
        for number, (code, text) in self._service.answers().items():
            if number not in apis:
                continue
            while self._unanswered and self._unanswered[0][0] <= number:
                self._unanswered.popleft()
            if apis[number] == services.GET_FSM:
                self._note_state(code, text)
            elif code:
                self._refused(f"refuses our speeds with {services.described(code)}")
        if self._unanswered and time.monotonic_ns() - self._unanswered[0][0] > 1e9 * _ANSWER_S:
            self._unanswered.clear()
            self._refused("does not answer")

    def _note_state(self, code: int, text: str) -> None:
        state = None if code else services.field_of(text, "data", int)
        if state is None:
            self._refused(
                f"does not say its state, but answers {services.described(code)} and {text!r:.40}"
            )
        elif state != self.state:
            advice = modes.unfit_for_walking(state)
            detail = f"Unitree's controller has left state {self.state} for {state}. {advice}"
            is_limp = state in (modes.ZERO_TORQUE, modes.DAMPING)
            balances = state in (*modes.WALKING, *modes.RUN)
            self.hazards.insert(
                0, Hazard("mode_changed", detail.strip(), damps=is_limp, releases=not balances)
            )
            self.state = state  # the next start checks it anew

    def _refused(self, how: str) -> None:
        self.hazards.append(Hazard("walking_refused", f"Unitree's walking {how}. Check its mode."))
