"""The takes that operators have discarded. They wait on the disk, and can be restored until the session ends."""

import contextlib
import secrets
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from mate_data.episode.codec import read_episode
from mate_data.episode.joint_episode import JointEpisode
from mate_data.store.episode_store import EpisodeStore


@dataclass(frozen=True)
class DiscardedTake:
    """A take's number in its session, and the file that holds its episode."""

    number: int
    path: Path


class DiscardedTakes:
    """A queue of takes, newest first. Their files are in a hidden folder of ``store``, which no command reads."""

    def __init__(self, store: EpisodeStore) -> None:
        self._files = EpisodeStore(
            store.folder / f".discarded-{secrets.token_hex(4)}", use_index=False
        )
        self._queue = deque[DiscardedTake]()

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def first(self) -> DiscardedTake:
        """The take that is restored next."""
        return self._queue[0]

    def add(self, number: int, episode: JointEpisode) -> DiscardedTake:
        """Write a take to the disk, and put it first."""
        take = DiscardedTake(number, self._files.add(episode))
        self._queue.appendleft(take)
        return take

    def read_first(self) -> JointEpisode:
        """The episode of the first take, which stays in the queue."""
        return read_episode(self.first.path)

    def pass_over_first(self) -> None:
        """Put the first take last, so that each older one gets its turn."""
        self._queue.rotate(-1)

    def delete_first(self) -> None:
        """Remove the first take and its file."""
        with contextlib.suppress(OSError):
            self._queue.popleft().path.unlink()

    def close(self) -> None:
        """Delete the takes. The folder goes too, unless somebody has put another file into it."""
        while self._queue:
            self.delete_first()
        with contextlib.suppress(OSError):
            self._files.folder.rmdir()
