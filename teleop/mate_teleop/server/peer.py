"""One client that has been let in, and what it is still owed."""

from collections import deque

from websockets.protocol import State

from mate_envs.base.clock import TICK_HZ
from mate_teleop.protocol import Hello, Refusal
from mate_teleop.server.connection import Connection

#: No frame is sent while this many are unanswered. A slow client thus gets fewer frames, and never old ones.
WINDOW_FRAMES = 25
_MOST_WAITING, _DEAD_TICKS = 64, 5 * TICK_HZ


class Peer:
    """``seat`` is None for a spectator. Times are the numbers of frames."""

    def __init__(
        self, connection: Connection, hello: Hello, seat: str | None, number: int, now: int
    ) -> None:
        self.connection, self.hello, self.seat, self.number, self._heard_at = (
            connection,
            hello,
            seat,
            number,
            now,
        )
        #: Voice signals and refusals. Beyond its length, the oldest are dropped.
        self.waiting = deque[str](maxlen=_MOST_WAITING)
        #: What the scene and the status that it was last sent followed from.
        self.has_scene: object = None
        self.has_status: object = None
        self._unanswered, self._newest = deque[int](), now

    def alive(self, now: int) -> bool:
        """One that is not no longer keeps another out of its seat."""
        return self.connection.state is State.OPEN and now - self._heard_at < _DEAD_TICKS

    @property
    def can_take_more(self) -> bool:
        return len(self._unanswered) < WINDOW_FRAMES and not self.connection.full

    def answered(self, frame: int, now: int) -> None:
        if frame > self._newest:
            raise Refusal("malformed", f"Malformed message: frame {frame} has not been sent yet.")
        self._heard_at = now
        while self._unanswered and self._unanswered[0] <= frame:
            self._unanswered.popleft()

    def send_frame(self, number: int, content: bytes) -> None:
        while self.waiting:
            self.connection.post(self.waiting.popleft())
        self.connection.post(content)
        self._unanswered.append(number)
        self._newest = number
