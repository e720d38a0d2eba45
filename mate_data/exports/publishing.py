"""Moves a finished export into its folder.

A user's files in that folder are never moved, so no crash can lose them.
"""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

from mate_data.exports import card, manifest
from mate_data.exports.manifest import Manifest
from mate_envs.base.errors import InputError
from mate_envs.base.files import sha256_of

#: An error names at most this many files.
_FILES_NAMED = 10


class _Stamp(NamedTuple):
    """Changes when a file is edited or replaced."""

    inode: int
    size: int
    modified_ns: int


@dataclass(frozen=True)
class DatasetFormat:
    """What must be known of a library's datasets to replace one.

    Attributes:
        library: The library's name.
        entry: The file without which the library does not open the folder. It is removed first,
            and put back last.
        loaded: Matches the paths that the library reads as part of the dataset, whoever wrote them.
            It is None if the library reads only the files that the dataset lists.
        recognise: Recognises an export without a manifest, and lists its files.
        derived: Finds the files that MATE has computed from those in `data`. Other commands write
            them too, and users may edit them, so the manifest does not list them.
        caches: Finds the statistics that a trainer has written into the export. They are removed
            with it, since the trainer would take them for those of the new data.
    """

    library: str
    entry: str
    loaded: re.Pattern[str] | None = None
    recognise: Callable[[Path], Manifest | None] = lambda folder: None
    derived: Callable[[Path], list[Path]] = lambda folder: []
    caches: Callable[[Path], list[Path]] = lambda folder: []


