"""Discarded episodes. They wait on the disk, and can be restored until the session ends."""

import contextlib
import secrets
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from mate_data.episode.codec import EpisodeFile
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

    def add(self, number: int, episode_id: str, content: bytes) -> None:
        """Write an episode to the disk, and put it first.

        Args:
            number: Its number in the session.
            episode_id: Its id.
            content: Its encoded file.
        """
        path = self._files.add_encoded(episode_id, content)
        self._queue.appendleft(DiscardedEpisode(number, path))

    def read_first(self) -> EpisodeFile:
        """Returns the file of the first episode, which stays in the queue."""
        return EpisodeFile.at(self.first.path)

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
