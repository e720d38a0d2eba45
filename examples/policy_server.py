"""Serves a policy to `mate eval --policy ws://127.0.0.1:8000`. It needs only openpi-client.

    python examples/policy_server.py [PORT]

Put your model into `infer`. The one here only holds the robot's pose.
"""

import sys

import numpy as np
from openpi_client import msgpack_numpy
from websockets.sync.server import serve

# What the model was trained on. MATE gives it these observations, at this rate.
METADATA = {
    "mate": {
        "action_mode": "standard",
        "control_hz": 10,
        "cameras": ["head"],
        "image_size": [168, 224],
    }
}


def infer(observation):
    """Compute a chunk of actions.

    Args:
        observation: A dict with `observation.state`, `observation.images.head` and `prompt`.

    Returns:
        Actions of shape (steps, 21), in physical units.
    """
    action = np.zeros(21, np.float32)
    action[3:] = observation["observation.state"][3:21]  # the measured posture and grips
    return np.tile(action, (5, 1))


def serve_episode(socket):
    """Answer one connection. MATE opens a new one for each episode."""
    socket.send(msgpack_numpy.packb(METADATA))
    for message in socket:
        actions = infer(msgpack_numpy.unpackb(message))
        socket.send(msgpack_numpy.packb({"actions": actions}))


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 8000
    with serve(serve_episode, "127.0.0.1", port, max_size=None) as server:
        print(f"ws://127.0.0.1:{server.socket.getsockname()[1]}", flush=True)
        server.serve_forever()
