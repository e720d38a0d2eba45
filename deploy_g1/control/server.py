"""Answers the programs that call the control process, and lets one of them drive the robot."""

import contextlib
import socket
from dataclasses import asdict

from deploy_g1.control.client import Client
from deploy_g1.control.safety import Hazard
from deploy_g1.control.supervisor import Supervisor
from deploy_g1.protocol.channel import Channel
from deploy_g1.protocol.messages import (
    PROTOCOL,
    STATUS_SETTINGS,
    Attach,
    Refusal,
    Reply,
    Request,
    Status,
)
from deploy_g1.protocol.phases import Phase
from deploy_g1.protocol.settings import ConnectionSettings
from mate_envs.base.errors import InputError, MateError

_MAX_CALLERS = 8
_MAX_MESSAGES_PER_TICK = 32


class Server:
    """The control process's end of all connections.

    Args:
        settings: What the control process was started with.
        listener: A listening socket that does not block.
        supervisor: What the messages act on.

    Attributes:
        callers: The connection to each program.
        client: The one program that drives the robot, if there is one.
    """

    def __init__(
        self, settings: ConnectionSettings, listener: socket.socket, supervisor: Supervisor
    ) -> None:
        self._settings = settings
        self._listener = listener
        self._supervisor = supervisor
        self.callers: list[Channel[Reply, Request]] = []
        self.client: Client | None = None

    def serve(self) -> None:
        """Handle what has come, without waiting. Call this in each tick."""
        self._accept()
        for caller in self.callers:
            self._serve_caller(caller)
        self.callers = [caller for caller in self.callers if caller.is_open]
        if self.client and not self.client.channel.is_open:
            self._detach(Hazard("policy_gone", "The program that drove the robot has ended."))

    def _accept(self) -> None:
        with contextlib.suppress(OSError):  # as when nobody calls
            connected, _ = self._listener.accept()
            caller: Channel[Reply, Request] = Channel(connected)
            if not caller.is_own_user or len(self.callers) >= _MAX_CALLERS:
                caller.close()
            self.callers.append(caller)

    def _serve_caller(self, caller: Channel[Reply, Request]) -> None:
        caller.flush()
        for message in caller.receive(max_messages=_MAX_MESSAGES_PER_TICK):
            try:
                self._handle(caller, message)
            except Exception as error:  # no caller may end the loop that keeps the robot up
                is_known = isinstance(error, MateError)
                detail = str(error) if is_known else f"A message is not valid: {error!r}"
                caller.send(Refusal(kind="refusal", detail=detail))
                caller.close()
                return

    def _handle(self, caller: Channel[Reply, Request], message: Request) -> None:
        if message["kind"] == "attach":
            if self._is_ending:
                caller.close()  # it tries again, and then starts the next control process
                return
            self._check_attach(message)
            self.client = Client(caller, message, self._supervisor)
        elif message["kind"] == "release":
            self._supervisor.release()
        elif message["kind"] != "ask" and self.client and self.client.channel is caller:
            if message["kind"] != "detach":
                self.client.handle(message)
                return  # the reports answer it
            self._detach(Hazard("interrupted", "The environment was closed."))
        status: Status = {
            "kind": "status",
            "phase": self._supervisor.phase,
            STATUS_SETTINGS: self._settings.as_dict(),
        }
        caller.send(status)

    @property
    def _is_ending(self) -> bool:
        """Whether it only lingers to damp the robot, which it will never arm again."""
        return self._supervisor.phase == Phase.DAMPED and not self.client

    def _check_attach(self, attach: Attach) -> None:
        advice = f"Run `mate deploy release --interface {self._settings.interface}` first."
        if self.client:
            raise InputError(
                f"Process {self.client.channel.pid} is driving the robot already. End it."
            )
        if attach["protocol"] != PROTOCOL:
            raise InputError(f"Another version of MATE holds the robot. {advice}")
        wanted = asdict(ConnectionSettings(**attach["settings"]))
        for name, value in asdict(self._settings).items():
            if wanted[name] != value:
                raise InputError(
                    f"The robot is held with {name}={value!r}, not {wanted[name]!r}. {advice}"
                )

    def _detach(self, cause: Hazard) -> None:
        self._supervisor.withdraw(cause)
        if self.client:
            self.client.close()
        self.client = None
