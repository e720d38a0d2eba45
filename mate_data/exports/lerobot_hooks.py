"""Two changes to LeRobot that it has no arguments for. They apply only to a thread that is exporting."""

import contextlib
import functools
import tempfile
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from mate_data.exports.staging import ExportError

_cache: ContextVar[Path | None] = ContextVar("cache", default=None)


@functools.cache
def _install() -> None:
    from lerobot.datasets import dataset_writer, io_utils

    stock_embed_images = dataset_writer.embed_images
    stock_from_parquet = io_utils.Dataset.from_parquet

    def embed_images(rows: Any) -> Any:
        return rows if _cache.get() else stock_embed_images(rows)

    @functools.wraps(stock_from_parquet)
    def from_parquet(*arguments: Any, **options: Any) -> Any:
        cache = _cache.get()
        if cache is None:
            return stock_from_parquet(*arguments, **options)
        try:
            return stock_from_parquet(*arguments, **options, cache_dir=str(cache))
        except FileNotFoundError as error:  # LeRobot would go on to look for the dataset on the Hub
            raise ExportError(
                f"LeRobot does not find a file that was just written: {error}"
            ) from error

    dataset_writer.embed_images = embed_images
    io_utils.Dataset.from_parquet = staticmethod(from_parquet)


@contextlib.contextmanager
def exporting(cache: Path) -> Iterator[None]:
    """During the block, LeRobot does two things differently in this thread.

    It copies the tables that it opens into the new folder ``cache``, not into the Hugging Face cache,
    which may be read-only and would keep them.
    It does not search each row for image files to embed, which takes most of an export's time. We write only videos.
    """
    _install()
    cache.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        short_path = Path(folder, "cache")  # the cache's whole path becomes part of a file's name
        short_path.symlink_to(cache)
        token = _cache.set(short_path)
        try:
            yield
        finally:
            _cache.reset(token)
