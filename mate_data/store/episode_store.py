"""A folder of episodes, one file each. Its index follows from the files, so copying files merges stores."""

import contextlib
import itertools
import os
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

from mate_data.episode.codec import Summary, encode, read_episode
from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.store.index import Index
from mate_envs.base.files import clear_abandoned, replacing, user_path

SUFFIX = ".h5"


class UnknownEpisode(StoreError, KeyError):
    """No episode, or more than one, goes by that id."""

    __str__ = StoreError.__str__


class EpisodeStore:
    """Supports ``len``, iteration, ``in`` and look-up by id. A file that does not open is named, and skipped."""

    def __init__(self, folder: str | os.PathLike[str], use_index: bool = True) -> None:
        self.folder = user_path(folder)
        self._index = Index(self.folder, use_index)
        self._warned: set[str] = set()

    def __repr__(self) -> str:
        return f"EpisodeStore({str(self.folder)!r})"

    def scan(self) -> tuple[dict[str, Summary], dict[Path, str]]:
        """The episodes by id, in order, and what is wrong with each file that is not one of them."""
        if self.folder.exists() and not self.folder.is_dir():
            raise StoreError(f"{self.folder} is a file, but a store is a folder.")
        episodes: dict[str, Summary] = {}
        problems: dict[Path, str] = {}
        entries = list(os.scandir(self.folder)) if self.folder.exists() else []
        names = sorted(
            entry.name for entry in entries if not entry.name.startswith(".") and not entry.is_dir()
        )
        for path in (self.folder / name for name in names):
            found = self._index.read(path)
            if isinstance(found, str):
                problems[path] = found
            elif episodes.setdefault(found.id, found).checksum != found.checksum:
                problems[path] = (
                    f"{path}: has the id of {episodes[found.id].path.name}, but other content"
                )
        self._index.save(set(names))
        return dict(sorted(episodes.items())), problems

    def save_index(self) -> None:
        """After many episodes were added, so that the next command need not read them."""
        self.scan()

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
        return read_episode(self.summary(episode_id).path)

    def summary(self, episode_id: str) -> Summary:
        """Of the episode with that id, or the only one whose id starts so. A source outranks its own variants."""
        episodes, problems = self.scan()
        matches = (
            [episode_id]
            if episode_id in episodes
            else [i for i in episodes if i.startswith(str(episode_id))]
        )
        if matches and all(other.startswith(f"{matches[0]}-v") for other in matches[1:]):
            return episodes[matches[0]]
        if matches:
            raise UnknownEpisode(
                f"{len(matches)} ids start with {episode_id!r}, such as {matches[0]} and {matches[1]}."
            )
        for problem in (
            each for path, each in problems.items() if path.name.startswith(str(episode_id))
        ):
            raise StoreError(problem)
        example = f" Its first id is {next(iter(episodes))}." if episodes else ""
        raise UnknownEpisode(f"{self.folder} has no episode {episode_id!r}.{example}")

    def prepare(self) -> None:
        """Make the folder, check that it can be written, and clear away what killed writers left."""
        with self._writing():
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(prefix=".", dir=self.folder).close()
        clear_abandoned(self.folder)

    def add(self, episode: JointEpisode) -> Path:
        """Write the episode, whole or not at all. Nothing is ever overwritten."""
        return self.add_encoded(episode.id, encode(episode))

    def add_encoded(self, episode_id: str, content: bytes) -> Path:
        """``add`` for an episode that a worker has encoded."""
        for copy in itertools.count():  # a damaged file may hold the name
            path = self.folder / f"{episode_id}{f'~{copy}' if copy else ''}{SUFFIX}"
            if not path.exists():
                break
            if isinstance(self._index.read(path), Summary):
                raise StoreError(f"{self.folder} already has an episode {episode_id}.")
        with self._writing(), replacing(path) as file:
            file.write(content)
        if self._index.loaded:  # a store that is only written to keeps nothing in memory
            self._index.read(path)
        return path

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self.folder}: {error.strerror}. Episodes already there are whole."
            ) from error


StoreLike = EpisodeStore | str | os.PathLike[str]


def as_store(store: StoreLike) -> EpisodeStore:
    return store if isinstance(store, EpisodeStore) else EpisodeStore(store)
