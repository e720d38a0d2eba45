"""A WebSocket that cuts off a flood before it is parsed, and whose sending never waits."""

import asyncio
import time
from typing import Any

from typing_extensions import override
from websockets.asyncio.server import ServerConnection, broadcast
from websockets.protocol import Event, State

from mate_teleop.protocol import MAX_BYTES_PER_S, MAX_MESSAGES_PER_S, REFUSED, Refusal

#: How many connections may be open without having shown a token.
MAX_UNAUTHENTICATED = 64
_BURST_S = 2.0  # what was held up for this long may arrive at once
_CHUNK_BYTES = 1024
_FULL_BUFFER_BYTES = 65_536
_LINGER_S = 1.0


class _TokenBucket:
    """A rate limit that allows bursts."""

    def __init__(self, rate_per_s: float) -> None:
        self._rate_per_s = rate_per_s
        self._capacity = rate_per_s * _BURST_S
        self._level = self._capacity
        self._updated_s = time.monotonic()

    def take(self, amount: float) -> bool:
        """Returns whether this amount is still within the limit."""
        now_s = time.monotonic()
        refill = (now_s - self._updated_s) * self._rate_per_s
        self._updated_s = now_s
        self._level = min(self._capacity, self._level + refill) - amount
        return self._level >= 0


class Connection(ServerConnection):
    """One client's socket.

    Args:
        unauthenticated: The server's connections that have shown no token. All of them share this
            list. When it is too long, the oldest is dropped.
        *arguments: For `ServerConnection`.
        **options: For `ServerConnection`.

    Attributes:
        refused: Whether `refuse` was called. Nothing more is read after that.
    """

    def __init__(
        self,
        unauthenticated: list["Connection"],
        *arguments: Any,  # noqa: ANN401 (websockets chooses them)
        **options: Any,  # noqa: ANN401
    ) -> None:
        super().__init__(*arguments, **options)
        self.refused = False
        self._unauthenticated = unauthenticated
        self._message_limit = _TokenBucket(MAX_MESSAGES_PER_S)
        self._byte_limit = _TokenBucket(MAX_BYTES_PER_S)
        self._too_many_messages = False

    @override
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._unauthenticated.append(self)
        if len(self._unauthenticated) > MAX_UNAUTHENTICATED:
            self._unauthenticated.pop(0).transport.abort()

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        self.leave_unauthenticated()
        super().connection_lost(exc)

    @override
    def data_received(self, data: bytes) -> None:
        # In small chunks, so that little is parsed once a limit is passed.
        for start in range(0, len(data), _CHUNK_BYTES):
            chunk = data[start : start + _CHUNK_BYTES]
            if self._too_many_messages or not self._byte_limit.take(len(chunk)):
                limits = f"{MAX_MESSAGES_PER_S} messages or {MAX_BYTES_PER_S} bytes a second"
                self.refuse(Refusal("flood", f"More than {limits}."))
            if self.refused:
                return
            super().data_received(chunk)

    @override
    def process_event(self, event: Event) -> None:
        # Counted here, pings and fragments count too.
        if not self._message_limit.take(1):
            self._too_many_messages = True
        super().process_event(event)

    @property
    def full(self) -> bool:
        """Whether so much waits to be sent that no more should be added."""
        return self.transport.get_write_buffer_size() > _FULL_BUFFER_BYTES

    def leave_unauthenticated(self) -> None:
        """Stop counting against the limit of connections without a token."""
        if self in self._unauthenticated:
            self._unauthenticated.remove(self)

    def post(self, message: str | bytes) -> None:
        """Send `message` without waiting."""
        broadcast([self], message)

    def refuse(self, refusal: Refusal) -> None:
        """Send the `refusal`, and close the connection."""
        if self.refused:
            return
        self.refused = True
        if self.state is State.OPEN:
            self.post(refusal.to_json())
            self.protocol.send_close(REFUSED, refusal.code)
            self.send_data()
        self.transport.pause_reading()
        # Closing at once, with data unread, would reset the connection before the refusal is read.
        asyncio.get_running_loop().call_later(_LINGER_S, self.transport.abort)
