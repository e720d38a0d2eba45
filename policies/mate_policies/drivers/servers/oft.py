"""The client for OpenVLA-OFT's protocol: JSON over HTTP, with arrays in base 64."""

import base64
import http.client
import json
import time
from collections.abc import Collection
from contextlib import closing
from http import HTTPStatus
from typing import Any, cast

from numpy.typing import ArrayLike
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.observations.spaces import Observation
from mate_policies.contract import Contract
from mate_policies.drivers.servers import client
from mate_policies.drivers.servers.client import ClientWithContract

_BUSY = (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.TOO_MANY_REQUESTS)
_BUSY_WAIT_S = 0.5
_ENDPOINT = "/act"


class OftClient(ClientWithContract):
    """A server at an `oft+http://` or `oft+https://` address.

    Its policy gets the first camera of the training data as `full_image`, and the others as wrist
    images, in order.

    Args:
        url: The address.
        contract: What the policy was trained on.
        allow: The differences from that which the user accepts.
    """

    protocol = "OpenVLA-OFT"
    default_port = 8777

    def __init__(self, url: str, contract: Contract | None, allow: Collection[str] = ()) -> None:
        self._is_https = url.startswith("oft+https:")
        if self._is_https:
            self.default_port = http.client.HTTPS_PORT
        super().__init__(url, contract, allow)
        if not self.contract.cameras:
            raise InputError("OpenVLA-OFT needs images, and that training data has none.")
        self._connect().close()

    @override
    def predict(self, observation: Observation, seed: int) -> ArrayLike:
        first, *others = [observation["pixels"][camera] for camera in self.contract.cameras]
        request = {
            "full_image": first,
            **{f"wrist_image_{number}": image for number, image in enumerate(others)},
            "state": observation["agent_pos"],
            "instruction": self.instruction,
        }
        # As text inside the JSON, arrays reach the policy whichever JSON parser its server has.
        body = json.dumps({"encoded": json.dumps(request, default=_pack_array)})
        content = self._post_when_free(body.encode())
        try:
            answer = json.loads(content, object_hook=_unpack_array)
            if isinstance(answer, str) and answer != "error":
                answer = json.loads(answer, object_hook=_unpack_array)
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            raise self.garbled(error) from error
        if isinstance(answer, str):
            raise self.failed(f"it answered {answer!r}, and only its own log says why.")
        if isinstance(answer, dict):
            raise self.failed(answer)
        return cast(ArrayLike, answer)

    def _post_when_free(self, body: bytes) -> bytes:
        deadline = time.monotonic() + client.ANSWER_S
        status, content = self._post(body)
        while status in _BUSY and time.monotonic() < deadline:
            time.sleep(_BUSY_WAIT_S)
            status, content = self._post(body)
        if status in _BUSY:
            raise self.failed(f"it was busy for {client.ANSWER_S} s (HTTP {status}).")
        if status != HTTPStatus.OK:
            raise self.failed(f"HTTP {status}, {content[:200].decode(errors='replace')!r}")
        return content

    def _post(self, body: bytes) -> tuple[int, bytes]:
        """Returns the status and the content of the answer."""
        path = self._address.path.rstrip("/").removesuffix(_ENDPOINT) + _ENDPOINT
        if self._address.query:
            path += f"?{self._address.query}"
        headers = {"Content-Type": "application/json"}
        if key := client.api_key():
            headers["Authorization"] = f"Api-Key {key}"
        with closing(self._connect()) as connection:
            try:
                connection.request("POST", path, body, headers)
                with connection.getresponse() as response:
                    content = response.read(client.MAX_ANSWER_BYTES + 1)
            except TimeoutError:
                raise self.silent() from None
            except OSError as error:
                raise self.lost(error) from error
            except http.client.HTTPException as error:
                raise self.garbled(repr(error)) from error
        if len(content) > client.MAX_ANSWER_BYTES:
            raise self.garbled(f"its answer has more than {client.MAX_ANSWER_BYTES // 2**20} MiB")
        return response.status, content

    def _connect(self) -> http.client.HTTPConnection:
        kind = http.client.HTTPSConnection if self._is_https else http.client.HTTPConnection
        try:
            connection = kind(self._host, self._port, timeout=client.CONNECT_S)
            connection.connect()
        except (OSError, ValueError, http.client.InvalidURL) as error:
            raise self.unreachable(error) from error
        connection.sock.settimeout(client.ANSWER_S)
        return connection


def _pack_array(array: Array) -> dict[str, object]:
    """An array as the library `json_numpy` encodes it."""
    data = base64.b64encode(array.tobytes()).decode()
    return {"__numpy__": data, "dtype": array.dtype.str, "shape": array.shape}


def _unpack_array(item: dict[str, Any]) -> object:  # json calls it with every object it reads
    if "__numpy__" not in item:
        return item
    return client.array_from(base64.b64decode(item["__numpy__"]), item["dtype"], item["shape"])
