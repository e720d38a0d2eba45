"""An export is built beside its destination and moved there only when it is whole and has been read back."""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mate_data.codec import Summary
from mate_data.exports.view import View
from mate_envs.errors import InputError, MateError


class ExportError(MateError):
    """An export could not be written, or did not read back as it was written."""


def check_destination(destination: Path, marker: str, sign: str, overwrite: bool) -> None:
    """Refuse to replace anything unasked, and anything at all but an export: its file ``marker`` holds ``sign``."""
    if os.path.ismount(destination):
        raise InputError(f"{destination} is a mount point, which an export cannot replace. Choose a folder inside it.")
    if not destination.exists() or (destination.is_dir() and not any(destination.iterdir())):
        return
    if not (destination / marker).is_file() or sign.encode() not in (destination / marker).read_bytes():
        raise InputError(
            f"{destination} exists and is not an export of this kind, so it is left alone. Choose another."
        )
    if not overwrite:
        raise InputError(f"{destination} already holds an export. Choose another, or pass --overwrite to replace it.")


def fingerprint(episodes: Sequence[Summary], view: View, *settings: Any) -> str:
    """Equal for two exports exactly when one may resume the other."""
    job = json.dumps([[summary.checksum for summary in episodes], asdict(view), view.rendering, settings])
    return hashlib.sha256(job.encode()).hexdigest()[:16]


@contextlib.contextmanager
def workspace(destination: Path, job: str) -> Iterator[Path]:
    """A hidden folder that outlives an interruption, so that the same export resumes. Another export clears it."""
    parent = destination.with_name(f".{destination.name}.partial")
    folder = parent / job
    try:
        if parent.exists() and not folder.exists():
            shutil.rmtree(parent)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
    except OSError as error:
        raise ExportError(f"Cannot write {destination}: {error.strerror or error}. Run it again to resume.") from error
    except MateError as error:
        if isinstance(error, ExportError) or not any(path.is_file() for path in folder.rglob("*")):
            shutil.rmtree(parent, ignore_errors=True)  # it read back wrong, or there is nothing to resume
        raise
    folder.rename(parent / "finished")  # what is half removed must not be resumed
    shutil.rmtree(parent)


def publish(built: Path, destination: Path) -> None:
    """Move ``built`` into place. What it replaces goes into the workspace, to be removed with it."""
    if destination.exists():
        shutil.rmtree(replaced := built.with_name(f"{built.name}.replaced"), ignore_errors=True)
        destination.rename(replaced)
    built.rename(destination)
