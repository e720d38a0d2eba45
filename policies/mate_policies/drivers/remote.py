"""A policy in another process or on another machine, behind openpi's WebSocket protocol."""

import contextlib
import os
import weakref
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

import msgpack
import numpy as np
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from mate_envs.base.errors import InputError, MateError
from mate_envs.observations.spaces import Observation
from mate_policies.contract import Contract
from mate_policies.drivers.chunks import ChunkDriver, by_dataset_key

CONNECT_S, ANSWER_S, MAX_ANSWER_BYTES = 10, 300, 64 * 2**20


class ServerError(MateError):
    """A policy server cannot be reached, or gave no actions."""


def _pack_array(array: np.ndarray) -> dict[bytes, Any]:
    return {
        b"__ndarray__": True,
        b"data": array.tobytes(),
        b"dtype": array.dtype.str,
        b"shape": array.shape,
    }


def _unpack_array(item: dict[Any, Any]) -> Any:
    if b"__ndarray__" not in item and b"__npgeneric__" not in item:
        return item
    if (dtype := np.dtype(item[b"dtype"])).kind not in "fiubSU":
        raise ValueError(f"an array of type {dtype}")
    if b"__npgeneric__" in item:
        return dtype.type(item[b"data"])
    return np.frombuffer(item[b"data"], dtype).reshape(item[b"shape"])


class Remote(ChunkDriver):
    """If the server's metadata has a ``mate`` entry, that says what it observes, as a checkpoint's mate.json does."""

    obs_mode = "pixels"

    def __init__(self, url: str, allow: Collection[str] = ()) -> None:
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise InputError(f"{url} is not a URL: {error}") from error
        self.name = (
            f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"  # without any secret
        )
        self._url = url
        self._socket: ClientConnection | None = None
        metadata = self._connect()
        self.close()
        self._sha256 = metadata.get("checkpoint_sha256")
        declared = metadata.get("mate")
        contract = (
            Contract.parse(declared, f"the metadata of {self.name}")
            if isinstance(declared, dict)
            else None
        )
        super().__init__(self.name, contract, allow)

    def _connect(self) -> dict[str, Any]:
        """Returns the server's metadata."""
        self.close()
        key, exits = os.environ.get("MATE_POLICY_KEY"), contextlib.ExitStack()
        try:
            self._socket = exits.enter_context(
                connect(
                    self._url,
                    compression=None,
                    max_size=MAX_ANSWER_BYTES,
                    open_timeout=CONNECT_S,
                    close_timeout=1,
                    ping_interval=None,  # a server that computes answers no ping
                    additional_headers={"Authorization": f"Api-Key {key}"} if key else None,
                )
            )
        except (OSError, ValueError, WebSocketException) as error:
            reason = str(error).replace(self._url, self.name)
            raise ServerError(f"No policy server answers at {self.name}: {reason}") from error
        self._close = weakref.finalize(self, exits.close)
        return self._ask(None, CONNECT_S)

    def _ask(self, request: dict[str, Any] | None, wait_s: float) -> dict[str, Any]:
        assert self._socket is not None
        try:
            if request is not None:
                self._socket.send(msgpack.packb(request, default=_pack_array))
            if isinstance(answer := self._socket.recv(wait_s), str):
                raise ServerError(
                    f"The policy at {self.name} failed: {answer.strip().rpartition(chr(10))[2]:.300}"
                )
            return dict(msgpack.unpackb(answer, object_hook=_unpack_array))
        except TimeoutError:
            self.close()
            raise ServerError(
                f"The policy at {self.name} did not answer within {wait_s} s."
            ) from None
        except (OSError, WebSocketException) as error:
            raise ServerError(f"The connection to {self.name} was lost: {error}") from error
        except (ValueError, TypeError, LookupError, msgpack.UnpackException) as error:
            raise ServerError(
                f"{self.name} does not speak openpi's protocol: it sent {error}."
            ) from error

    def reset(self, seed: int) -> None:
        """The protocol has no reset, so each episode has a connection of its own."""
        super().reset(seed)
        if self._connect().get("checkpoint_sha256") != self._sha256:
            raise ServerError(f"{self.name} now serves other weights than when this run began.")

    def describe(self) -> dict[str, Any]:
        return super().describe() | (
            {"checkpoint_sha256": str(self._sha256)} if self._sha256 else {}
        )

    def predict(self, observation: Observation, seed: int) -> Any:
        if self._socket is None:
            self._connect()
        answer = self._ask(by_dataset_key(observation) | {"prompt": self.instruction}, ANSWER_S)
        if "actions" not in answer:
            raise ServerError(
                f"The answer of {self.name} has no 'actions', only {', '.join(map(str, answer))}."
            )
        return answer["actions"]

    def close(self) -> None:
        if self._socket is not None:
            self._close()
            self._socket = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy connects anew."""
        return vars(self) | {"_socket": None, "_close": None}
