"""Carries messages between a client and the control process: whole, and in order."""

import os
import select
import socket
import struct
from collections import deque
from typing import Generic, TypeVar, cast

import msgpack

from deploy_g1.protocol.settings import ConnectionSettings

_MAX_MESSAGE_BYTES = 2**16
#: Linux's `struct ucred`: the ids of a process, its user and its group.
_CREDENTIALS = struct.Struct("iII")

Sent = TypeVar("Sent")
Received = TypeVar("Received")


def address(settings: ConnectionSettings) -> str:
    """Returns where the control process of the robot in `settings` listens.

    It is an abstract socket, which needs no file and ends with its process. So a robot has at most
    one control process.
    """
    return f"\0mate-g1-{settings.interface}-{settings.domain}"


def new_socket() -> socket.socket:
    """Returns an unconnected local socket that keeps messages apart."""
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


class Channel(Generic[Sent, Received]):
    """One end of a connection. Sending never waits.

    Args:
        connected: A connected socket from `new_socket`.

    Attributes:
        pid: The id of the process at the other end.
        is_own_user: Whether that process belongs to our user. No other may be talked to.
        is_open: False once `receive` has found the other end gone, or after `close`.
        backlog: The messages that the other end has not had room for yet.
    """

    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(False)
        self._socket = connected
        self._poller = select.poll()
        self._poller.register(connected, select.POLLIN)
        peer = connected.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        self.pid, user, _ = _CREDENTIALS.unpack(peer)
        self.is_own_user = user == os.geteuid()
        self.is_open = True
        self.backlog: deque[bytes] = deque()

    def send(self, message: Sent) -> None:
        """Send `message`, or keep it in the backlog."""
        self.backlog.append(msgpack.packb(message))
        self.flush()

    def flush(self) -> None:
        """Send as much of the backlog as the other end has room for."""
        try:
            while self.backlog:
                self._socket.send(self.backlog[0], socket.MSG_NOSIGNAL)
                self.backlog.popleft()
        except BlockingIOError:
            pass
        except OSError:
            self.backlog.clear()

    def receive(self, wait_s: float = 0, max_messages: int = 10_000) -> list[Received]:
        """Take the messages that have come.

        Args:
            wait_s: How long to wait for the first one.
            max_messages: How many to take at most.

        Returns:
            The messages, oldest first. Their fields are not checked.
        """
        messages: list[Received] = []
        while self.is_open and len(messages) < max_messages:
            timeout_ms = 0 if messages else 1000 * wait_s
            if not self._poller.poll(timeout_ms):
                break
            try:
                packet = self._socket.recv(_MAX_MESSAGE_BYTES)
            except ConnectionResetError:
                # The other end left with messages unread. What it sent before is still to come.
                continue
            except OSError:
                break
            try:
                messages.append(cast(Received, dict(msgpack.unpackb(packet))))
            except (ValueError, TypeError):  # also for the empty packet that ends a connection
                self.close()
        return messages

    def close(self) -> None:
        """Hang up."""
        self.is_open = False
        self._socket.close()
