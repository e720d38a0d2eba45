"""The client for GR00T's protocol: requests and replies over ZeroMQ."""

from collections.abc import Collection, Mapping

import msgpack
import numpy as np
import zmq
from typing_extensions import override

from mate_data.datasets.groups import action_groups, state_groups
from mate_envs.base.arrays import Array
from mate_envs.observations.spaces import PRIVILEGED_KEY, Observation
from mate_policies.contract import Contract
from mate_policies.contract_checks import Mismatch
from mate_policies.drivers.servers import client
from mate_policies.drivers.servers.client import ClientWithContract, ServerError
from mate_policies.drivers.servers.groot_messages import Modality, pack, unpack

_NO_MODALITY = Modality([], [0], takes_npy=False)


class GrootClient(ClientWithContract):
    """A server at a `groot://` address.

    The server names the cameras and the parts of the state and the action that its policy has.
    They must be those of an export's `meta/modality.json`.

    Args:
        url: The address.
        contract: What the policy was trained on.
        allow: The differences from that which the user accepts.
    """

    protocol = "GR00T"
    default_port = 5555

    def __init__(self, url: str, contract: Contract | None, allow: Collection[str] = ()) -> None:
        super().__init__(url, contract, allow)
        self._takes_npy = False
        self._modalities = self._checked(self._call("get_modality_config"))
        self._takes_npy = self._modalities["action"].takes_npy

    def _checked(self, answer: object) -> dict[str, Modality]:
        """The server's modalities by kind, if this robot has all that they ask for."""
        if not isinstance(answer, dict) or not isinstance(answer.get("action"), Modality):
            raise self.garbled("its get_modality_config does not describe an action")
        state = list(state_groups(self.layout))
        if self.contract.environment_state_names:
            state.append(PRIVILEGED_KEY)
        action = list(action_groups(self.layout))
        offered = {"video": self.contract.cameras, "state": state, "action": action}
        modalities = {}
        for kind in (*offered, "language"):
            modality = answer.get(kind, _NO_MODALITY)
            if not isinstance(modality, Modality):
                raise self.garbled(f"its get_modality_config does not describe the {kind}")
            steps = range(len(modality.steps)) if kind == "action" else [0]
            if modality.steps != list(steps):
                raise Mismatch(
                    f"{self.name} has the delta_indices {modality.steps} for the {kind}. MATE "
                    "sends only the present observation, and executes one action in each step."
                )
            modalities[kind] = modality
        for kind, keys in offered.items():
            wanted = modalities[kind].keys
            lacks_some = kind == "action" and set(wanted) != set(keys)
            if lacks_some or not set(wanted) <= set(keys):
                raise Mismatch(
                    f"{self.name} has the {kind} keys {wanted}, but its training data has {keys}. "
                    "Check the server's --embodiment-tag, and the export behind :trained_on=."
                )
        return modalities

    @override
    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._call("reset", {"options": None})

    @override
    def predict(self, observation: Observation, seed: int) -> Array:
        parts = {
            name: observation["agent_pos"][entries]
            for name, entries in state_groups(self.layout).items()
        }
        parts[PRIVILEGED_KEY] = observation.get(PRIVILEGED_KEY)
        keys = {kind: modality.keys for kind, modality in self._modalities.items()}
        # Every value has a batch of one, and then one step.
        request = {
            "video": {key: observation["pixels"][key][None, None] for key in keys["video"]},
            "state": {key: parts[key].astype(np.float32)[None, None] for key in keys["state"]},
            "language": {key: [[self.instruction]] for key in keys["language"]},
        }
        return self._joined(self._call("get_action", {"observation": request, "options": None}))

    def _joined(self, answer: object) -> Array:
        """The chunk of whole actions, from an answer that has one chunk for each part."""
        if not isinstance(answer, list) or not answer or not isinstance(answer[0], dict):
            raise self.garbled(f"it answered {answer!r:.60}, not [actions, info]")
        chunks: list[Array] = []
        for name, entries in action_groups(self.layout).items():
            if not isinstance(answer[0].get(name), np.ndarray):
                raise ServerError(f"The answer of {self.name} has no array {name!r}.")
            chunk = answer[0][name]
            size = entries.stop - entries.start
            steps = len(chunks[0]) if chunks else None
            is_batch_of_one = chunk.ndim == 3 and len(chunk) == 1
            if not is_batch_of_one or chunk.shape[2] != size or steps not in (None, chunk.shape[1]):
                raise ServerError(
                    f"{self.name} gave {name} the shape {chunk.shape}, "
                    f"not (1, {steps or 'steps'}, {size})."
                )
            chunks.append(chunk[0])
        return np.concatenate(chunks, axis=1)

    def _call(self, endpoint: str, data: Mapping[str, object] | None = None) -> object:
        request: dict[str, object] = {"endpoint": endpoint}
        if data is not None:
            request["data"] = data
        if key := client.api_key():
            request["api_token"] = key
        message = self._exchange(pack(request, self._takes_npy))
        try:
            answer = unpack(message)
        except (ValueError, TypeError, LookupError, msgpack.UnpackException) as error:
            raise self.garbled(error) from error
        if isinstance(answer, dict) and "error" in answer:
            raise self.failed(answer["error"])
        return answer

    def _exchange(self, request: bytes) -> bytes:
        """Each request has a socket of its own, so a late answer is never taken for the next."""
        with zmq.Context() as context, context.socket(zmq.REQ) as socket:
            socket.linger = 0
            socket.ipv6 = ":" in self._host
            socket.maxmsgsize = client.MAX_ANSWER_BYTES
            # ZeroMQ waits in silence for a server that is not there, unless it is told otherwise.
            socket.immediate = True
            socket.sndtimeo = round(1000 * client.CONNECT_S)
            with socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as disconnections:
                host = f"[{self._host}]" if socket.ipv6 else self._host
                try:
                    socket.connect(f"tcp://{host}:{self._port}")
                    socket.send(request)
                except zmq.Again:
                    reason = f"there was no connection within {client.CONNECT_S} s."
                    raise self.unreachable(reason) from None
                except zmq.ZMQError as error:
                    raise self.unreachable(error) from error
                ready, _, _ = zmq.select([socket, disconnections], [], [], client.ANSWER_S)
                if socket in ready:
                    return socket.recv()
        if ready:
            limit = client.MAX_ANSWER_BYTES // 2**20
            raise self.lost(f"the server has stopped, or its answer has more than {limit} MiB.")
        raise self.silent()
