"""Remembers what each file of a store holds, so that a large store opens at once. It can always be deleted."""

import contextlib
import json
import os
from pathlib import Path

from mate_data.episode.codec import Summary, read_summary
from mate_data.episode.joint_episode import StoreError
from mate_envs.base.files import replacing

NAME = ".index.json"
_VERSION = 1
_FEWEST_FILES = 20  # fewer are read as quickly without it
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

_Stamp = tuple[int, ...]


def stamp_of(path: Path) -> _Stamp:
    """It changes when the file does."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Index:
    """An entry counts only while its file's size and times are unchanged."""

    def __init__(self, folder: Path, trust_saved: bool = True) -> None:
        self._folder, self.loaded, self._changed = folder, not trust_saved, False
        self._entries: dict[str, tuple[_Stamp, Summary | str]] = {}

    def _load(self) -> None:
        self.loaded = True
        with contextlib.suppress(
            OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError
        ):
            saved = json.loads((self._folder / NAME).read_bytes())
            for name, (stamp, fields) in (
                saved["files"].items() if saved["version"] == _VERSION else ()
            ):
                sound = all(isinstance(fields[key], kind) for key, kind in _FIELDS.items())
                if sound and isinstance(fields["provenance"]["origin"], str):
                    self._entries.setdefault(
                        name, (tuple(stamp), Summary(self._folder / name, **fields))
                    )

    def read(self, path: Path) -> Summary | str:
        """The file's summary, or its fault."""
        if not self.loaded:
            self._load()
        try:
            stamp = stamp_of(path)
        except OSError as error:
            return f"{path}: {error.strerror}"
        if path.name not in self._entries or self._entries[path.name][0] != stamp:
            try:
                found = read_summary(path) if path.is_file() else f"{path}: not a MATE episode"
            except StoreError as error:
                found = str(error)
            self._entries[path.name] = stamp, found
            self._changed |= isinstance(found, Summary)
        return self._entries[path.name][1]

    def save(self, present: set[str]) -> None:
        """Keep the entries of these files, if anything changed and the folder can be written."""
        for name in self._entries.keys() - present:
            del self._entries[name]
            self._changed = True
        if not self._changed or (
            len(present) < _FEWEST_FILES and not os.path.lexists(self._folder / NAME)
        ):
            return
        files = {
            name: (stamp, {key: getattr(found, key) for key in _FIELDS})
            for name, (stamp, found) in self._entries.items()
            if isinstance(found, Summary)
        }
        self._changed = False
        with contextlib.suppress(OSError), replacing(self._folder / NAME) as file:
            file.write(json.dumps({"version": _VERSION, "files": files}).encode())
