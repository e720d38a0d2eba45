"""The messages between a server and its clients, and their limits. docs/teleop_protocol.md describes them."""

import json
import math
import struct
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Struct

from mate_envs.base.arrays import Array
from mate_envs.base.errors import MateError

VERSION = 1
PRACTICE, COUNTDOWN, RECORDING, REVIEW, SAVING = PHASES = (
    "practice",
    "countdown",
    "recording",
    "review",
    "saving",
)
SOCKET_PATH = "/ws"
MAX_MESSAGE_BYTES = 16_384
MAX_MESSAGES_PER_S, MAX_BYTES_PER_S = 200, 200_000
MAX_SPECTATORS = 8
#: The code with which a socket is closed after a refusal.
REFUSED = 4000
_FARTHEST_M = 100

Count = Annotated[int, Meta(ge=0, lt=2**32)]
#: x, y, z in metres, then a quaternion x, y, z, w. As in WebXR and OpenXR: y is up, and -z is ahead.
RawPose = tuple[float, float, float, float, float, float, float]


class Refusal(MateError):
    """What a server will not take. ``code`` is for programs, the text for people."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(text)
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        return Refusal, (self.code, str(self))


class Hello(Struct, tag="hello", frozen=True):
    protocol: int
    token: Annotated[str, Meta(max_length=200)]
    #: False means that a person holds the controls.
    automated: bool
    name: Annotated[str, Meta(min_length=1, max_length=40)]
    device: Annotated[str, Meta(min_length=1, max_length=200)]
    #: Drawn by the client. A new connection with the same one replaces the old one at once.
    client: Annotated[str, Meta(min_length=8, max_length=64)]
    scene: Literal["shapes", "mjcf", "none"] = "none"
    voice: bool = False
    #: A program makes the poses up, for the same body as the welcome's ``rest``. That body needs no calibration.
    virtual: bool = False

    def __post_init__(self) -> None:
        for field, text in (("name", self.name), ("device", self.device)):
            if not text.isprintable() or not text.strip():
                raise ValueError(f"{field} must be printable text, not {text!r}")


def _check_pose(pose: RawPose | None) -> None:
    if pose is None:
        return
    if not math.hypot(*pose[:3]) < _FARTHEST_M or not 0.9 < math.hypot(*pose[3:]) < 1.1:
        raise ValueError(
            f"a pose is a place within {_FARTHEST_M} m and a unit quaternion, not {list(pose)}"
        )


Share = Annotated[float, Meta(ge=0, le=1)]
Axis = Annotated[float, Meta(ge=-1, le=1)]


class Hand(Struct, frozen=True):
    """One controller. Without a ``pose`` it is not tracked."""

    pose: RawPose | None = None
    trigger: Share = 0.0
    squeeze: Share = 0.0
    #: To the right, and forward.
    stick: tuple[Axis, Axis] = (0.0, 0.0)
    #: A and B, or X and Y.
    buttons: tuple[bool, bool] = (False, False)

    def __post_init__(self) -> None:
        _check_pose(self.pose)


class Input(Struct, tag="input", frozen=True):
    #: The client's own count. Frames say which input was applied.
    seq: Count
    #: The newest frame that the client had.
    frame: Count
    head: RawPose | None = None
    left: Hand = Hand()
    right: Hand = Hand()
    #: Changes whenever the origin of the poses does.
    space: Count = 0
    #: Whether the controls that discard a take and restore one are down. Each must be held for a second.
    discard: bool = False
    restore: bool = False

    def __post_init__(self) -> None:
        _check_pose(self.head)

    @property
    def hands(self) -> tuple[Hand, Hand]:
        return self.left, self.right


class Seen(Struct, tag="seen", frozen=True):
    """What a client sends in place of inputs."""

    frame: Count


class Signal(Struct, tag="signal", frozen=True):
    """For setting up voice. ``data`` is passed on to the operator in the seat ``to``."""

    to: Annotated[str, Meta(max_length=40)]
    data: str


Message = Hello | Input | Seen | Signal


def parse(text: str | bytes) -> Message:
    """Raises a ``Refusal`` that says what is wrong, and where."""
    try:
        if not isinstance(text, str):
            raise ValueError("a client's messages are JSON text, not binary")
        fields = json.loads(
            text
        )  # unlike msgspec's, this reader lets a NaN get as far as the field that holds it
        if (
            isinstance(fields, dict)
            and fields.get("type") == "hello"
            and fields.get("protocol") != VERSION
        ):
            raise Refusal(
                "wrong_version",
                f"This server speaks protocol {VERSION}. Use the client that came with it.",
            )
        message: Message = msgspec.convert(fields, Message)
    except (ValueError, RecursionError, OverflowError, msgspec.ValidationError) as error:
        raise Refusal("malformed", f"Malformed message: {error!s:.300}") from None
    return message


def encode(message: Message) -> str:
    return msgspec.json.encode(message).decode()


class View(NamedTuple):
    """Where the robot stands in the operator's tracking space: the point of the floor below it, and its heading.

    ``scale`` is the robot's metres per metre of the operator's.
    """

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    yaw: float = 0.0
    scale: float = 1.0


_HEADER = struct.Struct("<dIIIHHHH5f")


class Frame(NamedTuple):
    """The one binary message. ``pose`` is ``qpos``, ``mocap_pos`` and ``mocap_quat``, flat."""

    time_s: float
    number: int
    tick: int
    seq: int
    lag_ticks: int
    following: int
    left_touches: int
    right_touches: int
    view: View
    pose: Array

    def pack(self) -> bytes:
        return _HEADER.pack(*self[:-2], *self.view) + self.pose.astype("<f4", copy=False).tobytes()

    @classmethod
    def unpack(cls, content: bytes) -> "Frame":
        fields = _HEADER.unpack_from(content)
        return cls._make(
            (*fields[:-5], View(*fields[-5:]), np.frombuffer(content, "<f4", offset=_HEADER.size))
        )
