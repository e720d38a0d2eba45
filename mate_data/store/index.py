"""Remembers what each file of a store holds, so that a large store opens at once.

The index follows from the files, so it can always be deleted.
"""

import contextlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from mate_data.episode.codec import Summary, read_summary
from mate_data.episode.joint_episode import StoreError
from mate_envs.base.files import replacing

NAME = ".index.json"
_VERSION = 1
#: Fewer files are read as quickly without a saved index.
_FEWEST_FILES = 20
#: The fields of a `Summary` that are saved, and their types.
_FIELDS = {
    "checksum": str,
    "id": str,
    "task": str,
    "success": bool,
    "failure": str,
    "terminated": bool,
    "ticks": int,
    "provenance": dict,
}
#: What reading a missing or malformed index can raise.
_READ_ERRORS = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)


class Stamp(NamedTuple):
    """A file's size and times, which change when the file does."""

    size: int
    modified_ns: int
    changed_ns: int


def stamp_of(path: Path) -> Stamp:
    """Returns the present stamp of the file at `path`."""
    status = path.stat()
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class _Entry(NamedTuple):
    stamp: Stamp
    #: The file's summary, or what is wrong with the file.
    content: Summary | str


def _summary_or_problem(path: Path) -> Summary | str:
    if not path.is_file():
        return f"{path}: not a MATE episode"
    try:
        return read_summary(path)
    except StoreError as error:
        return str(error)


class Index:
    """The summary of each file in a folder. An entry counts only while its stamp is unchanged.

    Args:
        folder: The store's folder.
        trust_saved: Whether to begin with the index that is saved there.

    Attributes:
        loaded: False for as long as the saved index is yet to be read.
    """

    def __init__(self, folder: Path, trust_saved: bool = True) -> None:
        self.loaded = not trust_saved
        self._folder = folder
        self._entries: dict[str, _Entry] = {}
        self._has_changed = False

    def _load(self) -> None:
        saved = json.loads((self._folder / NAME).read_bytes())
        if saved["version"] != _VERSION:
            return
        for name, (stamp, fields) in saved["files"].items():
            has_right_types = all(isinstance(fields[key], kind) for key, kind in _FIELDS.items())
            if has_right_types and isinstance(fields["provenance"]["origin"], str):
                summary = Summary(self._folder / name, **fields)
                self._entries[name] = _Entry(Stamp(*stamp), summary)

    def read(self, path: Path) -> Summary | str:
        """Returns the summary of the file at `path`, or what is wrong with that file."""
        if not self.loaded:
            self.loaded = True
            with contextlib.suppress(*_READ_ERRORS):
                self._load()
        try:
            stamp = stamp_of(path)
        except OSError as error:
            return f"{path}: {error.strerror}"
        entry = self._entries.get(path.name)
        if entry is None or entry.stamp != stamp:
            entry = _Entry(stamp, _summary_or_problem(path))
            self._entries[path.name] = entry
            if isinstance(entry.content, Summary):
                self._has_changed = True
        return entry.content

    def save(self, present: set[str]) -> None:
        """Save the entries of the `present` files, if any changed and the folder can be written."""
        for name in self._entries.keys() - present:
            del self._entries[name]
            self._has_changed = True
        is_wanted = len(present) >= _FEWEST_FILES or os.path.lexists(self._folder / NAME)
        if not (self._has_changed and is_wanted):
            return
        files = {
            name: (stamp, {key: getattr(content, key) for key in _FIELDS})
            for name, (stamp, content) in self._entries.items()
            if isinstance(content, Summary)
        }
        self._has_changed = False
        with contextlib.suppress(OSError), replacing(self._folder / NAME) as file:
            file.write(json.dumps({"version": _VERSION, "files": files}).encode())
