"""The container of an episode file: a text header with version and checksum, then ordinary HDF5.

The header lies in HDF5's user block, so any HDF5 tool opens the file. It is checked before the HDF5
library sees a byte, because that library can crash on damaged input.
"""

import contextlib
import hashlib
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, TypeAlias, cast

import h5py
import numpy as np

from mate_data.episode.joint_episode import FieldValue, StoreError
from mate_envs.base.arrays import Array

#: The newest format that can be read.
FORMAT_VERSION = 2
#: No file, and no episode once unpacked, may be larger.
MAX_BYTES = 4 * 2**30

#: The content of a file. A key is a dataset's path, or `path@name` for an attribute.
Fields: TypeAlias = dict[str, FieldValue]

_LIMIT = f"the limit of {MAX_BYTES // 2**30} GiB"
_HEADER_BYTES = 512
_HEADER = re.compile(
    rb"MATE joint episode\nformat (?P<format>\d{1,9})\n(?:sha256 (?P<sha256>[0-9a-f]{64})\n)?"
)
_BLOCK_BYTES = 2**20
_COMPRESS_ABOVE_BYTES = 256
_LONG_TABLE_ROWS = 400
_SAFE_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32}
#: What reading a malformed file can raise.
_READ_ERRORS = (OSError, KeyError, ValueError, TypeError, IndexError, AttributeError, RuntimeError)


def _write_dataset(file: h5py.File, path: str, value: FieldValue) -> None:
    if isinstance(value, np.ndarray) and _is_worth_compressing(value):
        _write_compressed(file, path, value)
    else:
        file[path] = value


def _is_worth_compressing(array: Array) -> bool:
    return array.ndim > 0 and array.dtype != object and array.nbytes > _COMPRESS_ABOVE_BYTES


def _write_compressed(file: h5py.File, path: str, array: Array) -> None:
    # A long table is cut into columns, since a signal is more like its past than its neighbours.
    is_long_table = array.ndim == 2 and len(array) > _LONG_TABLE_ROWS
    chunks = (len(array), 1) if is_long_table else True
    is_text = array.dtype.kind == "S"
    file.create_dataset(path, data=array, compression="gzip", shuffle=not is_text, chunks=chunks)


def _write_attribute(file: h5py.File, key: str, value: FieldValue) -> None:
    path, _, name = key.partition("@")
    owner = file[path] if path in file else file.require_group(path or "/")
    owner.attrs[name] = value


def pack(fields: Fields) -> bytes:
    """Returns the bytes of a file that holds the `fields`, with their `@format_version`."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=_HEADER_BYTES, libver=("v110", "v110")) as file:
        for key, value in fields.items():
            if "@" not in key:
                _write_dataset(file, key, value)
        for key, value in fields.items():  # after the datasets that they may belong to
            if "@" in key:
                _write_attribute(file, key, value)
    body = buffer.getvalue()[_HEADER_BYTES:]
    checksum = hashlib.sha256(body).hexdigest()
    version = int(cast(int, fields["@format_version"]))
    header = f"MATE joint episode\nformat {version}\nsha256 {checksum}\n"
    return header.encode().ljust(_HEADER_BYTES, b"\0") + body


def _verified_checksum(stream: BinaryIO) -> str:
    header = _HEADER.match(stream.read(_HEADER_BYTES))
    if not header:
        raise StoreError("not a MATE episode")
    version = int(header["format"])
    if version > FORMAT_VERSION:
        raise StoreError(
            f"format {version} is newer than this MATE's ({FORMAT_VERSION}); upgrade to read it"
        )
    size = stream.seek(0, io.SEEK_END)
    if size > MAX_BYTES:
        raise StoreError(f"larger than {_LIMIT}")
    stream.seek(_HEADER_BYTES)
    digest = hashlib.sha256()
    while block := stream.read(_BLOCK_BYTES):
        digest.update(block)
    checksum = digest.hexdigest()
    if checksum.encode() != header["sha256"]:
        raise StoreError("damaged: the checksum does not match")
    return checksum


@contextlib.contextmanager
def opened(path: Path, content: bytes | None = None) -> Iterator[tuple[h5py.File, str]]:
    """Open an episode's file for reading.

    Args:
        path: The file.
        content: Its bytes, if they have been read already. `path` then only names it in errors.

    Yields:
        The HDF5 file and its checksum.

    Raises:
        StoreError: For any fault in the file, also one that shows while the caller reads.
    """
    try:
        with path.open("rb") if content is None else io.BytesIO(content) as stream:
            checksum = _verified_checksum(stream)
            with h5py.File(stream, "r") as file:
                yield file, checksum
    except StoreError as error:
        raise StoreError(f"{path}: {error}") from None
    except _READ_ERRORS as error:
        raise StoreError(f"{path}: unreadable: {type(error).__name__}: {error}") from error


def _check_self_contained(dataset: h5py.Dataset) -> None:
    """Refuse what would make HDF5 open other files or load a plug-in."""
    properties = dataset.id.get_create_plist()
    filters = {properties.get_filter(i)[0] for i in range(properties.get_nfilters())}
    if dataset.is_virtual or dataset.external or filters - _SAFE_FILTERS:
        raise StoreError(f"{dataset.name} refers to data or code outside the file")


def unpack(file: h5py.File, only: Sequence[str] | None = None) -> Fields:
    """Read a file's fields.

    Args:
        file: What `opened` gave.
        only: The datasets to read, besides the root's attributes. By default, all are read.

    Returns:
        The fields, as `pack` takes them.
    """
    links: dict[str, h5py.HardLink | h5py.SoftLink | h5py.ExternalLink | None] = {}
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
                raise StoreError(f"unpacks to more than {_LIMIT}")
            _check_self_contained(item)
            fields[path] = item[()]
    return fields
