"""An export is built in a hidden folder beside its destination, by one command at a time."""

import contextlib
import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from mate_data.episode.codec import Summary
from mate_data.exports.view import View
from mate_data.store.locks import lock_beside, locked
from mate_envs.base.errors import MateError

_FINISHED = "mate-export-finished"
_OWN_FOLDER = re.compile(f"mate-export-[0-9a-f]{{16}}|{_FINISHED}")


class ExportError(MateError):
    """An export could not be written, or did not read back as it was written."""


def fingerprint(episodes: Sequence[Summary], view: View, *settings: object) -> str:
    """Equal for two exports exactly when one may resume the other."""
    checksums = [summary.checksum for summary in episodes]
    job = json.dumps([version("mate-humanoid"), checksums, asdict(view), view.rendering, settings])
    return hashlib.sha256(job.encode()).hexdigest()[:16]


@contextlib.contextmanager
def reserved(destination: Path) -> Iterator[None]:
    """Keep other exports away from ``destination`` during the block, and name it if it cannot be written."""
    try:
        with locked(destination, lock_beside(destination)):
            yield
    except OSError as error:
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror or error
        raise ExportError(
            f"Cannot write {destination}: {cause}. Run it again to resume."
        ) from error


def _clear(parent: Path, but: Path | None = None) -> None:
    """Remove the work of exports from ``parent``, and ``parent`` itself if nothing else is in it."""
    finished = parent / _FINISHED
    shutil.rmtree(finished, ignore_errors=True)
    for folder in list(parent.iterdir()):
        if _OWN_FOLDER.fullmatch(folder.name) and folder != but:
            folder.rename(finished)  # what is half removed must not be resumed
            shutil.rmtree(finished)
    with contextlib.suppress(OSError):
        parent.rmdir()


@contextlib.contextmanager
def workspace(destination: Path, job: str) -> Iterator[Path]:
    """A folder that outlives an interruption, so that the same export resumes. Another export clears it.

    The destination must be ``reserved``.
    """
    parent = destination.with_name(f".{destination.name}.partial")
    folder = parent / f"mate-export-{job}"
    folder.mkdir(parents=True, exist_ok=True)
    _clear(parent, but=folder)
    try:
        yield folder
    except MateError as error:
        if isinstance(error, ExportError) or not any(path.is_file() for path in folder.rglob("*")):
            _clear(parent)  # it read back wrong, or there is nothing to resume
        raise
    _clear(parent)
