"""Gives the player's tabs the episodes of a store."""

import asyncio
import threading
from typing import NamedTuple

from websockets.asyncio.server import ServerConnection

from mate_data.episode.codec import Summary
from mate_data.episode.timeline import seconds_of
from mate_data.playback.player.replay_data import LookOf, origin_of, replay_of
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import MateError
from mate_web.watch.description import Outcome, message_of, outcome_of


class _Listed(NamedTuple):
    """A line of the list of episodes. As an array, it keeps a list of thousands short."""

    id: str
    origin: str
    duration_s: float
    outcome: Outcome


def _listed(summary: Summary) -> _Listed:
    outcome = outcome_of(summary.success, summary.failure)
    return _Listed(summary.id, origin_of(summary.provenance), seconds_of(summary.ticks), outcome)


class ServedStore:
    """Answers a tab's `list`, and its `open ID`. Each tab plays by itself.

    Args:
        store: The store.
        first_id: The episode for a tab that names none. It is prepared at once, so that its faults
            are raised here.
        look_of: Gives each episode's look.
        camera: The robots' camera that the player shows at first.
    """

    def __init__(self, store: EpisodeStore, first_id: str, look_of: LookOf, camera: str) -> None:
        self._store = store
        self._look_of = look_of
        self._camera = camera
        self._lock = threading.Lock()  # a store's index is not made for threads
        self._first = self._replay(first_id)

    async def serve(self, tab: ServerConnection) -> None:
        """Serve one `tab`, until it leaves."""
        await tab.send(message_of("welcome", "store"))
        async for command in tab:
            await tab.send(await asyncio.to_thread(self._answer, str(command)))

    def _replay(self, episode_id: str) -> str:
        replay = replay_of(self._store[episode_id], self._look_of, self._camera)
        return message_of("replay", replay)

    def _answer(self, command: str) -> str:
        name, _, episode_id = command.partition(" ")
        try:
            with self._lock:
                if name == "open":
                    return self._replay(episode_id) if episode_id else self._first
                listing = [_listed(summary) for summary in self._store.summaries().values()]
                return message_of("listing", listing)
        except (MateError, OSError) as error:
            return message_of("refusal", str(error))
