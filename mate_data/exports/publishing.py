"""Moves a finished export into its folder. A user's files in that folder are never moved, so no crash can lose them."""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath

from mate_data.exports import card, manifest
from mate_data.exports.manifest import Manifest, sha256_of
from mate_envs.base.errors import InputError

_FILES_NAMED = 10
_Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class Layout:
    """What must be known of a library's datasets to replace one."""

    library: str
    #: The file without which the library does not open the folder. It is removed first, and put back last.
    entry: str
    #: Matches the paths that the library reads as part of the dataset, whoever wrote them.
    loaded: re.Pattern[str]
    #: Recognises an export without a manifest, and lists its files.
    recognise: Callable[[Path], Manifest | None]
    #: Finds the files that other commands of MATE have computed from the rows in ``data``.
    derived: Callable[[Path], list[Path]] = lambda folder: []


@dataclass(frozen=True)
class Destination:
    """The folder of one export. The caller has ``reserved`` it."""

    folder: Path
    layout: Layout
    #: The text of the new export's dataset card.
    card: str
    overwrite: bool

    def check(self) -> None:
        """Before the work begins, refuse a folder that the export could not be moved into."""
        if os.path.ismount(self.folder):
            raise InputError(f"{self.folder} is a mount point. Choose a folder inside it.")
        if not self.folder.exists() or (self.folder.is_dir() and not any(self.folder.iterdir())):
            return
        old = self._present()
        if old is None:
            raise InputError(
                f"{self.folder} exists and is not an export of this kind, so it is left alone. Choose another."
            )
        self._replaceable(old, [card.NAME, self.layout.entry])

    def publish(self, finished: Path) -> None:
        """Give the dataset in ``finished`` its card, and move it into place.

        If this is interrupted, the library opens either the old export or none, and any later export completes it.
        """
        (finished / card.NAME).write_bytes(self.card.encode())
        new = Manifest.of_folder(self.layout.library, finished)
        old = self._present() or Manifest(self.layout.library, {}, finished=False)
        stamps = self._replaceable(old, new.files)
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
        """Remove the files in ``stamps``, and move those of ``built`` in."""
        keeps_card = card.NAME not in stamps and os.path.lexists(self.folder / card.NAME)
        if _rows_of(old) != _rows_of(new):
            for path in self.layout.derived(self.folder):
                path.unlink()

        old.becoming(new).write(built).replace(self.folder / manifest.NAME)
        for name in sorted(stamps, key=lambda name: name != self.layout.entry):
            if _stamp(self.folder / name) != stamps[name]:
                raise self._refusal([name])
            (self.folder / name).unlink()
        for name in sorted(new.files, key=lambda name: name == self.layout.entry):
            if not (name == card.NAME and keeps_card):
                self._move_in(built, name)
        emptied = {parent for name in old.files for parent in PurePath(name).parents[:-1]}
        for parent in sorted(emptied, reverse=True):
            with contextlib.suppress(OSError):
                (self.folder / parent).rmdir()
        new.write(built).replace(self.folder / manifest.NAME)

    def _move_in(self, built: Path, name: str) -> None:
        target = self.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(target):
            raise self._refusal([name])
        (built / name).rename(target)

    def _present(self) -> Manifest | None:
        """The manifest of the export that is in the folder, if there is one of this library's."""
        if not os.path.lexists(self.folder / manifest.NAME):
            return self.layout.recognise(self.folder)
        found = Manifest.read(self.folder)
        if found is None or found.library != self.layout.library:
            raise InputError(
                f"{self.folder} is not an export of this kind, so it is left alone. Choose another."
            )
        return found

    def _replaceable(self, old: Manifest, new_names: Iterable[str]) -> dict[str, _Stamp]:
        """The stamp of each file that is as MATE wrote it. Refuses if any other is in the way."""
        if old.finished and not self.overwrite:
            raise InputError(
                f"{self.folder} already holds an export. Choose another, or pass --overwrite to replace it."
            )
        stamps = {}
        obstacles = set()
        for name in {*old.files, *new_names, *self._loaded_names()}:
            path = self.folder / name
            if parent := self._blocked_parent(name):
                obstacles.add(parent)
            elif os.path.lexists(path):
                stamp = _stamp(path)
                if (
                    path.is_file()
                    and not path.is_symlink()
                    and sha256_of(path) in old.files.get(name, [])
                ):
                    stamps[name] = stamp
                else:
                    obstacles.add(name)
        if hashlib.sha256(self.card.encode()).hexdigest() in old.files.get(card.NAME, []):
            obstacles.discard(
                card.NAME
            )  # an edited card stays, since the card that it was made from is still true
        if obstacles:
            raise self._refusal(obstacles)
        return stamps

    def _loaded_names(self) -> list[str]:
        paths = (path for top in ("data", "meta") for path in (self.folder / top).rglob("*"))
        names = (path.relative_to(self.folder).as_posix() for path in paths)
        return list(filter(self.layout.loaded.fullmatch, names))

    def _blocked_parent(self, name: str) -> str:
        """The link or file that stands where one of the folders above ``name`` belongs, or ``""``."""
        for parent in reversed(PurePath(name).parents[:-1]):
            path = self.folder / parent
            if path.is_symlink() or (path.exists() and not path.is_dir()):
                return parent.as_posix()
        return ""

    def _refusal(self, names: Collection[str]) -> InputError:
        listed = ", ".join(sorted(names)[:_FILES_NAMED])
        if len(names) > _FILES_NAMED:
            listed += f" and {len(names) - _FILES_NAMED} more"
        message = (
            f"{self.folder} has files that are not as MATE wrote them, and are in the way of the new export: {listed}. "
            "They are left alone. Move them out of the folder, or choose another."
        )
        if card.NAME in names:
            message += f" Your {card.NAME} would not describe the new data: copy your changes into the new one."
        return InputError(message)


def _stamp(path: Path) -> _Stamp:
    """Changes when the file is edited or replaced."""
    status = path.lstat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _rows_of(export: Manifest) -> dict[str, list[str]]:
    return {name: hashes for name, hashes in export.files.items() if name.startswith("data/")}
