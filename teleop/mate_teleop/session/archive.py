"""What becomes of a finished episode: it is reviewed, and then kept or discarded."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto

from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.cache import cache_folder
from mate_teleop.session.discarded import DiscardedEpisodes

_MAX_JOURNAL_LINES = 100


@dataclass(frozen=True)
class PendingEpisode:
    """An episode that waits to be kept or discarded.

    Attributes:
        episode: The episode.
        number: Its number in this session. Operators read it as "take 3".
        restored: Whether it had been discarded before.
    """

    episode: JointEpisode
    number: int
    restored: bool = False


class Outcome(Enum):
    """How keeping, discarding or restoring has ended."""

    KEPT = auto()
    DISCARDED = auto()
    RESTORED = auto()
    #: The episode could not be written, and is still pending.
    WRITE_FAILED = auto()
    #: The discarded episode could not be read, and none is pending.
    READ_FAILED = auto()


class Archive:
    """Keeps, discards and restores episodes. The disk is used in a thread, so that no tick waits.

    After `start_keeping`, `start_discarding` or `start_restoring`, wait until `job_done`, and then
    call `finish_job`.

    Args:
        store: Where kept episodes go.
        notify: Shows a line of text to the operators.

    Attributes:
        pending: The episode in review, if there is one.
        discarded: The episodes that can be restored.
        kept: How many episodes are on the disk. One counts only once it is written.
        successes: How many of those succeeded.
        save_failure: Why the pending episode could not be written, or `""`.
        journal: Lines for the server's terminal. Whoever prints one removes it.
    """

    def __init__(self, store: EpisodeStore, notify: Callable[[str], None]) -> None:
        self.pending: PendingEpisode | None = None
        self.discarded = DiscardedEpisodes(store)
        self.kept = 0
        self.successes = 0
        self.save_failure = ""
        self.journal = deque[str](maxlen=_MAX_JOURNAL_LINES)
        self._store = store
        self._notify = notify
        self._episode_count = 0
        self._disk = ThreadPoolExecutor(1)
        self._job: Future[object] = Future()
        self._on_job_done: Callable[[], Outcome] = self._finish_keeping
        self._operator_name = ""

    def review(self, episode: JointEpisode) -> None:
        """Give a newly recorded `episode` its number, and make it the pending one."""
        self._episode_count += 1
        self.pending = PendingEpisode(episode, self._episode_count)

    def start_keeping(self) -> None:
        """Begin to write the pending episode into the store."""
        assert self.pending is not None
        self._job = self._disk.submit(self._store.add, self.pending.episode)
        self._on_job_done = self._finish_keeping

    def start_discarding(self, name: str) -> None:
        """Begin to set a newly recorded episode aside, for the operator of that `name`."""
        assert self.pending is not None
        self._job = self._disk.submit(self.discarded.add, self.pending.number, self.pending.episode)
        self._on_job_done = self._finish_discarding
        self._operator_name = name

    def discard_again(self, name: str) -> None:
        """Discard a restored episode, for the operator of that `name`. Its file is still there."""
        self._announce_discarded(name)
        self.discarded.move_first_to_end()

    def start_restoring(self, name: str) -> None:
        """Begin to read the first discarded episode, for the operator of that `name`."""
        self._job = self._disk.submit(self.discarded.read_first)
        self._on_job_done = self._finish_restoring
        self._operator_name = name

    @property
    def job_done(self) -> bool:
        """Whether the disk has finished what was last started."""
        return self._job.done()

    def finish_job(self) -> Outcome:
        """Returns how the last job ends, after waiting for it and informing the operators."""
        return self._on_job_done()

    def close(self) -> None:
        """Keep the pending episode, if there is one, and delete the discarded ones.

        Raises:
            StoreError: If the store cannot be written. The episode is then in the cache folder.
        """
        self._disk.shutdown()
        if self.pending is not None:
            try:
                self._store.add(self.pending.episode)
            except StoreError as error:
                path = EpisodeStore(cache_folder() / "unsaved").add(self.pending.episode)
                message = f"{error} The last one is in {path}. Move it into a store."
                raise StoreError(message) from error
            self._count_as_kept()
        if self.discarded:
            self.journal.append(f"Discarded takes deleted: {len(self.discarded)}.")
        self.discarded.close()

    def _finish_keeping(self) -> Outcome:
        error = self._job.exception()
        if error:
            return self._write_failed(f"Not saved. {error}")
        assert self.pending is not None
        self._notify(f"Take {self.pending.number} is kept.")
        self._count_as_kept()
        return Outcome.KEPT

    def _finish_discarding(self) -> Outcome:
        error = self._job.exception()
        if error:
            return self._write_failed(f"Not discarded, since it could not be set aside. {error}")
        self._announce_discarded(self._operator_name)
        return Outcome.DISCARDED

    def _finish_restoring(self) -> Outcome:
        number = self.discarded.first.number
        error = self._job.exception()
        if error:
            self._announce(f"Take {number} cannot be restored. {error}")
            self.discarded.move_first_to_end()
            return Outcome.READ_FAILED
        episode = self._job.result()
        assert isinstance(episode, JointEpisode)
        self.pending = PendingEpisode(episode, number, restored=True)
        name = self._operator_name
        self._announce(f"{name} restored take {number}. It waits to be kept or discarded.")
        return Outcome.RESTORED

    def _write_failed(self, reason: str) -> Outcome:
        self.save_failure = reason
        self._notify(reason)
        return Outcome.WRITE_FAILED

    def _count_as_kept(self) -> None:
        assert self.pending is not None
        self.kept += 1
        if self.pending.episode.success:
            self.successes += 1
        if self.pending.restored:
            self.discarded.delete_first()
        self._end_review()

    def _announce_discarded(self, name: str) -> None:
        first = self.discarded.first
        notice = f"{name} discarded take {first.number}. It can be restored until the server stops."
        self._notify(notice)
        self.journal.append(f"{notice} Its file is {first.path}")
        self._end_review()

    def _announce(self, notice: str) -> None:
        self._notify(notice)
        self.journal.append(notice)

    def _end_review(self) -> None:
        self.pending = None
        self.save_failure = ""
