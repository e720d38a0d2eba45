"""The folder for what MATE can make or fetch again."""

import contextlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from mate_envs.base.extras import DISTRIBUTION
from mate_envs.base.files import replacing, user_path


def cache_folder() -> Path:
    """Returns `$MATE_CACHE`, or the platform's cache folder."""
    return user_path(os.environ.get("MATE_CACHE") or user_cache_path(DISTRIBUTION))


def keep(path: Path, content: bytes) -> None:
    """Write a file of the cache atomically. A cache that cannot be written is not an error.

    Args:
        path: The file.
        content: Its bytes.
    """
    with contextlib.suppress(OSError), replacing(path) as file:
        file.write(content)
