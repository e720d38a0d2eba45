"""An export is built beside its destination and moved there only when it is whole and has been read back."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from mate_envs.errors import InputError, MateError


class ExportError(MateError):
    """An export could not be written, or did not read back as it was written."""


def check_destination(destination: Path, marker: str, overwrite: bool) -> None:
    """Refuse to replace anything unasked, and anything at all that lacks ``marker``, the sign of an export."""
    if not destination.exists() or (destination.is_dir() and not any(destination.iterdir())):
        return
    if not (destination / marker).is_file():
        raise InputError(
            f"{destination} exists and is not an export of this kind, so it is left alone. Choose another."
        )
    if not overwrite:
        raise InputError(f"{destination} already holds an export. Choose another, or pass --overwrite to replace it.")


@contextlib.contextmanager
def workspace(destination: Path, fingerprint: str) -> Iterator[Path]:
    """A hidden folder that outlives an interruption, so that the same export resumes. Another export clears it."""
    parent = destination.with_name(f".{destination.name}.partial")
    folder = parent / fingerprint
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
    shutil.rmtree(parent)


def publish(built: Path, destination: Path) -> None:
    """Move ``built`` into place. What it replaces goes into the workspace, to be removed with it."""
    if destination.exists():
        destination.rename(built.with_name(f"{built.name}.replaced"))
    built.rename(destination)
