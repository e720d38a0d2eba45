"""A policy in another process or on another machine, behind openpi's WebSocket protocol."""

import contextlib
import os
import weakref
from collections.abc import Collection, Mapping
from typing import Any, TypedDict, cast
from urllib.parse import urlsplit

import msgpack
import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import override
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, MateError
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.observations.spaces import Observation
from mate_policies.contract import Contract
from mate_policies.drivers.chunks import ChunkDriver, by_dataset_key

CONNECT_S = 10
ANSWER_S = 300
MAX_ANSWER_BYTES = 64 * 2**20
#: Numbers and text. An array of Python objects is refused.
_SAFE_ARRAY_KINDS = "fiubSU"


class ServerError(MateError):
    """A policy server cannot be reached, or gave no actions."""


class _Message(TypedDict, total=False):
    """What a server sends: first its metadata, then one answer per request."""

    mate: Json
    checkpoint_sha256: Json
    actions: ArrayLike


class Remote(ChunkDriver):
    """A policy server as a driver. By default, it observes pixels.

    If the server's metadata has an entry `mate`, that is its contract, like a checkpoint's
    `mate.json`.

    Args:
        url: The server's `ws://` or `wss://` address.
        allow: The differences from its contract that the user accepts.
    """

    obs_mode = "pixels"

    def __init__(self, url: str, allow: Collection[str] = ()) -> None:
        self.name = _without_secrets(url)
        self._url = url
        self._socket: ClientConnection | None = None
        self._close_socket: weakref.finalize | None = None
        metadata = self._connect()
        self.close()
        self._sha256 = metadata.get("checkpoint_sha256")
        contract = None
        declared = metadata.get("mate")
        if isinstance(declared, dict):
            contract = Contract.parse(declared, f"the metadata of {self.name}")
        super().__init__(self.name, contract, allow)

    def _connect(self) -> _Message:
        """Open a new connection. Returns the server's metadata."""
        self.close()
        key = os.environ.get("MATE_POLICY_KEY")
        exits = contextlib.ExitStack()
        try:
            connection = connect(
                self._url,
                compression=None,
                max_size=MAX_ANSWER_BYTES,
                open_timeout=CONNECT_S,
                close_timeout=1,
                ping_interval=None,  # a server that computes answers no ping
                additional_headers={"Authorization": f"Api-Key {key}"} if key else None,
            )
            self._socket = exits.enter_context(connection)
        except (OSError, ValueError, WebSocketException) as error:
            reason = str(error).replace(self._url, self.name)
            raise ServerError(f"No policy server answers at {self.name}: {reason}") from error
        self._close_socket = weakref.finalize(self, exits.close)
        return self._exchange(None, CONNECT_S)

    def _exchange(self, request: Mapping[str, Array | str] | None, timeout_s: float) -> _Message:
        """Send the request, if there is one, and wait for the server's next message."""
        assert self._socket is not None
        try:
            if request is not None:
                self._socket.send(msgpack.packb(request, default=_pack_array))
            answer = self._socket.recv(timeout_s)
            if isinstance(answer, str):  # openpi's server sends a traceback as text
                last_line = answer.strip().rpartition("\n")[2]
                raise ServerError(f"The policy at {self.name} failed: {last_line:.300}")
            return cast(_Message, dict(msgpack.unpackb(answer, object_hook=_unpack_array)))
        except TimeoutError:
            self.close()
            raise ServerError(
                f"The policy at {self.name} did not answer within {timeout_s} s."
            ) from None
        except (OSError, WebSocketException) as error:
            raise ServerError(f"The connection to {self.name} was lost: {error}") from error
        except (ValueError, TypeError, LookupError, msgpack.UnpackException) as error:
            raise ServerError(
                f"{self.name} does not speak openpi's protocol: it sent {error}."
            ) from error

    @override
    def reset(self, seed: int) -> None:
        super().reset(seed)
        # The protocol has no reset, so each episode has a connection of its own.
        metadata = self._connect()
        if metadata.get("checkpoint_sha256") != self._sha256:
            raise ServerError(f"{self.name} now serves other weights than when this run began.")

    @override
    def describe(self) -> JsonObject:
        description = super().describe()
        if self._sha256:
            description["checkpoint_sha256"] = str(self._sha256)
        return description

    @override
    def predict(self, observation: Observation, seed: int) -> ArrayLike:
        if self._socket is None:
            self._connect()
        request: dict[str, Array | str] = dict(by_dataset_key(observation))
        request["prompt"] = self.instruction
        answer = self._exchange(request, ANSWER_S)
        if "actions" not in answer:
            keys = ", ".join(map(str, answer))
            raise ServerError(f"The answer of {self.name} has no 'actions', only {keys}.")
        return answer["actions"]

    def close(self) -> None:
        """Close the connection. The next prediction opens a new one."""
        if self._close_socket is not None:
            self._close_socket()
        self._socket = None
        self._close_socket = None

    def __getstate__(self) -> dict[str, object]:
        """A copy opens its own connection."""
        return super().__getstate__() | {"_socket": None, "_close_socket": None}


def _without_secrets(url: str) -> str:
    """The URL without its user, password and query, which must not get into results."""
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise InputError(f"{url} is not a URL: {error}") from error
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host}{parts.path}"


def _pack_array(array: Array) -> dict[bytes, object]:
    """An array in openpi's encoding."""
    return {
        b"__ndarray__": True,
        b"data": array.tobytes(),
        b"dtype": array.dtype.str,
        b"shape": array.shape,
    }


def _unpack_array(item: dict[bytes, Any]) -> object:  # msgpack calls it with every map it reads
    """The array or the NumPy number that a map encodes. Any other map stays as it is."""
    if b"__ndarray__" not in item and b"__npgeneric__" not in item:
        return item
    dtype = np.dtype(item[b"dtype"])
    if dtype.kind not in _SAFE_ARRAY_KINDS:
        raise ValueError(f"an array of type {dtype}")
    if b"__npgeneric__" in item:
        return dtype.type(item[b"data"])
    return np.frombuffer(item[b"data"], dtype).reshape(item[b"shape"])
