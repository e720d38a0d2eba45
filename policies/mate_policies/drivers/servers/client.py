"""What the clients of all protocols share: limits, errors, and arrays that hold no code."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from urllib.parse import SplitResult, urlsplit

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, MateError
from mate_envs.base.json_types import JsonObject
from mate_envs.observations.spaces import Observation
from mate_policies.contract import Contract
from mate_policies.drivers.chunks import ChunkDriver

#: How long a server's machine may take to accept a connection.
CONNECT_S = 10
#: How long a server may take for anything else. It may be busy with another worker's request, and
#: its first one may include the compilation of its model.
ANSWER_S = 300
MAX_ANSWER_BYTES = 64 * 2**20
#: Numbers and text. An array of Python objects is refused, since it would have to be unpickled.
_SAFE_ARRAY_KINDS = "fiubSU"


class ServerError(MateError):
    """A policy server cannot be reached, or gave no actions."""


class Client(ChunkDriver):
    """A policy server as a driver. Without a contract, it observes pixels.

    Attributes:
        protocol: Whose protocol it speaks.
        checkpoint_sha256: Identifies the server's weights, if the server or the user has done so.
    """

    obs_mode = "pixels"
    protocol: str
    checkpoint_sha256: str | None = None

    @override
    def chunk(self, observation: Observation) -> Array:
        actions = super().chunk(observation)
        if len(actions) < (self.n_action_steps or 0):
            raise InputError(
                f"n_action_steps is {self.n_action_steps}, "
                f"but {self.name} gives chunks of only {len(actions)}."
            )
        return actions

    @override
    def describe(self) -> JsonObject:
        description = super().describe()
        if self.checkpoint_sha256:
            description["checkpoint_sha256"] = self.checkpoint_sha256
        return description

    def unreachable(self, reason: object) -> ServerError:
        """Returns the error for a server that takes no connection, with the `reason`."""
        return ServerError(f"No policy server answers at {self.name}: {reason}")

    def lost(self, reason: object) -> ServerError:
        """Returns the error for a connection that ended before the answer, with the `reason`."""
        return ServerError(f"The connection to {self.name} was lost: {reason}")

    def silent(self) -> ServerError:
        """Returns the error for a server that took too long."""
        return ServerError(f"The policy at {self.name} did not answer within {ANSWER_S} s.")

    def failed(self, report: object) -> ServerError:
        """Returns the error for a server that has sent this `report` in place of actions."""
        last_line = str(report).strip().rpartition("\n")[2]
        return ServerError(f"The policy at {self.name} failed: {last_line:.300}")

    def garbled(self, reason: object) -> ServerError:
        """Returns the error for an answer that cannot be decoded, with the `reason`."""
        return ServerError(
            f"{self.name} does not speak {self.protocol}'s protocol: {reason!s:.300}"
        )


class ClientWithContract(Client):
    """The client of a server that says nothing about the rate and the images that it needs.

    Args:
        url: The server's address.
        contract: What the policy was trained on. None is refused.
        allow: The differences from that which the user accepts.

    Attributes:
        default_port: The port of a URL that names none.
    """

    contract: Contract
    default_port: int

    def __init__(self, url: str, contract: Contract | None, allow: Collection[str] = ()) -> None:
        name = without_secrets(url)
        if contract is None:
            raise InputError(
                f"A server of {self.protocol} does not say which rate and images its policy needs. "
                f"Name the export that it was trained on, or that export's mate.json, as in "
                f"{name}:trained_on=my_dataset"
            )
        # Its trainer has ignored any depth images.
        super().__init__(name.rstrip("/"), replace(contract, depth=False), allow)
        self._address = _split(url)
        try:
            self._port = self._address.port or self.default_port
        except ValueError as error:
            raise InputError(
                f"{name} is not a URL: {error}. Its suffixes may be :trained_on=, "
                ":n_action_steps=, :checkpoint_sha256= and :allow=."
            ) from error
        if not self._address.hostname:
            raise InputError(f"{name} names no host, such as 127.0.0.1.")
        self._host = self._address.hostname


def api_key() -> str | None:
    """Returns the key that the user has set for policy servers, if any."""
    key = os.environ.get("MATE_POLICY_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("MATE_POLICY_KEY must be one line of ASCII characters.")
    return key or None


def without_secrets(url: str) -> str:
    """Returns `url` without its user, password and query, which must not get into results."""
    parts = _split(url)
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host}{parts.path}"


def _split(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError as error:
        raise InputError(f"{url} is not a URL: {error}") from error


def safe_dtype(description: object) -> np.dtype:
    """Returns the type that a server names in `description`. An unsafe one is a `ValueError`."""
    if not isinstance(description, str):
        raise ValueError("it sent an array of type object or record")
    dtype = np.dtype(description)
    if dtype.kind not in _SAFE_ARRAY_KINDS:
        raise ValueError(f"it sent an array of type {dtype}")
    return dtype


def array_from(data: bytes, dtype: object, shape: Sequence[int]) -> Array:
    """Returns the array with this `dtype` and `shape` whose memory is `data`."""
    return np.frombuffer(data, safe_dtype(dtype)).reshape(shape)
