"""The client's end of the channel to the control process, which it starts if there is none."""

import json
import subprocess
import sys
import threading
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

import platformdirs

from deploy_g1.protocol.channel import Channel, address, new_socket
from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.messages import (
    STATUS_SETTINGS,
    Ask,
    Attach,
    Detach,
    Release,
    Reply,
    Report,
    Request,
    Status,
)
from deploy_g1.protocol.phases import Phase
from deploy_g1.protocol.settings import ConnectionSettings
from mate_envs.base.extras import DISTRIBUTION

#: The control process may have to compile the controller in this time, which takes some 20 s.
_START_TIMEOUT_S = 60.0
_ANSWER_TIMEOUT_S = 3.0
_RELEASE_TIMEOUT_S = 10.0


class ControlProcessEnded(RobotError):
    """The control process has ended."""


class ProcessStatus(NamedTuple):
    """The phase of a control process, its way of walking, and its action mode."""

    phase: str
    walking: str
    action_mode: str


def _log_path() -> Path:
    return platformdirs.user_log_path(DISTRIBUTION, ensure_exists=True) / "control.log"


def _start_process(settings: ConnectionSettings) -> "subprocess.Popen[bytes]":
    """It has its own session and no terminal, so that neither Ctrl-C nor our end reaches it."""
    command = [sys.executable, "-P", "-m", "deploy_g1.control", json.dumps(settings.as_dict())]
    with _log_path().open("ab") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    threading.Thread(target=process.wait, daemon=True).start()  # so that no zombie is left
    return process


class Connection:
    """A connection to the control process.

    Each method that waits raises `RobotError` if the process refuses, is silent or has ended.

    Args:
        channel: The channel to it.
    """

    def __init__(self, channel: Channel[Request, Reply]) -> None:
        self.channel = channel
        self._inbox: deque[Reply] = deque()

    @classmethod
    def to_running(cls, settings: ConnectionSettings) -> "Connection | None":
        """Connect to the control process of the robot in `settings`, if there is one."""
        connected = new_socket()
        if connected.connect_ex(address(settings)) != 0:
            connected.close()
            return None
        channel: Channel[Request, Reply] = Channel(connected)
        if not channel.is_own_user:
            channel.close()
            raise RobotError(f"Another user's process, {channel.pid}, holds the robot.")
        return cls(channel)

    @classmethod
    def attached(cls, settings: ConnectionSettings, attach: Attach) -> "Connection":
        """Become the one client that drives the robot.

        Args:
            settings: The robot. A control process is started with them, if there is none.
            attach: The first message.

        Returns:
            The connection, once the control process has accepted it.
        """
        deadline = time.monotonic() + _START_TIMEOUT_S
        process = None
        while time.monotonic() < deadline:
            connection = cls.to_running(settings)
            if connection:
                try:
                    connection.ask(attach, _START_TIMEOUT_S)
                    return connection
                except ControlProcessEnded:  # it was just ending
                    pass
                except BaseException:
                    connection.channel.close()
                    raise
            elif process is None:
                process = _start_process(settings)
            elif process.poll() is not None:
                break
            time.sleep(0.05)
        raise RobotError(f"The control process did not start. {_log_path()} says why.")

    def ask(
        self, request: Attach | Detach | Ask | Release, timeout_s: float = _ANSWER_TIMEOUT_S
    ) -> ProcessStatus:
        """Send a request and wait for its answer. Reports that come before are dropped.

        Args:
            request: The message.
            timeout_s: How long the control process may be silent.

        Returns:
            Its status after the request.
        """
        self.channel.send(request)
        while True:
            message = self._next_message(timeout_s)
            if message["kind"] == "status":
                settings = message[STATUS_SETTINGS]
                # The process may be of a version without action modes, and must be released.
                action_mode = settings.get("action_mode", ConnectionSettings.action_mode)
                return ProcessStatus(message["phase"], settings["walking"], action_mode)

    def next_report(self) -> Report:
        """Wait for the next report, and return it."""
        while True:
            message = self._next_message(_ANSWER_TIMEOUT_S)
            if message["kind"] == "report":
                return message

    def has_more(self) -> bool:
        """Whether a message has come that has not been read."""
        self._inbox.extend(self.channel.receive())
        return bool(self._inbox)

    def _next_message(self, timeout_s: float) -> Report | Status:
        if not self._inbox:
            self._inbox.extend(self.channel.receive(timeout_s))
        if not self._inbox and self.channel.is_open:
            raise RobotError(
                f"The control process, {self.channel.pid}, does not answer. Secure the robot."
            )
        if not self._inbox:
            raise ControlProcessEnded(
                f"The control process has ended. Secure the robot; {_log_path()} may say why."
            )
        message = self._inbox.popleft()
        if message["kind"] == "refusal":
            raise RobotError(message["detail"])
        return message


def status(settings: ConnectionSettings) -> ProcessStatus | None:
    """Returns the status of the control process of the robot in `settings`, if there is one."""
    connection = Connection.to_running(settings)
    if not connection:
        return None
    try:
        return connection.ask(Ask(kind="ask"))
    except ControlProcessEnded:
        return None
    finally:
        connection.channel.close()


def release(settings: ConnectionSettings) -> Phase:
    """Give the robot in `settings` up, and wait until that is done. Returns idle or damped."""
    connection = Connection.to_running(settings)
    if not connection:
        return Phase.IDLE
    try:
        phase = connection.ask(Release(kind="release")).phase
        deadline = time.monotonic() + _RELEASE_TIMEOUT_S
        while phase == Phase.RELEASING and time.monotonic() < deadline:
            time.sleep(0.1)
            phase = connection.ask(Ask(kind="ask")).phase
        if phase not in (Phase.IDLE, Phase.DAMPED):
            raise RobotError(
                f"The robot is {phase}, and not released. "
                "Once it stands and nobody stops it, try again."
            )
        return Phase(phase)
    finally:
        connection.channel.close()
