"""Discarded episodes. They wait on the disk, and can be restored until the session ends."""

import contextlib
import secrets
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from mate_data.episode.codec import read_episode
from mate_data.episode.joint_episode import JointEpisode
from mate_data.store.episode_store import EpisodeStore


@dataclass(frozen=True)
class DiscardedEpisode:
    """An episode's number in its session, and the file that holds it."""

    number: int
    path: Path


class DiscardedEpisodes:
    """A queue of episodes, newest first.

    Args:
        store: The files go into a hidden folder of this store, which no command reads.
    """

    def __init__(self, store: EpisodeStore) -> None:
        folder = store.folder / f".discarded-{secrets.token_hex(4)}"
        self._files = EpisodeStore(folder, use_index=False)
        self._queue = deque[DiscardedEpisode]()

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def first(self) -> DiscardedEpisode:
        """The episode that is restored next."""
        return self._queue[0]

    def add(self, number: int, episode: JointEpisode) -> None:
        """Write `episode` to the disk, and put it first, with its `number` in the session."""
        path = self._files.add(episode)
        self._queue.appendleft(DiscardedEpisode(number, path))

    def read_first(self) -> JointEpisode:
        """Returns the first episode, which stays in the queue."""
        return read_episode(self.first.path)

    def move_first_to_end(self) -> None:
        """Put the first episode last, so that each older one gets its turn."""
        self._queue.rotate(-1)

    def delete_first(self) -> None:
        """Remove the first episode and its file."""
        with contextlib.suppress(OSError):
            self._queue.popleft().path.unlink()

    def close(self) -> None:
        """Delete the episodes. The folder goes too, unless somebody has put another file in it."""
        while self._queue:
            self.delete_first()
        with contextlib.suppress(OSError):
            self._files.folder.rmdir()
