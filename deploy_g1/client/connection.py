"""A program's end of the channel to the control process, which it starts if there is none."""

import json
import subprocess
import sys
import threading
import time
from collections import deque
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from deploy_g1.protocol.channel import PROTOCOL, Channel, Message, address, new_socket
from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.phases import Phase
from deploy_g1.protocol.settings import ConnectionSettings
from mate_envs.base.extras import DISTRIBUTION

_START_S, _SILENT_S, _RELEASE_S = 60.0, 3.0, 10.0


def _log() -> Path:
    return platformdirs.user_log_path(DISTRIBUTION, ensure_exists=True) / "control.log"


def _start(settings: ConnectionSettings) -> "subprocess.Popen[bytes]":
    """In a session of its own and without our terminal, so that neither Ctrl-C nor our end reaches it."""
    command = [sys.executable, "-P", "-m", "deploy_g1.control", json.dumps(asdict(settings))]
    with _log().open("ab") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    threading.Thread(target=process.wait, daemon=True).start()
    return process


class Gone(RobotError):
    """The control process has ended."""


class Connection:
    def __init__(self, channel: Channel) -> None:
        self.channel, self._inbox = channel, deque[Message]()

    @classmethod
    def to_running(cls, settings: ConnectionSettings) -> "Connection | None":
        connected = new_socket()
        if connected.connect_ex(address(settings)):
            connected.close()
            return None
        if not (channel := Channel(connected)).is_own_user:
            channel.close()
            raise RobotError(f"Another user's process, {channel.pid}, holds the robot.")
        return cls(channel)

    @classmethod
    def attached(cls, settings: ConnectionSettings, **guest: Any) -> "Connection":
        """As the one program that drives the robot."""
        deadline, process = time.monotonic() + _START_S, None
        while time.monotonic() < deadline:
            if connection := cls.to_running(settings):
                try:
                    connection.ask(
                        "attach", _START_S, protocol=PROTOCOL, hookup=asdict(settings), **guest
                    )
                    return connection
                except Gone:  # it was just ending
                    pass
                except BaseException:
                    connection.channel.close()
                    raise
            elif process is None:
                process = _start(settings)
            elif process.poll() is not None:
                break
            time.sleep(0.05)
        raise RobotError(f"The control process did not start. {_log()} says why.")

    def next(self, patience_s: float = _SILENT_S) -> Message:
        if not self._inbox:
            self._inbox.extend(self.channel.receive(patience_s))
        if not self._inbox and self.channel.is_open:
            raise RobotError(
                f"The control process, {self.channel.pid}, does not answer. Secure the robot."
            )
        if not self._inbox:
            raise Gone(f"The control process has ended. Secure the robot; {_log()} may say why.")
        if (message := self._inbox.popleft())["kind"] == "refusal":
            raise RobotError(message["detail"])
        return message

    def has_more(self) -> bool:
        self._inbox.extend(self.channel.receive())
        return bool(self._inbox)

    def ask(self, kind: str, patience_s: float = _SILENT_S, **content: Any) -> Message:
        """Returns the status that answers it. Reports that come before are dropped."""
        self.channel.send(kind, **content)
        while (message := self.next(patience_s))["kind"] != "status":
            pass
        return message


class ProcessStatus(NamedTuple):
    phase: str
    walking: str


def status(settings: ConnectionSettings) -> ProcessStatus | None:
    """The ``phase`` and ``settings`` of the control process, if there is one."""
    if not (connection := Connection.to_running(settings)):
        return None
    try:
        answer = connection.ask("ask")
        return ProcessStatus(answer["phase"], answer["hookup"]["walking"])
    except Gone:
        return None
    finally:
        connection.channel.close()


def release(settings: ConnectionSettings) -> Phase:
    """Give the robot up, and wait until that is done. It ends idle or damped."""
    if not (connection := Connection.to_running(settings)):
        return Phase.IDLE
    try:
        phase, deadline = connection.ask("release")["phase"], time.monotonic() + _RELEASE_S
        while phase == Phase.RELEASING and time.monotonic() < deadline:
            time.sleep(0.1)
            phase = connection.ask("ask")["phase"]
        if phase not in (Phase.IDLE, Phase.DAMPED):
            raise RobotError(
                f"The robot is {phase}, and not released. Once it stands and nobody stops it, try again."
            )
        return Phase(phase)
    finally:
        connection.channel.close()
