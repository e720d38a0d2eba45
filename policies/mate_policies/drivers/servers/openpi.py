"""The client for openpi's protocol: msgpack over a WebSocket."""

import contextlib
import weakref
from collections.abc import Collection, Mapping
from typing import Any, TypedDict, cast

import msgpack
from numpy.typing import ArrayLike
from typing_extensions import override
from websockets.exceptions import ConnectionClosed, InvalidMessage, WebSocketException
from websockets.sync.client import ClientConnection, connect

from mate_envs.base.arrays import Array
from mate_envs.base.json_types import Json
from mate_envs.observations.spaces import Observation
from mate_policies.contract import Contract
from mate_policies.contract_checks import Mismatch
from mate_policies.drivers.chunks import by_dataset_key
from mate_policies.drivers.servers import client
from mate_policies.drivers.servers.client import Client, ServerError

#: openpi's server does nothing else while it computes. Its own timers then expire, and it drops a
#: connection that has waited in that time. So a dropped connection gets this many tries.
_TRIES = 3
_KEEPALIVE_EXPIRED = "keepalive ping timeout"


class _Message(TypedDict, total=False):
    """What a server sends: first its metadata, then one answer per request."""

    mate: Json
    checkpoint_sha256: Json
    actions: ArrayLike
    error: Json


class _Dropped(ServerError):
    """The server closed a connection, and being busy may be its only reason."""


class OpenpiClient(Client):
    """A server at a `ws://` or `wss://` address.

    Args:
        url: The address.
        contract: What the policy was trained on. By default, that is the entry `mate` of the
            server's metadata, if it has one.
        allow: The differences from the contract that the user accepts.
    """

    protocol = "openpi"

    def __init__(
        self, url: str, contract: Contract | None = None, allow: Collection[str] = ()
    ) -> None:
        self.name = client.without_secrets(url)
        self._url = url
        self._socket: ClientConnection | None = None
        self._close_socket: weakref.finalize | None = None
        metadata = self._connect()
        self.close()
        self._declared_sha256 = metadata.get("checkpoint_sha256")
        self.checkpoint_sha256 = str(self._declared_sha256) if self._declared_sha256 else None
        declared = metadata.get("mate")
        if isinstance(declared, dict):
            own = Contract.parse(declared, f"the metadata of {self.name}")
            if contract and _inputs_and_outputs(contract) != _inputs_and_outputs(own):
                raise Mismatch(
                    f"{self.name} says that it has another rate, other cameras or other actions "
                    "than the export behind :trained_on=. Leave that out."
                )
            contract = contract or own
        super().__init__(self.name, contract, allow)

    def _connect(self) -> _Message:
        """Open a new connection. Returns the server's metadata."""
        for _ in range(_TRIES - 1):
            with contextlib.suppress(_Dropped):
                return self._connect_once()
        return self._connect_once()

    def _connect_once(self) -> _Message:
        self.close()
        key = client.api_key()
        exits = contextlib.ExitStack()
        try:
            connection = connect(
                self._url,
                compression=None,
                max_size=client.MAX_ANSWER_BYTES,
                timeout=client.CONNECT_S,
                open_timeout=client.ANSWER_S,
                close_timeout=1,
                ping_interval=None,  # a server that computes answers no ping
                additional_headers={"Authorization": f"Api-Key {key}"} if key else None,
            )
            self._socket = exits.enter_context(connection)
        except (OSError, ValueError, WebSocketException) as error:
            refusal = self.unreachable(str(error).replace(self._url, self.name))
            if isinstance(error, InvalidMessage | ConnectionClosed | ConnectionResetError):
                raise _Dropped(refusal) from error
            raise refusal from error
        self._close_socket = weakref.finalize(self, exits.close)
        return self._exchange(None)

    def _reconnect(self) -> None:
        if self._connect().get("checkpoint_sha256") != self._declared_sha256:
            raise ServerError(f"{self.name} now serves other weights than when this run began.")

    def _exchange(self, request: Mapping[str, Array | str] | None) -> _Message:
        """Send the request, if there is one, and wait for the server's next message."""
        assert self._socket is not None
        try:
            if request is not None:
                self._socket.send(msgpack.packb(request, default=_pack_array))
            answer = self._socket.recv(client.ANSWER_S)
            if isinstance(answer, str):  # openpi's server sends a traceback as text
                raise self.failed(answer)
            return cast(_Message, dict(msgpack.unpackb(answer, object_hook=_unpack_array)))
        except TimeoutError:
            self.close()
            raise self.silent() from None
        except (OSError, WebSocketException) as error:
            self.close()
            if _KEEPALIVE_EXPIRED in str(error):
                raise _Dropped(self.lost(error)) from error
            raise self.lost(error) from error
        except (ValueError, TypeError, LookupError, msgpack.UnpackException) as error:
            raise self.garbled(error) from error

    @override
    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._reconnect()  # the protocol has no reset, so each episode has a connection of its own

    @override
    def predict(self, observation: Observation, seed: int) -> ArrayLike:
        request: dict[str, Array | str] = dict(by_dataset_key(observation))
        request["prompt"] = self.instruction
        answer = self._ask(request)
        if "actions" in answer:
            return answer["actions"]
        if "error" in answer:
            raise self.failed(answer["error"])
        keys = ", ".join(map(str, answer))
        raise ServerError(f"The answer of {self.name} has no 'actions', only {keys}.")

    def _ask(self, request: Mapping[str, Array | str]) -> _Message:
        if self._socket is None:
            self._reconnect()
        for _ in range(_TRIES - 1):
            with contextlib.suppress(_Dropped):
                return self._exchange(request)
            self._reconnect()
        return self._exchange(request)

    def close(self) -> None:
        """Close the connection. The next prediction opens a new one."""
        if self._close_socket is not None:
            self._close_socket()
        self._socket = None
        self._close_socket = None

    def __getstate__(self) -> dict[str, object]:
        """A copy opens its own connection."""
        return super().__getstate__() | {"_socket": None, "_close_socket": None}


def _inputs_and_outputs(contract: Contract) -> tuple[object, ...]:
    return contract.control_hz, contract.cameras, contract.image_size, contract.action_names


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
    if b"__npgeneric__" in item:
        return client.safe_dtype(item[b"dtype"]).type(item[b"data"])
    if b"__ndarray__" in item:
        return client.array_from(item[b"data"], item[b"dtype"], item[b"shape"])
    return item
