"""GR00T's messages: msgpack, with arrays in one of two encodings.

Its older servers send an array as the bytes of an `.npy` file, and its newer ones as
`msgpack_numpy` does. That library unpickles arrays of objects, so it is not used here.
"""

import io
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgpack
import numpy as np

from mate_envs.base.arrays import Array
from mate_policies.drivers.servers.client import array_from


class Modality(NamedTuple):
    """What a server's policy takes or gives of one kind: video, state, language or action.

    Attributes:
        keys: The names of the cameras, or of the parts of a vector.
        steps: The steps that it covers, counted from the present one.
        takes_npy: Whether the server encodes its arrays as `.npy` files.
    """

    keys: list[str]
    steps: list[int]
    takes_npy: bool


def pack(request: Mapping[str, object], as_npy: bool) -> bytes:
    """Returns a `request` as a message. With `as_npy`, its arrays have the older encoding."""
    return bytes(msgpack.packb(request, default=_npy if as_npy else _raw))


def unpack(message: bytes) -> object:
    """Returns the content of a server's `message`, in either encoding."""
    return msgpack.unpackb(message, object_hook=_decoded, strict_map_key=False)


def _npy(array: Array) -> dict[str, object]:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return {"__ndarray_class__": True, "as_npy": file.getvalue()}


def _raw(array: Array) -> dict[bytes, object]:
    return {
        b"nd": True,
        b"type": array.dtype.str,
        b"kind": b"",
        b"shape": array.shape,
        b"data": array.tobytes(),
    }


def _decoded(item: dict[str | bytes, Any]) -> object:  # msgpack calls it with every map it reads
    if b"nd" in item:
        return array_from(item[b"data"], item[b"type"], item.get(b"shape", ()))
    if "__ndarray_class__" in item:
        return _from_npy(item["as_npy"])
    takes_npy = "__ModalityConfig_class__" in item
    if takes_npy or "__ModalityConfig__" in item:
        config = item["as_json"]
        if isinstance(config, str):
            config = json.loads(config)
        return Modality(list(config["modality_keys"]), list(config["delta_indices"]), takes_npy)
    return item


def _from_npy(content: bytes) -> Array:
    """Unlike `np.load`, this reserves no memory for a shape that the bytes do not fill."""
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    if is_fortran:
        return array_from(file.read(), dtype.str, shape[::-1]).T
    return array_from(file.read(), dtype.str, shape)