@dataclass(frozen=True)
class Destination:
    """The place of one export.

    Attributes:
        folder: The export's folder, which the caller has `reserved`.
        format: The export's format.
        card: The text of the new export's dataset card.
        overwrite: Whether a finished export in the folder may be replaced.
    """

    folder: Path
    format: DatasetFormat
    card: str
    overwrite: bool

    def check(self) -> None:
        """Before the work begins, refuses a folder that the export could not be moved into."""
        if os.path.ismount(self.folder):
            raise InputError(f"{self.folder} is a mount point. Choose a folder inside it.")
        if not self.folder.exists():
            return
        if self.folder.is_dir() and not any(self.folder.iterdir()):
            return
        old = self._present_manifest()
        if old is None:
            raise InputError(
                f"{self.folder} exists and is not an export of this kind, so it is left alone. "
                "Choose another."
            )
        self._replaceable_files(old, [card.NAME, self.format.entry])

    def publish(self, finished: Path) -> None:
        """Gives a dataset its card, and moves it into place.

        If this is interrupted, the library opens either the old export or none, and any later
        export completes the folder.

        Args:
            finished: The folder in which the dataset was built, on the same file system.
        """
        library = self.format.library
        (finished / card.NAME).write_bytes(self.card.encode())
        new = Manifest.of_folder(library, finished, but=self.format.derived(finished))
        old = self._present_manifest() or Manifest(library, {}, finished=False)
        stamps = self._replaceable_files(old, new.files)
        built = finished.with_name("publishing")  # what is half moved must not be resumed
        shutil.rmtree(built, ignore_errors=True)
        finished.rename(built)
        if self.folder.exists():
            self._replace(old, stamps, new, built)
        else:
            new.write(built)
            built.rename(self.folder)

    def _replace(
        self, old: Manifest, stamps: Mapping[str, _Stamp], new: Manifest, built: Path
    ) -> None:
        """Removes the files in `stamps`, and moves those of `built` in."""
        keeps_card = card.NAME not in stamps and os.path.lexists(self.folder / card.NAME)
        if _data_files(old) != _data_files(new):
            for path in self.format.derived(self.folder):
                path.unlink()

        self._set_manifest(old.becoming(new), built)
        for name in reversed(self._entry_last(stamps)):
            if _stamp(self.folder / name) != stamps[name]:
                raise self._refusal([name])
            (self.folder / name).unlink()
        self._move_in_derived(built)
        for name in self._entry_last(new.files):
            if not (name == card.NAME and keeps_card):
                self._move_in(built, name)
        self._remove_empty_folders(old)
        self._set_manifest(new, built)

    def _move_in_derived(self, built: Path) -> None:
        unedited = self.format.derived(self.folder)
        for path in self.format.derived(built):
            name = path.relative_to(built).as_posix()
            if self.folder / name in unedited:
                (self.folder / name).unlink()
            self._move_in(built, name)

    def _entry_last(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=lambda name: name == self.format.entry)

    def _set_manifest(self, new: Manifest, built: Path) -> None:
        """It is written in `built` first, so that a crash leaves the user no temporary file."""
        file = new.write(built)
        file.replace(self.folder / manifest.NAME)

    def _move_in(self, built: Path, name: str) -> None:
        target = self.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(target):
            raise self._refusal([name])
        (built / name).rename(target)

    def _remove_empty_folders(self, old: Manifest) -> None:
        parents = {parent for name in old.files for parent in _folders_above(name)}
        for parent in sorted(parents, reverse=True):
            with contextlib.suppress(OSError):
                (self.folder / parent).rmdir()

    def _present_manifest(self) -> Manifest | None:
        """That of the export in the folder, if there is one of this library's."""
        if not os.path.lexists(self.folder / manifest.NAME):
            return self.format.recognise(self.folder)
        found = Manifest.read(self.folder)
        if found is None or found.library != self.format.library:
            raise InputError(
                f"{self.folder} is not an export of this kind, so it is left alone. Choose another."
            )
        return found

    def _replaceable_files(self, old: Manifest, new_names: Iterable[str]) -> dict[str, _Stamp]:
        """The stamp of each file that is as MATE wrote it. Refuses if any other is in the way."""
        if old.finished and not self.overwrite:
            raise InputError(
                f"{self.folder} already holds an export. "
                "Choose another, or pass --overwrite to replace it."
            )
        stamps = {}
        obstacles = set()
        caches = {self._name_of(path) for path in self.format.caches(self.folder)}
        for name in {*old.files, *new_names, *self._loaded_names(), *caches}:
            path = self.folder / name
            blocked = self._blocked_parent(name)
            if blocked:
                obstacles.add(blocked)
            elif os.path.lexists(path):
                stamp = _stamp(path)  # before the hash, so that an edit in between shows later
                if name in caches or _has_content(path, old.files.get(name, [])):
                    stamps[name] = stamp
                else:
                    obstacles.add(name)

        # An edited card may stay if the card that it was made from is still true.
        card_sha256 = hashlib.sha256(self.card.encode()).hexdigest()
        if card_sha256 in old.files.get(card.NAME, []):
            obstacles.discard(card.NAME)
        if obstacles:
            raise self._refusal(obstacles)
        return stamps

    def _loaded_names(self) -> list[str]:
        """The files in the folder that the library would read as part of the dataset."""
        if self.format.loaded is None:
            return []
        paths = [*(self.folder / "data").rglob("*"), *(self.folder / "meta").rglob("*")]
        return [name for name in map(self._name_of, paths) if self.format.loaded.fullmatch(name)]

    def _name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _blocked_parent(self, name: str) -> str | None:
        """The link or file that stands where one of the folders above `name` belongs."""
        for parent in _folders_above(name):
            path = self.folder / parent
            if path.is_symlink() or (path.exists() and not path.is_dir()):
                return parent.as_posix()
        return None

    def _refusal(self, names: Collection[str]) -> InputError:
        listed = ", ".join(sorted(names)[:_FILES_NAMED])
        if len(names) > _FILES_NAMED:
            listed += f" and {len(names) - _FILES_NAMED} more"
        message = (
            f"{self.folder} has files that are not as MATE wrote them, and are in the way of the "
            f"new export: {listed}. They are left alone. "
            "Move them out of the folder, or choose another."
        )
        if card.NAME in names:
            message += (
                f" Your {card.NAME} would not describe the new data: "
                "copy your changes into the new one."
            )
        return InputError(message)


def _stamp(path: Path) -> _Stamp:
    status = path.lstat()
    return _Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


def _has_content(path: Path, hashes: Collection[str]) -> bool:
    return path.is_file() and not path.is_symlink() and sha256_of(path) in hashes


def _folders_above(name: str) -> list[PurePath]:
    """For `a/b/c`, these are `a` and `a/b`."""
    parents = PurePath(name).parents[:-1]
    return list(reversed(parents))


def _data_files(export: Manifest) -> dict[str, list[str]]:
    return {name: hashes for name, hashes in export.files.items() if name.startswith("data/")}
