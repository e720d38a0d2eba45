"""A folder of episodes, one file each. There is no other state, so copying files merges stores."""

import contextlib
import itertools
import os
import time
import uuid
import warnings
from collections.abc import Iterator
from pathlib import Path

from mate_data.codec import Summary, encode, read_episode, read_summary
from mate_data.episode import JointEpisode, StoreError

SUFFIX = ".h5"
_PARTIAL = ".partial"
_ABANDONED_AFTER_S = 600


class UnknownEpisode(StoreError, KeyError):
    """No episode, or more than one, goes by that id."""

    __str__ = StoreError.__str__


class EpisodeStore:
    """Supports ``len``, iteration, ``in`` and look-up by id. A file that does not open is named, and skipped."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        self._files: dict[Path, tuple[tuple[int, int], Summary | str]] = {}
        self._warned: set[str] = set()

    def __repr__(self) -> str:
        return f"EpisodeStore({str(self.folder)!r})"

    def _read(self, path: Path) -> Summary | str:
        """The file's summary or its fault. It is read again only if it has changed."""
        try:
            status = path.stat()
        except OSError as error:
            return f"{path}: {error.strerror}"
        stamp = (status.st_size, status.st_mtime_ns)
        if path not in self._files or self._files[path][0] != stamp:
            try:
                self._files[path] = stamp, read_summary(path) if path.is_file() else f"{path}: not a MATE episode"
            except StoreError as error:
                self._files[path] = stamp, str(error)
        return self._files[path][1]

    def scan(self) -> tuple[dict[str, Summary], dict[Path, str]]:
        """The episodes by id, in order, and what is wrong with each file that is not one of them."""
        if self.folder.exists() and not self.folder.is_dir():
            raise StoreError(f"{self.folder} is a file, but a store is a folder.")
        episodes: dict[str, Summary] = {}
        problems: dict[Path, str] = {}
        for path in sorted(self.folder.iterdir() if self.folder.exists() else []):
            if path.name.startswith(".") or path.is_dir():
                continue
            found = self._read(path)
            if isinstance(found, str):
                problems[path] = found
            elif episodes.setdefault(found.id, found).checksum != found.checksum:
                problems[path] = f"{path}: has the id of {episodes[found.id].path.name}, but other content"
        return dict(sorted(episodes.items())), problems

    def summaries(self) -> dict[str, Summary]:
        """The episodes by id. Warns once of each file that is skipped."""
        episodes, problems = self.scan()
        for problem in sorted(set(problems.values()) - self._warned):
            self._warned.add(problem)
            warnings.warn(f"Skipped {problem}", stacklevel=3)
        return episodes

    def __len__(self) -> int:
        return len(self.summaries())

    def __contains__(self, episode_id: object) -> bool:
        return episode_id in self.summaries()

    def __iter__(self) -> Iterator[JointEpisode]:
        for summary in self.summaries().values():
            try:
                yield read_episode(summary.path)
            except StoreError as error:
                warnings.warn(f"Skipped {error}", stacklevel=2)

    def __getitem__(self, episode_id: str) -> JointEpisode:
        """The episode with that id, or the only one whose id starts so."""
        episodes, problems = self.scan()
        matches = [episode_id] if episode_id in episodes else [i for i in episodes if i.startswith(str(episode_id))]
        if len(matches) == 1:
            return read_episode(episodes[matches[0]].path)
        if matches:
            raise UnknownEpisode(
                f"{len(matches)} ids start with {episode_id!r}, such as {matches[0]} and {matches[1]}."
            )
        if problem := problems.get(self.folder / f"{episode_id}{SUFFIX}"):
            raise StoreError(problem)
        example = f" Its first id is {next(iter(episodes))}." if episodes else ""
        raise UnknownEpisode(f"{self.folder} has no episode {episode_id!r}.{example}")

    def prepare(self) -> None:
        """Make the folder, check that it can be written, and clear away what killed writers left."""
        self._write(b"", None)
        for partial in self.folder.glob(f".*{_PARTIAL}"):
            with contextlib.suppress(OSError):
                if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_S:
                    partial.unlink()

    def add(self, episode: JointEpisode) -> Path:
        """Write the episode, whole or not at all. Nothing is ever overwritten."""
        return self.add_encoded(episode.id, encode(episode))

    def add_encoded(self, episode_id: str, content: bytes) -> Path:
        """``add`` for an episode that a worker has encoded."""
        for copy in itertools.count():  # a damaged file may hold the name
            path = self.folder / f"{episode_id}{f'~{copy}' if copy else ''}{SUFFIX}"
            if not path.exists():
                break
            if isinstance(self._read(path), Summary):
                raise StoreError(f"{self.folder} already has an episode {episode_id}.")
        self._write(content, path)
        return path

    def _write(self, content: bytes, path: Path | None) -> None:
        partial = self.folder / f".{uuid.uuid4().hex}{_PARTIAL}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if path is not None:
                partial.replace(path)
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self.folder}: {error.strerror}. Episodes already there are whole."
            ) from error
        finally:
            with contextlib.suppress(OSError):
                partial.unlink()


StoreLike = EpisodeStore | str | os.PathLike[str]


def as_store(store: StoreLike) -> EpisodeStore:
    return store if isinstance(store, EpisodeStore) else EpisodeStore(store)
