"""A socket that cuts off a flood before it is parsed, and whose sending never waits."""

import asyncio
import json
import time
from typing import Any

from websockets.asyncio.server import ServerConnection, broadcast
from websockets.protocol import State

from mate_teleop.protocol import MAX_BYTES_PER_S, MAX_MESSAGES_PER_S, REFUSED, Refusal

MAX_STRANGERS = 64
_BURST_S = 2.0  # what was held up for this long may arrive at once
_SLICE_BYTES, _FULL_BYTES = 1024, 65_536
_LINGER_S = 1.0


class _Allowance:
    def __init__(self, per_s: float) -> None:
        self._per_s, self._left, self._at = per_s, per_s * _BURST_S, time.monotonic()

    def take(self, amount: float) -> bool:
        before, self._at = self._at, time.monotonic()
        self._left = (
            min(self._per_s * _BURST_S, self._left + (self._at - before) * self._per_s) - amount
        )
        return self._left >= 0


def refusal_text(refusal: Refusal) -> str:
    return json.dumps({"type": "refusal", "code": refusal.code, "message": str(refusal)})


class Connection(ServerConnection):
    """A server's connections share ``strangers``: those that have shown no token. The oldest makes way."""

    def __init__(self, strangers: list["Connection"], *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._strangers = strangers
        self._messages, self._bytes = _Allowance(MAX_MESSAGES_PER_S), _Allowance(MAX_BYTES_PER_S)
        self._flooded = False
        #: Once it is, nothing more is read.
        self.refused = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._strangers.append(self)
        if len(self._strangers) > MAX_STRANGERS:
            self._strangers.pop(0).transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self.stop_being_a_stranger()
        super().connection_lost(exc)

    def stop_being_a_stranger(self) -> None:
        if self in self._strangers:
            self._strangers.remove(self)

    def data_received(self, data: bytes) -> None:
        for start in range(0, len(data), _SLICE_BYTES):
            piece = data[start : start + _SLICE_BYTES]
            if self._flooded or not self._bytes.take(len(piece)):
                limits = f"{MAX_MESSAGES_PER_S} messages or {MAX_BYTES_PER_S} bytes a second"
                self.refuse(Refusal("flood", f"More than {limits}."))
            if self.refused:
                return
            super().data_received(piece)

    def process_event(self, event: Any) -> None:
        """Pings and fragments count too."""
        self._flooded |= not self._messages.take(1)
        super().process_event(event)

    @property
    def full(self) -> bool:
        return self.transport.get_write_buffer_size() > _FULL_BYTES

    def post(self, message: str | bytes) -> None:
        broadcast([self], message)

    def refuse(self, refusal: Refusal) -> None:
        """Say why and hang up. Closing at once, with data unread, would reset the connection before that is read."""
        if self.refused:
            return
        self.refused = True
        if self.state is State.OPEN:
            self.post(refusal_text(refusal))
            self.protocol.send_close(REFUSED, refusal.code)
            self.send_data()
        self.transport.pause_reading()
        asyncio.get_running_loop().call_later(_LINGER_S, self.transport.abort)
