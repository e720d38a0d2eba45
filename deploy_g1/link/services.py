"""Calls to the robot's services. The SDK's client waits for each answer, which a control loop cannot."""

import json
import time
from collections.abc import Generator
from typing import Any, TypeVar

from deploy_g1.protocol import sdk
from deploy_g1.protocol.errors import RobotError
from mate_envs.base.clock import TICK_S

T = TypeVar("T")
#: Work that is spread over ticks: it yields once in each.
Steps = Generator[None, None, T]

SWITCHER, CHECK_MODE, RELEASE_MODE = "motion_switcher", 1001, 1003
SPORT, GET_FSM, SET_FSM, SET_VELOCITY = "sport", 7001, 7101, 7105
#: Unitree's examples wait as long for the switcher.
_PATIENCE_S, _REPEAT_S = 5.0, 0.25
#: Of the SDK's server, the switcher and the walking service.
_CODES = {
    3202: "an internal error",
    3203: "this firmware lacks the call",
    3204: "a bad parameter",
    3205: "another program holds the lease",
    7002: "busy",
    7006: "it could not check the mode",
    7008: "it could not release the mode",
    7301: "it has no state yet",
}
_ASK_AGAIN = (7002, 7301)
_IF_SILENT = {
    SWITCHER: "Wait until it has started, or restart the robot.",
    SPORT: "Wait until it has started. Firmware before 1.4.0 (ai_sport 8.2) has no such service, and must be updated.",
}


def described(code: int) -> str:
    return f"code {code} ({_CODES[code]})" if code in _CODES else f"code {code}"


def field_of(text: str, name: str, kind: type[T]) -> T | None:
    """An entry of an answer, or None if the answer is empty or has no such entry."""
    try:
        value = json.loads(text)[name]
    except (ValueError, LookupError, TypeError):
        return None
    return value if isinstance(value, kind) else None


class Service:
    def __init__(self, bus: sdk.Bus, name: str) -> None:
        self._name, self._types = name, sdk.module("idl.unitree_api.msg.dds_")
        self._responses = bus.reader(f"rt/api/{name}/response", self._types.Response_, depth=32)
        self._requests = bus.writer(f"rt/api/{name}/request", self._types.Request_)

    def send(self, api: int, parameter: dict[str, Any]) -> int:
        """Returns the request's id."""
        types, number = self._types, time.monotonic_ns()
        header = types.RequestHeader_(
            types.RequestIdentity_(number, api),
            types.RequestLease_(0),
            types.RequestPolicy_(0, False),
        )
        self._requests.write(types.Request_(header, json.dumps(parameter), []))
        return number

    def answers(self) -> dict[int, tuple[int, str]]:
        """The code and the text of each new answer, by request."""
        return {
            each.header.identity.id: (each.header.status.code, each.data)
            for each in self._responses.take()
        }

    def call(self, api: int) -> Steps[str]:
        """Asks until it is answered, also while the service is busy. So it is for calls that may be repeated."""
        asked, began = set[int](), time.monotonic()
        problem = f"does not answer. {_IF_SILENT[self._name]}"
        while (waited := time.monotonic() - began) < _PATIENCE_S:
            if waited >= len(asked) * _REPEAT_S:
                asked.add(self.send(api, {}))
            yield
            for code, text in (
                answer for number, answer in self.answers().items() if number in asked
            ):
                if not code:
                    return text
                problem = f"answered call {api} with {described(code)}."
                if code not in _ASK_AGAIN:
                    raise RobotError(f"The robot's service {self._name} {problem}")
        raise RobotError(f"The robot's service {self._name} {problem}")

    def ask(self, api: int, name: str, kind: type[T]) -> Steps[T]:
        """One entry of a call's answer. An answer without it is an error, and never taken for a "no"."""
        text = yield from self.call(api)
        value = field_of(text, name, kind)
        if value is None:
            raise RobotError(
                f"The robot's service {self._name} answered call {api} with {text!r:.60}: no {name}."
            )
        return value


def finish(steps: Steps[T]) -> T:
    """Outside a control loop."""
    try:
        while True:
            next(steps)
            time.sleep(TICK_S)
    except StopIteration as end:
        return end.value
