"""A folder of episodes, one file each. Copying files merges stores."""

import contextlib
import itertools
import os
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mate_data.episode.codec import Summary, encode, read_episode
from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.store.index import Index
from mate_envs.base.files import clear_abandoned, replacing, user_path

SUFFIX = ".h5"


class UnknownEpisode(StoreError, KeyError):
    """No episode, or more than one, goes by that id."""

    __str__ = StoreError.__str__  # a KeyError would put its message in quotes


class Contents(NamedTuple):
    """What a store's folder holds.

    Attributes:
        episodes: The episodes by id, in the order of their ids.
        problems: What is wrong with each file that is not one of them.
    """

    episodes: dict[str, Summary]
    problems: dict[Path, str]


class EpisodeStore:
    """A folder of episodes.

    It supports `len`, iteration, `in`, and look-up by an id or by the start of one. A file that
    does not open is named in a warning, and skipped.

    Args:
        folder: The folder. It is made when the first episode is added.
        use_index: Whether to trust the saved index for files that have not changed.
    """

    def __init__(self, folder: str | os.PathLike[str], use_index: bool = True) -> None:
        self.folder = user_path(folder)
        self._index = Index(self.folder, use_index)
        self._warned: set[str] = set()

    def __repr__(self) -> str:
        return f"EpisodeStore({str(self.folder)!r})"

    def _file_names(self) -> list[str]:
        if not self.folder.exists():
            return []
        if not self.folder.is_dir():
            raise StoreError(f"{self.folder} is a file, but a store is a folder.")
        visible = [entry for entry in os.scandir(self.folder) if not entry.name.startswith(".")]
        return sorted(entry.name for entry in visible if not entry.is_dir())

    def scan(self) -> Contents:
        """Returns the episodes and the faulty files, without a warning. Copies count once."""
        episodes: dict[str, Summary] = {}
        problems: dict[Path, str] = {}
        names = self._file_names()
        for name in names:
            path = self.folder / name
            found = self._index.read(path)
            if isinstance(found, str):
                problems[path] = found
                continue
            first = episodes.setdefault(found.id, found)
            if first.checksum != found.checksum:
                problems[path] = f"{path}: has the id of {first.path.name}, but other content"
        self._index.save(set(names))
        return Contents(dict(sorted(episodes.items())), problems)

    def save_index(self) -> None:
        """Call this after adding many episodes, so that the next command need not read them."""
        self.scan()

    def summaries(self) -> dict[str, Summary]:
        """Returns each episode without its arrays, by id. Warns once of each skipped file."""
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
        """Look an episode up, without reading its arrays.

        Args:
            episode_id: An id, or the start of one. The start may also fit the episode's variants,
                but no other episode.

        Returns:
            The episode's summary.

        Raises:
            UnknownEpisode: If no episode fits, or several do.
            StoreError: If only a faulty file fits.
        """
        episodes, problems = self.scan()
        if episode_id in episodes:
            return episodes[episode_id]
        start = str(episode_id)
        matches = [name for name in episodes if name.startswith(start)]
        if matches:
            first, *others = matches
            if all(other.startswith(f"{first}-v") for other in others):
                return episodes[first]
            raise UnknownEpisode(
                f"{len(matches)} ids start with {episode_id!r}, such as {first} and {others[0]}."
            )
        faults = [problem for path, problem in problems.items() if path.name.startswith(start)]
        if faults:
            raise StoreError(faults[0])
        example = f" Its first id is {next(iter(episodes))}." if episodes else ""
        raise UnknownEpisode(f"{self.folder} has no episode {episode_id!r}.{example}")

    def prepare(self) -> None:
        """Make the folder, check that it can be written, and remove what killed writers left."""
        with self._writing():
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(prefix=".", dir=self.folder).close()
        clear_abandoned(self.folder)

    def add(self, episode: JointEpisode) -> Path:
        """Write an episode, whole or not at all. Nothing is ever overwritten.

        Args:
            episode: An episode whose id the store does not have yet.

        Returns:
            Its file.
        """
        return self.add_encoded(episode.id, encode(episode))

    def add_encoded(self, episode_id: str, content: bytes) -> Path:
        """Like `add`, for the episode `episode_id` that a worker has encoded as `content`."""
        path = self._free_path(episode_id)
        with self._writing(), replacing(path) as file:
            file.write(content)
        if self._index.loaded:  # a store that is only written to keeps nothing in memory
            self._index.read(path)
        return path

    def _free_path(self, episode_id: str) -> Path:
        """A damaged file may have the name. It is kept, and the new file gets a number."""
        path = self.folder / f"{episode_id}{SUFFIX}"
        numbers = itertools.count(1)
        while path.exists():
            if isinstance(self._index.read(path), Summary):
                raise StoreError(f"{self.folder} already has an episode {episode_id}.")
            path = self.folder / f"{episode_id}~{next(numbers)}{SUFFIX}"
        return path

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self.folder}: {error.strerror}. "
                "Episodes already there are whole."
            ) from error


StoreLike = EpisodeStore | str | os.PathLike[str]


def as_store(store: StoreLike) -> EpisodeStore:
    """Returns `store` itself, or the store in the folder that it names."""
    return store if isinstance(store, EpisodeStore) else EpisodeStore(store)
