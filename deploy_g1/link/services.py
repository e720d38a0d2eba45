"""Calls to the robot's services. The SDK's client waits for each answer, which a control loop cannot."""

import json
import time
from collections.abc import Generator
from typing import Any, TypeVar

from deploy_g1 import sdk
from deploy_g1.errors import RobotError
from mate_envs.robot import g1

T = TypeVar("T")
#: Work that is spread over ticks: it yields once in each.
Steps = Generator[None, None, T]

SWITCHER, CHECK_MODE, RELEASE_MODE = "motion_switcher", 1001, 1003
SPORT, GET_FSM, SET_FSM, SET_VELOCITY = "sport", 7001, 7101, 7105
_PATIENCE_S, _REPEAT_S = 3.0, 0.25


class Service:
    def __init__(self, bus: sdk.Bus, name: str) -> None:
        self._name, self._types = name, sdk.module("idl.unitree_api.msg.dds_")
        self._responses = bus.reader(f"rt/api/{name}/response", self._types.Response_, depth=32)
        self._requests = bus.writer(f"rt/api/{name}/request", self._types.Request_)

    def send(self, api: int, parameter: dict[str, Any]) -> int:
        """Returns the request's id."""
        types, number = self._types, time.monotonic_ns()
        header = types.RequestHeader_(
            types.RequestIdentity_(number, api), types.RequestLease_(0), types.RequestPolicy_(0, False)
        )
        self._requests.write(types.Request_(header, json.dumps(parameter), []))
        return number

    def answers(self) -> dict[int, tuple[int, str]]:
        """The code and the text of each new answer, by request."""
        return {each.header.identity.id: (each.header.status.code, each.data) for each in self._responses.take()}

    def call(self, api: int) -> Steps[dict[str, Any]]:
        """Asks until it is answered, so it is for calls that may be repeated."""
        asked, began = set[int](), time.monotonic()
        while (waited := time.monotonic() - began) < _PATIENCE_S:
            if waited >= len(asked) * _REPEAT_S:
                asked.add(self.send(api, {}))
            yield
            for number, (code, text) in self.answers().items():
                if number in asked:
                    return self._read(api, code, text)
        raise RobotError(f"The robot's service {self._name} does not answer. Wait until it has started, or restart it.")

    def _read(self, api: int, code: int, text: str) -> dict[str, Any]:
        try:
            if not code and isinstance(answer := json.loads(text or "{}"), dict):
                return answer
        except ValueError:
            pass
        raise RobotError(f"The robot's service {self._name} answered call {api} with code {code} and {text!r:.60}.")


def finish(steps: Steps[T]) -> T:
    """Outside a control loop."""
    try:
        while True:
            next(steps)
            time.sleep(g1.TICK_S)
    except StopIteration as end:
        return end.value
