"""TensorFlow's two containers: the TFRecord file, and the `Example` message in each record.

An `Example` is a protocol buffer that maps names to lists of bytes, floats or integers.
"""

import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import google_crc32c
import numpy as np

from mate_data.exports.staging import ExportError
from mate_envs.base.arrays import Array

#: One list of an `Example`. An array is flat, and has float32 or int64.
Values = list[bytes] | Array

#: The field of a `Feature` message that has each kind of list.
_BYTES, _FLOATS, _INTEGERS = 1, 2, 3
_LENGTH_DELIMITED = 2
_CHECKSUM_OFFSET = 0xA282EAD8


def write_record(file: BinaryIO, content: bytes) -> None:
    """Appends one record with this `content` to a TFRecord `file`."""
    length = struct.pack("<Q", len(content))
    file.writelines([length, _checksum(length), content, _checksum(content)])


def read_records(path: Path) -> Iterator[bytes]:
    """Yields the content of each record in the TFRecord file `path`, and checks its checksums."""

    def checked(file: BinaryIO, size: int) -> bytes:
        content = file.read(size)
        if file.read(4) != _checksum(content):
            raise ExportError(f"{path.name} does not read back: a checksum is wrong.")
        return content

    with path.open("rb") as file:
        while file.peek(1):
            (length,) = struct.unpack("<Q", checked(file, 8))
            yield checked(file, length)


def _checksum(content: bytes) -> bytes:
    """TensorFlow's "masked" CRC-32C: rotated right by 15 bits, plus a constant."""
    crc = google_crc32c.value(content)
    rotated = (crc >> 15) | (crc << 17)
    return struct.pack("<I", (rotated + _CHECKSUM_OFFSET) % 2**32)


def encode_example(features: Mapping[str, Values]) -> bytes:
    """Returns the `Example` message with these `features`. Booleans become integers."""
    entries = [
        _field(1, _field(1, name.encode()) + _field(2, _encode_list(values)))
        for name, values in features.items()
    ]
    return _field(1, b"".join(entries))


def decode_example(message: bytes) -> dict[str, Values]:
    """Returns the features in a `message` of `encode_example`."""
    ((_, entries),) = _fields(message)
    features = {}
    for _, entry in _fields(entries):
        (_, name), (_, feature) = _fields(entry)
        features[name.decode()] = _decode_list(feature)
    return features


def _encode_list(values: Values) -> bytes:
    if isinstance(values, list):
        return _field(_BYTES, b"".join(_field(1, value) for value in values))
    if values.dtype.kind == "f":
        return _field(_FLOATS, _field(1, values.astype("<f4").tobytes()))
    unsigned = values.astype(np.int64).view(np.uint64).ravel().tolist()
    return _field(_INTEGERS, _field(1, b"".join(map(_varint, unsigned))))


def _decode_list(feature: bytes) -> Values:
    ((kind, content),) = _fields(feature)
    items = [item for _, item in _fields(content)]
    if kind == _BYTES:
        return items
    (packed,) = items
    if kind == _FLOATS:
        return np.frombuffer(packed, "<f4")
    numbers = []
    position = 0
    while position < len(packed):
        number, position = _read_varint(packed, position)
        numbers.append(number)
    return np.array(numbers, np.uint64).view(np.int64)


def _field(number: int, content: bytes) -> bytes:
    return _varint(number << 3 | _LENGTH_DELIMITED) + _varint(len(content)) + content


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and the content of each field."""
    position = 0
    while position < len(message):
        tag, position = _read_varint(message, position)
        length, position = _read_varint(message, position)
        yield tag >> 3, message[position : position + length]
        position += length


def _varint(number: int) -> bytes:
    """Seven bits in each byte, lowest first. The eighth bit says that another byte follows."""
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def _read_varint(message: bytes, position: int) -> tuple[int, int]:
    """The number at `position`, and the position after it."""
    number = 0
    shift = 0
    while message[position] >= 0x80:
        number |= (message[position] & 0x7F) << shift
        shift += 7
        position += 1
    return number | message[position] << shift, position + 1
