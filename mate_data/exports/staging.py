"""An export is built in a hidden folder beside its destination, by one command at a time."""

import contextlib
import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

from mate_data.episode.codec import Summary
from mate_data.exports.view import View
from mate_data.store.locks import lock_beside, locked
from mate_envs.base.errors import InputError, MateError
from mate_envs.base.files import replacing
from mate_envs.base.json_types import Json
from mate_envs.rendering.looks.option import PLAIN, LookConfig

#: A workspace gets this name while it is being removed.
_FINISHED = "mate-export-finished"
#: The file in a workspace that names its look, unless that is plain.
_LOOK_FILE = "look.txt"
_OWN_FOLDER = re.compile(f"mate-export-[0-9a-f]{{16}}|{_FINISHED}")


class ExportError(MateError):
    """An export could not be written, or did not read back as it was written."""


def fingerprint(episodes: Sequence[Summary], view: View, *settings: Json) -> str:
    """Identifies an export.

    Args:
        episodes: Its episodes, in order.
        view: Whose observations it takes, and which.
        *settings: Whatever else its content depends on.

    Returns:
        A text that is equal for two exports exactly when one may resume the other.
    """
    checksums = [summary.checksum for summary in episodes]
    options = {field.name: getattr(view, field.name) for field in fields(view)}
    options["look"] = view.look_config.record()
    job = json.dumps([version("mate-humanoid"), checksums, options, view.rendering, settings])
    return hashlib.sha256(job.encode()).hexdigest()[:16]


@contextlib.contextmanager
def reserved(destination: Path) -> Iterator[None]:
    """Keeps other exports away from the folder `destination` during the block.

    Raises:
        ExportError: A file could not be written.
    """
    try:
        with locked(destination, lock_beside(destination)):
            yield
    except OSError as error:
        cause = error.strerror or str(error)
        if error.filename:
            cause = f"{error.strerror}: {error.filename}"
        message = f"Cannot write {destination}: {cause}. Run it again to resume."
        raise ExportError(message) from error


@contextlib.contextmanager
def workspace(destination: Path, job: str, look: LookConfig, overwrite: bool) -> Iterator[Path]:
    """A folder that outlives an interruption, so that the same export can resume.

    Another export to the same destination clears it.

    Args:
        destination: The export's final folder, which must be `reserved`.
        job: The export's `fingerprint`.
        look: The export's look.
        overwrite: Whether to clear the work of an export that has another look.

    Yields:
        The folder to build in.
    """
    parent = destination.with_name(f".{destination.name}.partial")
    folder = parent / f"mate-export-{job}"
    if not overwrite:
        _check_same_look(parent, destination, look)
    folder.mkdir(parents=True, exist_ok=True)
    _clear(parent, but=folder)
    if not look.is_plain:
        with replacing(folder / _LOOK_FILE) as file:
            file.write(look.text().encode())
    try:
        yield folder
    except ExportError:
        _clear(parent)  # what was written is wrong
        raise
    except MateError:
        if not _has_work(folder):
            _clear(parent)
        raise
    _clear(parent)


def _has_work(folder: Path) -> bool:
    return any(path.is_file() and path.name != _LOOK_FILE for path in folder.rglob("*"))


def _check_same_look(parent: Path, destination: Path, look: LookConfig) -> None:
    """A forgotten `--look`, or a photograph that has changed, must not cost hours of rendering."""
    for folder in parent.glob("mate-export-" + "[0-9a-f]" * 16):
        file = folder / _LOOK_FILE
        begun = file.read_text("utf-8") if file.is_file() else PLAIN
        if begun != look.text() and _has_work(folder):
            raise InputError(
                f"An export to {destination} was begun with the look {begun}, and cannot be "
                f"resumed with {look.text()}. Give the same look, or pass --overwrite to start "
                "again."
            )


def _clear(parent: Path, but: Path | None = None) -> None:
    """Removes the work of exports from `parent`, and `parent` itself if nothing else is in it."""
    finished = parent / _FINISHED
    shutil.rmtree(finished, ignore_errors=True)
    for folder in list(parent.iterdir()):
        if _OWN_FOLDER.fullmatch(folder.name) and folder != but:
            folder.rename(finished)  # what is half removed must not be resumed
            shutil.rmtree(finished)
    with contextlib.suppress(OSError):
        parent.rmdir()
