"""The user's photographs of a floor, a wall or a table."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.rendering.looks.modelling.material import Texture
from mate_envs.rendering.looks.own.cache import Arrays, prepared
from mate_envs.rendering.looks.own.decoding import OTHER_SUFFIXES, SUFFIXES, decode
from mate_envs.rendering.looks.own.files import PinnedFile, files_in, pin, record_of
from mate_envs.rendering.looks.own.tiling import PHOTO_PX, tile_of
from mate_envs.rendering.looks.sampler import Sampler

MAX_PHOTOS = 1000
MAX_PHOTO_BYTES = 256 * 2**20


@functools.lru_cache(maxsize=16)
def _tile(file: PinnedFile) -> Array:
    def prepare() -> Arrays:
        file.check()
        return {"pixels": np.asarray(tile_of(decode(file.path, PHOTO_PX)))}

    return prepared(file.sha256, prepare)["pixels"]


@dataclass(frozen=True)
class Photos:
    """Photographs of one kind of surface.

    Attributes:
        files: At least one.
        size_m: The length that the longer side of each shows.
    """

    files: tuple[PinnedFile, ...]
    size_m: float

    def sample(self, sampler: Sampler) -> Texture:
        """Returns one of them, as a texture that repeats without a seam."""
        pixels = _tile(sampler.choice(self.files))
        height, width, _ = pixels.shape
        return Texture(pixels, (self.size_m * width / PHOTO_PX, self.size_m * height / PHOTO_PX))

    def record(self) -> JsonObject:
        """Returns their names, hashes and size."""
        return {**record_of(self.files), "size_m": self.size_m}


def _photos_in(folder: Path) -> list[Path]:
    files = files_in(folder)
    photos = [path for path in files if path.suffix.lower() in SUFFIXES]
    # An original beside its exported copy is no loss. Without a copy, it gets its error.
    exported = {path.with_suffix("") for path in photos}
    originals = [path for path in files if path.suffix.lower() in OTHER_SUFFIXES]
    photos = [path for path in originals if path.with_suffix("") not in exported] + photos
    if not photos:
        raise InputError(f"{folder} holds no image. Their names end in {', '.join(SUFFIXES)}.")
    if len(photos) > MAX_PHOTOS:
        raise InputError(f"{folder} holds {len(photos):,} images, and the limit is {MAX_PHOTOS:,}.")
    return photos


def _checked(path: Path) -> PinnedFile:
    if path.stat().st_size > MAX_PHOTO_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_PHOTO_BYTES // 2**20} MiB.")
    file = pin(path)
    _tile(file)
    return file


def read_photos(path: Path, size_m: float) -> Photos:
    """Check photographs. Each is decoded now, so that a damaged one does not end a long run.

    Args:
        path: An image file, or a folder of them.
        size_m: The length that the longer side of each shows.

    Returns:
        The photographs.
    """
    paths = _photos_in(path) if path.is_dir() else [path]
    return Photos(tuple(map(_checked, paths)), size_m)
