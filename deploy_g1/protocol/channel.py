"""Messages between a program and the control process: whole, in order, and only between processes of one user."""

import os
import select
import socket
import struct
from collections import deque
from typing import Any

import msgpack

from deploy_g1.protocol.settings import ConnectionSettings

#: Raise it when a message changes its meaning. A control process may outlive an upgrade.
PROTOCOL = 3
_MOST_BYTES = 2**16
Message = dict[str, Any]


def address(settings: ConnectionSettings) -> str:
    """An abstract socket: it needs no file, and ends with its process. So a robot has one control process at most."""
    return f"\0mate-g1-{settings.interface}-{settings.domain}"


def new_socket() -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


class Channel:
    """Sending never waits."""

    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(False)
        self._socket, self._poller = connected, select.poll()
        self._poller.register(connected, select.POLLIN)
        self.pid, user, _ = struct.unpack(
            "iII", connected.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        )
        self.is_own_user, self.is_open = user == os.geteuid(), True
        #: What the other end has not had room for yet.
        self.backlog: deque[bytes] = deque()

    def send(self, kind: str, **content: Any) -> None:
        self.backlog.append(msgpack.packb({"kind": kind, **content}))
        self.flush()

    def flush(self) -> None:
        try:
            while self.backlog:
                self._socket.send(self.backlog[0], socket.MSG_NOSIGNAL)
                self.backlog.popleft()
        except BlockingIOError:
            pass
        except OSError:
            self.backlog.clear()

    def receive(self, wait_s: float = 0, most: int = 10_000) -> list[Message]:
        """What has come. Once the other end is gone, ``is_open`` is false."""
        messages: list[Message] = []
        while (
            self.is_open
            and len(messages) < most
            and self._poller.poll(0 if messages else 1000 * wait_s)
        ):
            try:
                packet = self._socket.recv(_MOST_BYTES)
            except (
                ConnectionResetError
            ):  # it went with messages unread; what it sent before is still to come
                continue
            except OSError:
                break
            try:
                messages.append(dict(msgpack.unpackb(packet)))
            except (ValueError, TypeError):
                self.close()
        return messages

    def close(self) -> None:
        self.is_open = False
        self._socket.close()
