"""The head camera, through teleimager's ZeroMQ protocol."""

import json
import math
import re
import time
from typing import TYPE_CHECKING, NamedTuple

from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.settings import LOOPBACK
from mate_data.episode.camera_frames import Box, opened
from mate_envs.base.errors import InputError
from mate_envs.base.options import number, whole_number
from mate_envs.robot import g1

if TYPE_CHECKING:
    import zmq

ROBOTS_COMPUTER = "192.168.123.164"
CONFIG_PORT = 60000
_TIMEOUT_S = 3.0
_MAX_MESSAGE_BYTES = 16 * 2**20
_ADDRESS = re.compile(r"(?P<host>[\w.-]+)(?::(?P<port>\d+))?", re.ASCII)
_FIX = (
    "Give it the cam_config_server.yaml of docs/how_to/head_camera.md, "
    "and start it as `teleimager-server --rs`."
)


class CameraAddress(NamedTuple):
    """teleimager's host, and the port on which it serves its configuration."""

    host: str
    port: int


def _connect(endpoint: str, subscribe: bool) -> "zmq.Socket[bytes]":
    """Returns a socket for the newest image or, without `subscribe`, for requests."""
    import zmq  # of an optional extra

    context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
    socket = context.socket(zmq.SUB if subscribe else zmq.REQ)
    socket.setsockopt(zmq.LINGER, 0)
    socket.setsockopt(zmq.MAXMSGSIZE, _MAX_MESSAGE_BYTES)
    if subscribe:
        socket.setsockopt(zmq.CONFLATE, 1)
        socket.setsockopt(zmq.SUBSCRIBE, b"")
    socket.connect(endpoint)
    return socket


def camera_address(host: str | None, interface: str) -> CameraAddress:
    """Check the option `camera_host`.

    Args:
        host: `HOST`, `HOST:PORT`, or None for the usual one.
        interface: The robot's network interface. On `lo`, the usual host is this machine.

    Returns:
        Where teleimager answers.
    """
    default = "127.0.0.1" if interface == LOOPBACK else ROBOTS_COMPUTER
    match = _ADDRESS.fullmatch(default if host is None else str(host))
    if not match:
        raise InputError(
            f"camera_host must be HOST or HOST:PORT, such as {ROBOTS_COMPUTER}, not {host!r}."
        )
    port = whole_number("The camera's port", int(match["port"] or CONFIG_PORT), 1, 65535)
    return CameraAddress(match["host"], port)


def checked_fovy(fovy_deg: float) -> float:
    """Returns `fovy_deg`, unless it is too narrow to be cropped to the simulated camera's view."""
    return number("camera_fovy_deg", fovy_deg, g1.CAMERAS["head"].fovy_deg, 120)


def crop(width: int, height: int, fovy_deg: float) -> Box:
    """The part of a real image that the simulated camera would see.

    Args:
        width: The image's width in pixels.
        height: Its height in pixels.
        fovy_deg: Its vertical field of view.

    Returns:
        Left, top, right and bottom, from 0 to 1.
    """
    simulated_extent = math.tan(math.radians(g1.CAMERAS["head"].fovy_deg) / 2)
    real_extent = math.tan(math.radians(fovy_deg) / 2)
    height_share = simulated_extent / real_extent
    width_share = height_share * g1.CAMERA_ASPECT * height / width
    if width_share > 1.001:
        raise RobotError(
            f"The head image is {width} x {height}, "
            "which is narrower than the simulated camera's 4:3."
        )
    width_share = min(width_share, 1)
    left = (1 - width_share) / 2
    top = (1 - height_share) / 2
    right = (1 + width_share) / 2
    bottom = (1 + height_share) / 2
    return left, top, right, bottom


def find_stream(address: CameraAddress) -> str:
    """Ask teleimager at `address` for the head camera, and return the endpoint of its images."""
    host, port = address
    with _connect(f"tcp://{host}:{port}", subscribe=False) as socket:
        socket.send(b"GET_DATA")
        if not socket.poll(round(1000 * _TIMEOUT_S)):
            raise RobotError(f"teleimager does not answer at {host}:{port}. {_FIX}")
        answer = socket.recv()
    try:
        head = json.loads(answer)["head_camera"]
        if head["enable_zmq"] and not head.get("binocular"):
            image_port = whole_number("zmq_port", head["zmq_port"], 1, 65535)
            return f"tcp://{host}:{image_port}"
    except (ValueError, LookupError, TypeError):
        pass
    raise RobotError(f"teleimager offers no single head image over ZeroMQ. {_FIX}")


class Stream:
    """The camera's images.

    An image that repeats the last one byte for byte comes from a frozen camera, and is not new.

    Args:
        endpoint: From `find_stream`.

    Attributes:
        jpeg: The newest image.
    """

    def __init__(self, endpoint: str) -> None:
        self.endpoint = endpoint
        self.jpeg = b""
        self._received_at = time.monotonic()
        self._socket = _connect(endpoint, subscribe=True)

    def poll(self, wait_s: float = 0) -> bool:
        """Wait up to `wait_s` for an image, and return whether there is a new one."""
        if not self._socket.poll(int(1000 * wait_s)):
            return False
        jpeg = self._socket.recv()
        if jpeg == self.jpeg:
            return False
        self.jpeg = jpeg
        self._received_at = time.monotonic()
        return True

    @property
    def age_s(self) -> float:
        """The time since the last new image."""
        return time.monotonic() - self._received_at

    def first_size(self) -> tuple[int, int]:
        """Wait for an image, and return its width and height."""
        if not self.poll(_TIMEOUT_S):
            raise RobotError(
                f"No image comes from {self.endpoint}. "
                f"Check the D435's cable and serial number. {_FIX}"
            )
        return opened(self.jpeg).size

    def close(self) -> None:
        """Stop listening."""
        self._socket.close()
