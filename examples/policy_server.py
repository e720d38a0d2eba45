"""Serves a policy to `mate eval --policy ws://127.0.0.1:8000`, from any environment that has openpi-client.

Put your model into `infer`. This one only holds the robot's pose.
"""

import sys

import numpy as np
from openpi_client import msgpack_numpy
from websockets.sync.server import serve

#: What the model was trained on. MATE gives it these observations, at this rate.
METADATA = {"mate": {"control_hz": 10, "cameras": ["head"], "image_size": [168, 224]}}


def infer(observation):
    """`observation` has `observation.state`, `observation.images.head` and `prompt`. Returns (steps, 21) actions."""
    action = observation["observation.state"][:21].copy()
    action[:3] = 0
    return np.tile(action, (5, 1))


def answer(socket):
    """MATE connects anew for each episode."""
    socket.send(msgpack_numpy.packb(METADATA))
    for message in socket:
        socket.send(msgpack_numpy.packb({"actions": infer(msgpack_numpy.unpackb(message))}))


if __name__ == "__main__":
    with serve(
        answer, "127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000, max_size=None
    ) as server:
        print(f"ws://127.0.0.1:{server.socket.getsockname()[1]}", flush=True)
        server.serve_forever()
