"""The two services of Unitree's computer, on the SDK's own server."""

import contextlib
import io
import json
from collections.abc import Callable
from typing import Any

from deploy_g1.protocol import sdk
from deploy_g1.standin.onboard import Onboard

REPLIES = ("empty", "busy")
_BAD_PARAMETER = 3204
#: Each service's code for "not now".
_BUSY = {"motion_switcher": 7002, "sport": 7301}
_Handler = Callable[[dict[str, Any]], object]


class Services:
    def __init__(self, onboard: Onboard) -> None:
        self._handlers: dict[str, dict[int, _Handler]] = {
            "motion_switcher": {
                1001: lambda _: {"form": "0", "name": "ai" if onboard.builtin else ""},
                1002: lambda _: onboard.switch(True),
                1003: lambda _: onboard.switch(False),
            },
            "sport": {
                7001: lambda _: {"data": onboard.state},
                7101: onboard.set_state,
                7105: onboard.set_velocity,
            },
        }
        self._servers: list[Any] = []
        #: One of ``REPLIES``, which every call then gets, or ``""``.
        self.fault = ""

    def start(self) -> None:
        for name, handlers in self._handlers.items():
            with contextlib.redirect_stdout(io.StringIO()):
                server = sdk.module("rpc.server").Server(name)
                for api, handler in handlers.items():
                    server._RegistHandler(api, self._answering(name, handler), False)
                server.Start()
            self._servers.append(server)

    def _answering(self, name: str, handler: _Handler) -> Callable[[str], tuple[int, str]]:
        def answer(parameter: str) -> tuple[int, str]:
            if self.fault == "busy":
                return _BUSY[name], ""
            try:
                result = handler(json.loads(parameter or "{}"))
            except (ValueError, LookupError, TypeError):
                return _BAD_PARAMETER, ""
            return 0, "" if result is None or self.fault == "empty" else json.dumps(result)

        return answer
