"""The head camera, through teleimager's ZeroMQ protocol."""

import json
import math
import re
import time
from typing import Any

from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.settings import LOOPBACK
from mate_data.episode.camera_frames import Box, opened
from mate_envs.base.errors import InputError
from mate_envs.base.options import number, whole_number
from mate_envs.robot import g1

ROBOTS_COMPUTER, CONFIG_PORT = "192.168.123.164", 60000
_PATIENCE_S, _MOST_BYTES = 3.0, 16 * 2**20
_ADDRESS = re.compile(r"([\w.-]+)(?::(\d+))?", re.ASCII)
_FIX = "Give it the cam_config_server.yaml of docs/head_camera.md, and start it as `teleimager-server --rs`."


def _socket(kind: str, endpoint: str, **options: Any) -> Any:
    import zmq

    socket: Any = zmq.Context.instance().socket(getattr(zmq, kind))
    for name, value in {"LINGER": 0, "MAXMSGSIZE": _MOST_BYTES, **options}.items():
        socket.setsockopt(getattr(zmq, name), value)
    socket.connect(endpoint)
    return socket


def camera_address(host: str | None, interface: str) -> tuple[str, int]:
    """teleimager's host, and the port of its configuration."""
    usual = "127.0.0.1" if interface == LOOPBACK else ROBOTS_COMPUTER
    if not (match := _ADDRESS.fullmatch(usual if host is None else str(host))):
        raise InputError(
            f"camera_host must be HOST or HOST:PORT, such as {ROBOTS_COMPUTER}, not {host!r}."
        )
    return match[1], whole_number("The camera's port", int(match[2] or CONFIG_PORT), 1, 65535)


def checked_fovy(fovy_deg: float) -> float:
    """A narrower camera cannot be cropped to the simulated one's view."""
    return number("camera_fovy_deg", fovy_deg, g1.CAMERAS["head"].fovy_deg, 120)


def crop(width: int, height: int, fovy_deg: float) -> Box:
    """The part of an image that the simulated camera would see."""
    tall = math.tan(math.radians(g1.CAMERAS["head"].fovy_deg) / 2) / math.tan(
        math.radians(fovy_deg) / 2
    )
    wide = tall * g1.CAMERA_ASPECT * height / width
    if wide > 1.001:
        raise RobotError(
            f"The head image is {width} x {height}, which is narrower than the simulated camera's 4:3."
        )
    return (1 - min(wide, 1)) / 2, (1 - tall) / 2, (1 + min(wide, 1)) / 2, (1 + tall) / 2


def find_stream(host: str, port: int) -> str:
    """Asks teleimager where the head camera's images are."""
    with _socket("REQ", f"tcp://{host}:{port}") as socket:
        socket.send(b"GET_DATA")
        if not socket.poll(1000 * _PATIENCE_S):
            raise RobotError(f"teleimager does not answer at {host}:{port}. {_FIX}")
        answer = socket.recv()
    try:
        head = json.loads(answer)["head_camera"]
        if head["enable_zmq"] and not head.get("binocular"):
            return f"tcp://{host}:{whole_number('zmq_port', head['zmq_port'], 1, 65535)}"
    except (ValueError, LookupError, TypeError):
        pass
    raise RobotError(f"teleimager offers no single head image over ZeroMQ. {_FIX}")


class Stream:
    """Keeps the newest JPEG. One that repeats the last, byte for byte, comes from a frozen camera and is not new."""

    def __init__(self, endpoint: str) -> None:
        self.endpoint, self.jpeg, self._heard = endpoint, b"", time.monotonic()
        self._socket = _socket("SUB", endpoint, CONFLATE=1, SUBSCRIBE=b"")

    def poll(self, wait_s: float = 0) -> bool:
        """Whether there is a new image."""
        if (
            fresh := bool(self._socket.poll(1000 * wait_s))
            and (jpeg := self._socket.recv()) != self.jpeg
        ):
            self.jpeg, self._heard = jpeg, time.monotonic()
        return fresh

    @property
    def age_s(self) -> float:
        return time.monotonic() - self._heard

    def first_size(self) -> tuple[int, int]:
        """Waits for an image, and gives its width and height."""
        if not self.poll(_PATIENCE_S):
            raise RobotError(
                f"No image comes from {self.endpoint}. Check the D435's cable and serial number. {_FIX}"
            )
        return opened(self.jpeg).size

    def close(self) -> None:
        self._socket.close()
