"""The folder for what MATE can make or fetch again."""

import contextlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from mate_envs.extras import DISTRIBUTION


def cache_folder() -> Path:
    """``$MATE_CACHE``, or the platform's cache folder."""
    return Path(os.environ.get("MATE_CACHE") or user_cache_path(DISTRIBUTION))


def keep(path: Path, content: bytes) -> None:
    """Write a file of the cache, whole, if that is possible."""
    partial = path.with_suffix(f".{os.getpid()}.partial")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
