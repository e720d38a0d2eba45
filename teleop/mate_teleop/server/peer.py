"""One client that has been admitted, and what it has been sent."""

from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

from websockets.protocol import State

from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import MateError
from mate_teleop.protocol import HandCue, Hello, Phase, Refusal
from mate_teleop.server.connection import Connection

#: No frame is sent while this many are unanswered. A slow client gets fewer frames, never old ones.
WINDOW_FRAMES = 25
_MAX_OUTBOX = 64
_MAX_SCENE_PARTS_PER_TICK = 4
_DEAD_TICKS = 5 * TICK_HZ


class StatusKey(NamedTuple):
    """A client gets a new status whenever one of these changes. `period` does so regularly."""

    phase: Phase
    start: int
    voices: dict[str, int]
    #: None, or whether the take that the client watches is playing.
    playing: bool | None
    newest_log_entry: int
    period: int


class Peer:
    """An admitted client. Times are frame numbers.

    Args:
        connection: Its socket.
        hello: Its first message.
        seat: Its robot, or None for a spectator.
        number: Counts the server's connections.
        now: The present frame.

    Attributes:
        outbox: Voice signals and refusals, which go out with the next frame. When it is full, the
            oldest are dropped.
        sent_status: The key of the last status that it was sent.
        sent_log_entry: The number of the last entry of the log that it was sent.
        sent_cues: The last cues that it was sent.
    """

    def __init__(
        self, connection: Connection, hello: Hello, seat: str | None, number: int, now: int
    ) -> None:
        self.connection = connection
        self.hello = hello
        self.seat = seat
        self.number = number
        self.outbox = deque[str](maxlen=_MAX_OUTBOX)
        self.sent_status: StatusKey | None = None
        self.sent_log_entry = 0
        self.sent_cues: list[HandCue] = []
        self._scene: Future[list[str]] | None = None
        self._unsent_scene = deque[str]()
        self._last_answer_at = now
        self._newest_sent = now
        self._unanswered = deque[int]()

    @property
    def can_take_more(self) -> bool:
        """Whether the client keeps up well enough to be sent another frame."""
        return len(self._unanswered) < WINDOW_FRAMES and not self.connection.full

    def alive(self, now: int) -> bool:
        """Whether it has answered shortly before `now`. If not, another may take its seat."""
        return self.connection.state is State.OPEN and now - self._last_answer_at < _DEAD_TICKS

    def acknowledge(self, frame: int, now: int) -> None:
        """The client says at the time `now` that it has all frames up to `frame`."""
        if frame > self._newest_sent:
            raise Refusal("malformed", f"Malformed message: frame {frame} has not been sent yet.")
        self._last_answer_at = now
        while self._unanswered and self._unanswered[0] <= frame:
            self._unanswered.popleft()

    def send_scene(self, scene: Future[list[str]]) -> bool:
        """Go on sending a scene, as fast as the connection takes it.

        Args:
            scene: The messages of the present scene. An earlier scene is sent to its end first.

        Returns:
            Whether all of it has been sent.
        """
        if scene is not self._scene and scene.done() and not self._unsent_scene:
            if isinstance(error := scene.exception(), MateError):  # the session must go on
                self.connection.refuse(Refusal("no_scene", str(error)))
                return False
            self._scene = scene
            self._unsent_scene.extend(scene.result())
        for _ in range(_MAX_SCENE_PARTS_PER_TICK):
            if self._unsent_scene and not self.connection.full:
                self.connection.post(self._unsent_scene.popleft())
        return scene is self._scene and not self._unsent_scene

    def send_frame(self, number: int, content: bytes) -> None:
        """Send the outbox, and then the frame with this `number` and `content`."""
        while self.outbox:
            self.connection.post(self.outbox.popleft())
        self.connection.post(content)
        self._unanswered.append(number)
        self._newest_sent = number
