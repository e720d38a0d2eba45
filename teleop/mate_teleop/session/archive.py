"""What becomes of a finished episode: it is reviewed, and then kept or discarded."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from mate_data.episode.codec import EpisodeFile, encode
from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.cache import cache_folder
from mate_teleop.session.background import Background
from mate_teleop.session.discarded import DiscardedEpisodes
from mate_teleop.session.log import Log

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


@dataclass(frozen=True)
class Verdict:
    """What became of an episode: a sentence that says so, and its file's name if it was kept."""

    text: str
    file_name: str = ""

    @property
    def kept(self) -> bool:
        """Whether it is in the store."""
        return bool(self.file_name)


class Outcome(Enum):
    """How keeping, discarding or restoring has ended."""

    KEPT = auto()
    DISCARDED = auto()
    RESTORED = auto()
    #: The episode could not be written, and is still pending.
    WRITE_FAILED = auto()
    #: The discarded episode could not be read, and none is pending.
    READ_FAILED = auto()


def _public_reason(error: BaseException) -> str:
    """The error's own text may name the server's folders, which clients must not learn."""
    for each in (error, error.__cause__):
        if isinstance(each, OSError) and each.errno:
            return f"{os.strerror(each.errno)}."
    return "The server's terminal says why."


class Archive:
    """Keeps, discards and restores episodes. It works in the background, so that no tick waits.

    After `start_keeping`, `start_discarding` or `start_restoring`, wait until `job_done`, and then
    call `finish_job`.

    Args:
        store: Where kept episodes go.
        log: It is told what becomes of each episode.
        real_time: As for `Background`.

    Attributes:
        pending: The episode in review, if there is one.
        discarded: The episodes that can be restored.
        kept: How many episodes are on the disk. One counts only once it is written.
        successes: How many of those succeeded.
        verdict: On the last episode that was kept or discarded.
        save_failure: Why the pending episode could not be written, or `""`. For the terminal.
        journal: Lines for the server's terminal. Whoever prints one removes it.
    """

    def __init__(self, store: EpisodeStore, log: Log, real_time: bool) -> None:
        self.pending: PendingEpisode | None = None
        self.discarded = DiscardedEpisodes(store)
        self.kept = 0
        self.successes = 0
        self.verdict: Verdict | None = None
        self.save_failure = ""
        self.journal = deque[str](maxlen=_MAX_JOURNAL_LINES)
        self._store = store
        self._log = log
        self._episode_count = 0
        self._background = Background("archive", real_time)
        self._job: Future[object] = Future()
        self._on_job_done: Callable[[], Outcome] = self._finish_keeping
        self._operator_name = ""

    @property
    def next_number(self) -> int:
        """The number that the next episode gets."""
        return self._episode_count + 1

    def prepare(self) -> None:
        """Start the process that encodes episodes, so that keeping one need not wait for that."""
        self._background.start(lambda: self._background.compute(id, encode))  # it imports `encode`

    def review(self, episode: JointEpisode) -> None:
        """Give a newly recorded `episode` its number, and make it the pending one."""
        self._episode_count += 1
        self.pending = PendingEpisode(episode, self._episode_count)

    def start_keeping(self, name: str) -> None:
        """Begin to write the pending episode, for the operator of that `name`, or `""` for none."""
        self._job = self._background.start(self._keep_pending)
        self._on_job_done = self._finish_keeping
        self._operator_name = name

    def start_discarding(self, name: str) -> None:
        """Begin to set a newly recorded episode aside, for the operator of that `name`."""
        self._job = self._background.start(self._set_pending_aside)
        self._on_job_done = self._finish_discarding
        self._operator_name = name

    def discard_again(self, name: str) -> None:
        """Discard a restored episode, for the operator of that `name`. Its file is still there."""
        self._announce_discarded(name)
        self.discarded.move_first_to_end()

    def start_restoring(self, name: str) -> None:
        """Begin to read the first discarded episode, for the operator of that `name`."""
        self.verdict = None
        self._job = self._background.start(self._read_first_discarded)
        self._on_job_done = self._finish_restoring
        self._operator_name = name

    @property
    def job_done(self) -> bool:
        """Whether the disk has finished what was last started."""
        return self._job.done()

    def finish_job(self) -> Outcome:
        """Returns how the last job ends, after waiting for it and informing the operators."""
        return self._on_job_done()

    def close(self) -> str:
        """Keep the pending episode, if there is one, and delete the discarded ones.

        Returns:
            What became of them, for the operators.

        Raises:
            StoreError: If the store cannot be written. The episode is then in the cache folder.
        """
        try:
            news = self._keep_unreviewed()
        finally:
            self._background.close()
        if self.discarded:
            deleted = f"Discarded takes deleted: {len(self.discarded)}."
            self.journal.append(deleted)
            news = f"{news} {deleted}"
        self.discarded.close()
        return news

    def _keep_unreviewed(self) -> str:
        """It encodes here, so that the take does not depend on another process."""
        if self.pending is None:
            return "No take was waiting to be saved."
        episode = self.pending.episode
        try:
            path = self._store.add(episode)
        except StoreError as error:
            path = EpisodeStore(cache_folder() / "unsaved").add(episode)
            message = f"{error} The last one is in {path}. Move it into a store."
            raise StoreError(message) from error
        news = f"Take {self.pending.number} was saved unreviewed, as episode {episode.id}."
        self._count_as_kept(Verdict(news, path.name))
        return news

    def _keep_pending(self) -> Path:
        assert self.pending is not None
        episode = self.pending.episode
        return self._store.add_encoded(episode.id, self._background.compute(encode, episode))

    def _set_pending_aside(self) -> None:
        assert self.pending is not None
        episode = self.pending.episode
        content = self._background.compute(encode, episode)
        self.discarded.add(self.pending.number, episode.id, content)

    def _read_first_discarded(self) -> JointEpisode:
        return self._background.compute(EpisodeFile.read, self.discarded.read_first())

    def _finish_keeping(self) -> Outcome:
        error = self._job.exception()
        if error:
            return self._write_failed("Not saved.", error)
        assert self.pending is not None
        path = self._job.result()
        assert isinstance(path, Path)
        number = self.pending.number
        stored_as = f"episode {self.pending.episode.id}"
        if self._operator_name:
            decision = f"{self._operator_name} kept take {number}"
            self._log.add("kept", f"{decision}, as {stored_as}.")
        else:
            decision = f"Take {number} was kept unreviewed"
            self._log.add("kept", f"{decision}, since its operators had gone. It is {stored_as}.")
        self._count_as_kept(Verdict(f"{decision}.", path.name))
        return Outcome.KEPT

    def _finish_discarding(self) -> Outcome:
        error = self._job.exception()
        if error:
            return self._write_failed("Not discarded, since it could not be set aside.", error)
        self._announce_discarded(self._operator_name)
        return Outcome.DISCARDED

    def _finish_restoring(self) -> Outcome:
        number = self.discarded.first.number
        error = self._job.exception()
        if error:
            news = f"Take {number} cannot be restored."
            self._log.add("fault", f"{news} {_public_reason(error)}")
            self.journal.append(f"{news} {error}")
            self.discarded.move_first_to_end()
            return Outcome.READ_FAILED
        episode = self._job.result()
        assert isinstance(episode, JointEpisode)
        self.pending = PendingEpisode(episode, number, restored=True)
        name = self._operator_name
        notice = f"{name} restored take {number}. It waits to be kept or discarded."
        self._log.add("restored", notice)
        self.journal.append(notice)
        return Outcome.RESTORED

    def _write_failed(self, news: str, error: BaseException) -> Outcome:
        assert self.pending is not None
        self.save_failure = f"{news} {error}"
        remedy = f"Take {self.pending.number} stays in review: try again."
        self._log.add("fault", f"{news} {_public_reason(error)} {remedy}")
        return Outcome.WRITE_FAILED

    def _count_as_kept(self, verdict: Verdict) -> None:
        assert self.pending is not None
        self.verdict = verdict
        self.kept += 1
        if self.pending.episode.success:
            self.successes += 1
        if self.pending.restored:
            self.discarded.delete_first()
        self._end_review()

    def _announce_discarded(self, name: str) -> None:
        first = self.discarded.first
        self.verdict = Verdict(f"{name} discarded take {first.number}.")
        notice = f"{self.verdict.text} It can be restored until the server stops."
        self._log.add("discarded", notice)
        self.journal.append(f"{notice} Its file is {first.path}")
        self._end_review()

    def _end_review(self) -> None:
        self.pending = None
        self.save_failure = ""
