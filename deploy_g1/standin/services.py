"""The two services of Unitree's computer, on the SDK's own server."""

import contextlib
import io
import json
from collections.abc import Callable
from typing import TypedDict

from deploy_g1.protocol import sdk
from deploy_g1.standin.onboard import Onboard
from mate_envs.base.json_types import JsonObject

#: The faults that a service can be given.
REPLIES = ("empty", "busy")
_BAD_PARAMETER = 3204
#: Each service's code for "not now".
_BUSY = {"motion_switcher": 7002, "sport": 7301}


class _Parameter(TypedDict, total=False):
    data: int
    velocity: list[float]
    duration: float


_Handler = Callable[[_Parameter], JsonObject | None]


class Services:
    """The services `motion_switcher` and `sport`. The SDK answers on threads of its own.

    Args:
        onboard: What the calls read and change.

    Attributes:
        fault: One of `REPLIES`, which every call then gets, or `""`.
    """

    def __init__(self, onboard: Onboard) -> None:
        self._onboard = onboard
        self._handlers: dict[str, dict[int, _Handler]] = {
            "motion_switcher": {
                1001: self._check_mode,
                1002: self._select_mode,
                1003: self._release_mode,
            },
            "sport": {7001: self._get_state, 7101: self._set_state, 7105: self._set_velocity},
        }
        self._servers: list[object] = []
        self.fault = ""

    def start(self) -> None:
        """Begin to answer."""
        for name, handlers in self._handlers.items():
            with contextlib.redirect_stdout(io.StringIO()):
                server = sdk.module("rpc.server").Server(name)
                for api, handler in handlers.items():
                    # The SDK has no public way to add a call.
                    server._RegistHandler(api, self._with_json_and_faults(name, handler), False)
                server.Start()
            self._servers.append(server)

    def _with_json_and_faults(
        self, service: str, handler: _Handler
    ) -> Callable[[str], tuple[int, str]]:
        def answer(parameter: str) -> tuple[int, str]:
            if self.fault == "busy":
                return _BUSY[service], ""
            try:
                result = handler(json.loads(parameter or "{}"))
            except (ValueError, LookupError, TypeError):
                return _BAD_PARAMETER, ""
            if result is None or self.fault == "empty":
                return 0, ""
            return 0, json.dumps(result)

        return answer

    def _check_mode(self, _: _Parameter) -> JsonObject:
        return {"form": "0", "name": "ai" if self._onboard.builtin else ""}

    def _select_mode(self, _: _Parameter) -> None:
        self._onboard.switch(builtin=True)

    def _release_mode(self, _: _Parameter) -> None:
        self._onboard.switch(builtin=False)

    def _get_state(self, _: _Parameter) -> JsonObject:
        return {"data": self._onboard.state}

    def _set_state(self, parameter: _Parameter) -> None:
        self._onboard.set_state(int(parameter["data"]))

    def _set_velocity(self, parameter: _Parameter) -> None:
        self._onboard.set_velocity(parameter["velocity"], float(parameter["duration"]))
