"""The tabs that watch a live run. They all see the same, and each of them controls the run.

The run publishes from its own thread, and never waits for a tab. A tab is sent the newest message
of each type, so one on a slow link skips frames.
"""

import asyncio
import contextlib
import queue
import time
from collections.abc import Mapping

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from mate_web.watch.description import message_of

POLL_S = 0.01
_HEARTBEAT_S = 1.0
_CLOSE_TIMEOUT_S = 3.0
#: A key that is held down must not pile up steps for a slow policy.
_MOST_WAITING_STEPS = 10


class Clients:
    """Passes messages from a run to its tabs, and their commands back.

    A tab sends `toggle` to pause or go on, `step`, or `next SEED` to leave the episode of that
    seed. So two tabs that ask at once skip only one episode.

    Attributes:
        tabs: How many are connected.
        is_paused: Whether a tab has paused the run.
        skipped_seed: The seed of the latest `next`, as text.
        busy_since_s: When the step in progress began, by `time.monotonic`.
    """

    def __init__(self) -> None:
        self.tabs = 0
        self.is_paused = False
        self.skipped_seed = ""
        self.busy_since_s: float | None = None
        self._steps: queue.Queue[None] = queue.Queue(_MOST_WAITING_STEPS)
        self._messages: dict[str, str] = {}

    def publish(self, contents: Mapping[str, object]) -> None:
        """Replace the messages of some types at once. `contents` has JSON values by type."""
        messages = {kind: message_of(kind, content) for kind, content in contents.items()}
        self._messages = self._messages | messages

    def take_step(self) -> bool:
        """Returns whether a tab has asked for a single step, which then counts as done."""
        try:
            self._steps.get_nowait()
        except queue.Empty:
            return False
        return True

    def forget_steps(self) -> None:
        """Drop the single steps that are still asked for."""
        while self.take_step():
            pass

    def close(self, text: str, is_error: bool = False) -> None:
        """Tell the tabs in a `text` why the run ends, and wait a moment for them to get it."""
        self.publish({"end": {"text": text, "isError": is_error}})
        deadline_s = time.monotonic() + _CLOSE_TIMEOUT_S
        while self.tabs and time.monotonic() < deadline_s:
            time.sleep(POLL_S)

    async def serve(self, tab: ServerConnection) -> None:
        """Serve one `tab`, until it leaves or the run ends."""
        self.tabs += 1
        listening = asyncio.create_task(self._listen(tab))
        try:
            await tab.send(message_of("welcome", "live"))
            await self._send(tab)
            await tab.close()
        finally:
            self.tabs -= 1
            listening.cancel()

    async def _listen(self, tab: ServerConnection) -> None:
        with contextlib.suppress(ConnectionClosed):
            async for command in tab:
                self._handle(str(command))

    def _handle(self, command: str) -> None:
        name, _, seed = command.partition(" ")
        if name == "toggle":
            self.is_paused = not self.is_paused
            self.forget_steps()
        elif name == "step":
            self.is_paused = True
            with contextlib.suppress(queue.Full):
                self._steps.put_nowait(None)
        elif name == "next":
            self.skipped_seed = seed

    def _pace(self) -> str:
        """This goes on while the run's thread is held up by a policy."""
        since_s = self.busy_since_s
        waiting_s = 0 if since_s is None else int(time.monotonic() - since_s)
        return message_of("pace", {"isPaused": self.is_paused, "waitingS": waiting_s})

    async def _send(self, tab: ServerConnection) -> None:
        sent: dict[str, str] = {}
        sent_pace = ""
        heartbeat_s = time.monotonic()
        while "end" not in sent:
            pace = self._pace()
            if pace != sent_pace or time.monotonic() > heartbeat_s:
                await tab.send(pace)
                sent_pace = pace
                heartbeat_s = time.monotonic() + _HEARTBEAT_S
            for kind, message in self._messages.items():
                if sent.get(kind) is not message:  # a new episode may begin with an equal frame
                    await tab.send(message)
                    sent[kind] = message
            await asyncio.sleep(POLL_S)
