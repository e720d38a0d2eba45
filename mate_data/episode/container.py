"""The envelope of an episode file: a plain-text header with version and checksum, then ordinary HDF5.

The header lies in HDF5's user block, so any HDF5 tool opens the file. It is checked before the HDF5
library sees a byte, because that library can crash on damaged input.
"""

import contextlib
import hashlib
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from mate_data.episode.joint_episode import StoreError

FORMAT_VERSION = 1
#: No file, and no episode once unpacked, may be larger.
MAX_BYTES = 4 * 2**30

_HEADER_BYTES = 512
_HEADER = re.compile(rb"MATE joint episode\nformat (\d{1,9})\n(?:sha256 ([0-9a-f]{64})\n)?")
_SAFE_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32}


def _chunks(shape: tuple[int, ...]) -> tuple[int, ...] | bool:
    """A long table is cut into columns: a signal's own past compresses it better than its neighbours do."""
    return (shape[0], 1) if len(shape) == 2 and shape[0] > 400 else True


def pack(fields: Mapping[str, Any]) -> bytes:
    """The bytes of a file. A key is a dataset's path, or ``path@name`` for an attribute."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=_HEADER_BYTES, libver=("v110", "v110")) as file:
        for key, value in sorted(fields.items(), key=lambda item: "@" in item[0]):
            path, is_attribute, name = key.partition("@")
            if is_attribute:
                (file[path] if path in file else file.require_group(path or "/")).attrs[name] = (
                    value
                )
            elif (
                isinstance(value, np.ndarray)
                and value.ndim
                and value.nbytes > 256
                and value.dtype != object
            ):
                file.create_dataset(
                    key,
                    data=value,
                    compression="gzip",
                    shuffle=value.dtype.kind != "S",
                    chunks=_chunks(value.shape),
                )
            else:
                file[key] = value
    body = buffer.getvalue()[_HEADER_BYTES:]
    header = (
        f"MATE joint episode\nformat {FORMAT_VERSION}\nsha256 {hashlib.sha256(body).hexdigest()}\n"
    )
    return header.encode().ljust(_HEADER_BYTES, b"\0") + body


@contextlib.contextmanager
def opened(path: Path, content: bytes | None = None) -> Iterator[tuple[h5py.File, str]]:
    """The file and its checksum. Any fault in it, also while the caller reads, becomes a ``StoreError``."""
    try:
        with path.open("rb") if content is None else io.BytesIO(content) as stream:
            header = _HEADER.match(stream.read(_HEADER_BYTES))
            if not header:
                raise StoreError("not a MATE episode")
            if int(header[1]) > FORMAT_VERSION:
                raise StoreError(
                    f"format {int(header[1])} is newer than this MATE's ({FORMAT_VERSION}); upgrade to read it"
                )
            if stream.seek(0, io.SEEK_END) > MAX_BYTES:
                raise StoreError(f"larger than the limit of {MAX_BYTES // 2**30} GiB")
            stream.seek(_HEADER_BYTES)
            digest = hashlib.sha256()
            while block := stream.read(2**20):
                digest.update(block)
            checksum = digest.hexdigest()
            if checksum.encode() != header[2]:
                raise StoreError("damaged: the checksum does not match")
            with h5py.File(stream, "r") as file:
                yield file, checksum
    except StoreError as error:
        raise StoreError(f"{path}: {error}") from None
    except (
        OSError,
        KeyError,
        ValueError,
        TypeError,
        IndexError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise StoreError(f"{path}: unreadable: {type(error).__name__}: {error}") from error


def _checked(dataset: h5py.Dataset) -> h5py.Dataset:
    """Refuse what would make HDF5 open other files or load a plug-in."""
    layout = dataset.id.get_create_plist()
    filters = {layout.get_filter(i)[0] for i in range(layout.get_nfilters())}
    if dataset.is_virtual or dataset.external or filters - _SAFE_FILTERS:
        raise StoreError(f"{dataset.name} refers to data or code outside the file")
    return dataset


def unpack(file: h5py.File, only: tuple[str, ...] | None = None) -> dict[str, Any]:
    """The fields as ``pack`` takes them. With ``only``, just those datasets and the root's attributes."""
    links: dict[str, Any] = {}
    if only is None:
        file.visititems_links(links.__setitem__)
    else:
        links = {name: file.get(name, getlink=True) for name in only}
    fields = {f"@{name}": value for name, value in file.attrs.items()}
    total_bytes = 0
    for path, link in links.items():
        if not isinstance(link, h5py.HardLink):
            raise StoreError(f"{path} is missing, or a link")
        item = file[path]
        fields |= {f"{path}@{name}": value for name, value in item.attrs.items()}
        if isinstance(item, h5py.Dataset):
            total_bytes += item.nbytes
            if total_bytes > MAX_BYTES:
                raise StoreError(f"unpacks to more than the limit of {MAX_BYTES // 2**30} GiB")
            fields[path] = _checked(item)[()]
    return fields
