"""Calls to the robot's services.

The SDK's own client waits for each answer, which a control loop cannot do.
"""

import json
import time
from collections.abc import Generator
from typing import NamedTuple, TypeVar

from deploy_g1.protocol import dds_types, sdk
from deploy_g1.protocol.errors import RobotError
from mate_envs.base.clock import TICK_S
from mate_envs.base.json_types import JsonObject

T = TypeVar("T")
#: Work that is spread over ticks: a generator that yields once in each, and returns the result.
Steps = Generator[None, None, T]

# The service that starts and releases Unitree's controller, and its calls.
SWITCHER = "motion_switcher"
CHECK_MODE = 1001
RELEASE_MODE = 1003

# Unitree's walking, and its calls.
SPORT = "sport"
GET_FSM = 7001
SET_FSM = 7101
SET_VELOCITY = 7105

#: Unitree's examples wait as long for the switcher.
_TIMEOUT_S = 5.0
_REPEAT_S = 0.25
#: The error codes of the SDK's server, the switcher and the walking service.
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
    SPORT: (
        "Wait until it has started. Firmware before 1.4.0 (ai_sport 8.2) has no such service, "
        "and must be updated."
    ),
}


class Answer(NamedTuple):
    """A service's answer: a code, which is 0 for a success, and a JSON text."""

    code: int
    text: str


def describe_code(code: int) -> str:
    """Returns an answer's `code` with its meaning, if that is known."""
    return f"code {code} ({_CODES[code]})" if code in _CODES else f"code {code}"


def field_of(text: str, name: str, kind: type[T]) -> T | None:
    """Read one field of an answer.

    Args:
        text: The answer's text.
        name: The field.
        kind: The type that it must have.

    Returns:
        Its value, or None if the answer is empty or has no such field.
    """
    try:
        value = json.loads(text)[name]
    except (ValueError, LookupError, TypeError):
        return None
    return value if isinstance(value, kind) else None


class Service:
    """A client of one service.

    Args:
        bus: The robot's bus.
        name: `SWITCHER` or `SPORT`.
    """

    def __init__(self, bus: sdk.Bus, name: str) -> None:
        self._name = name
        self._types = sdk.module("idl.unitree_api.msg.dds_")
        self._responses: sdk.Reader[dds_types.Response] = bus.reader(
            f"rt/api/{name}/response", self._types.Response_, depth=32
        )
        self._requests = bus.writer(f"rt/api/{name}/request", self._types.Request_)

    def send(self, api: int, parameter: JsonObject) -> int:
        """Send a request without waiting.

        Args:
            api: The call's number.
            parameter: Its arguments.

        Returns:
            The request's id, which is the time by `time.monotonic_ns`.
        """
        types = self._types
        request_id = time.monotonic_ns()
        header = types.RequestHeader_(
            types.RequestIdentity_(request_id, api),
            types.RequestLease_(0),
            types.RequestPolicy_(0, False),
        )
        self._requests.write(types.Request_(header, json.dumps(parameter), []))
        return request_id

    def answers(self) -> dict[int, Answer]:
        """Returns each new answer, by the id of its request."""
        return {
            response.header.identity.id: Answer(response.header.status.code, response.data)
            for response in self._responses.take()
        }

    def call(self, api: int) -> Steps[str]:
        """Ask until an answer comes, also while the service is busy.

        Args:
            api: The number of a call that may be repeated.

        Returns:
            The answer's text.

        Raises:
            RobotError: If the service refuses, or gives no answer in time.
        """
        request_ids: set[int] = set()
        began = time.monotonic()
        problem = f"does not answer. {_IF_SILENT[self._name]}"
        while (waited_s := time.monotonic() - began) < _TIMEOUT_S:
            if waited_s >= len(request_ids) * _REPEAT_S:
                request_ids.add(self.send(api, {}))
            yield
            for request_id, answer in self.answers().items():
                if request_id not in request_ids:
                    continue
                if answer.code == 0:
                    return answer.text
                problem = f"answered call {api} with {describe_code(answer.code)}."
                if answer.code not in _ASK_AGAIN:
                    raise RobotError(f"The robot's service {self._name} {problem}")
        raise RobotError(f"The robot's service {self._name} {problem}")

    def ask(self, api: int, name: str, kind: type[T]) -> Steps[T]:
        """Make a `call`, and read one field of its answer.

        Args:
            api: The number of a call that may be repeated.
            name: The field.
            kind: The type that it must have.

        Returns:
            Its value.

        Raises:
            RobotError: Also if the answer lacks the field. That is never taken for a "no".
        """
        text = yield from self.call(api)
        value = field_of(text, name, kind)
        if value is None:
            raise RobotError(
                f"The robot's service {self._name} answered call {api} with {text!r:.60}: "
                f"no {name}."
            )
        return value


def finish(steps: Steps[T]) -> T:
    """Run `steps` to their end, outside a control loop, and return their result."""
    try:
        while True:
            next(steps)
            time.sleep(TICK_S)
    except StopIteration as end:
        return end.value
