"""Servers that speak GR00T's and OpenVLA-OFT's protocols, through the codecs that those use.

`benchmarks/vla/check.py` runs the projects' own servers.
"""

import contextlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import msgpack
import numpy as np

from mate_envs.robot.actions import STANDARD

CAMERAS = ["head", "head_wide"]
ACTION_PARTS = {
    "velocity": (0, 3),
    "posture": (3, 5),
    "left_arm": (5, 12),
    "right_arm": (12, 19),
    "left_hand": (19, 20),
    "right_hand": (20, 21),
}
STATE_PARTS = ["gyro", *list(ACTION_PARTS)[1:], "gravity"]
LANGUAGE = "annotation.human.task_description"
#: Each entry differs from every other, and each step from the one before.
CHUNK = (STANDARD.ready() + np.arange(8 * 21).reshape(8, 21) / 1e4).astype(np.float32)


def trained_on(**changes):
    """Writes a `mate.json`, and returns the suffix that names it."""
    content = {"control_hz": 10, "cameras": CAMERAS, "image_size": [48, 64]} | changes
    Path("my däta").mkdir(exist_ok=True)
    Path("my däta/mate.json").write_text(json.dumps(content))
    return f":trained_on={Path('my däta').resolve()}"


def in_parts(chunk=CHUNK):
    return [{key: chunk[None, :, a:b] for key, (a, b) in ACTION_PARTS.items()}, {}]


def modalities(**changes):
    return {
        "video": (CAMERAS, [0]),
        "state": (STATE_PARTS, [0]),
        "action": (list(ACTION_PARTS), list(range(len(CHUNK)))),
        "language": ([LANGUAGE], [0]),
    } | changes


def _to_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return {"__ndarray_class__": True, "as_npy": file.getvalue()}


def _from_npy(item):
    return np.load(io.BytesIO(item["as_npy"])) if "__ndarray_class__" in item else item


@contextlib.contextmanager
def groot(answer=lambda request: in_parts(), config=None, npy=False):
    """`answer` may return bytes, or None to stop the server. With `npy`, it is an older one."""
    import msgpack_numpy
    import zmq

    encode, decode = (_to_npy, _from_npy) if npy else (msgpack_numpy.encode, msgpack_numpy.decode)
    marker = "__ModalityConfig_class__" if npy else "__ModalityConfig__"
    described = {
        kind: {marker: True, "as_json": {"modality_keys": keys, "delta_indices": steps}}
        for kind, (keys, steps) in (config or modalities()).items()
    }
    handlers = {"get_modality_config": lambda _: described, "reset": lambda _: {}}
    stopped = threading.Event()

    def serve(socket):
        with socket:
            while not stopped.is_set():
                if socket.poll(20):
                    request = msgpack.unpackb(socket.recv(), object_hook=decode)
                    reply = handlers.get(request["endpoint"], answer)(request)
                    if reply is None:
                        return
                    is_raw = isinstance(reply, bytes)
                    socket.send(reply if is_raw else msgpack.packb(reply, default=encode))

    with zmq.Context() as context:
        socket = context.socket(zmq.REP)
        socket.linger = 0
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        thread = threading.Thread(target=serve, args=[socket])
        thread.start()
        try:
            yield f"groot://127.0.0.1:{port}"
        finally:
            stopped.set()
            thread.join()


def oft_actions(chunk=CHUNK):
    import json_numpy

    return 200, json.dumps(json_numpy.dumps(list(chunk))).encode()


@contextlib.contextmanager
def oft(answer=lambda request: oft_actions()):
    """`answer` returns a status and a body, or None to hang up."""
    import json_numpy

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = answer(json_numpy.loads(body["encoded"])) if self.path == "/act" else (404, b"")
            if reply is not None:
                with contextlib.suppress(ConnectionError):
                    self.send_response(reply[0])
                    self.end_headers()
                    self.wfile.write(reply[1])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"oft+http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
