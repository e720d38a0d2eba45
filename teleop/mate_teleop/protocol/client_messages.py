"""The messages that a client sends. They are untrusted, so parsing checks every field."""

import json
import math
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from mate_envs.robot.g1 import MAX_LEAN_RAD
from mate_teleop.protocol.hand_joints import JOINT_COUNT, Point, check_joints
from mate_teleop.protocol.limits import MAX_NAME_CHARACTERS, VERSION, Refusal

_MAX_DISTANCE_M = 100

Count = Annotated[int, Meta(ge=0, lt=2**32)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Axis = Annotated[float, Meta(ge=-1, le=1)]
Lean = Annotated[float, Meta(ge=0, le=MAX_LEAN_RAD)]
Joints = Annotated[tuple[Point, ...], Meta(min_length=JOINT_COUNT, max_length=JOINT_COUNT)]
SceneFormat = Literal["shapes", "mjcf", "none"]
#: x, y, z in metres, then a quaternion x, y, z, w. As in WebXR and OpenXR, y is up and -z ahead.
RawPose = tuple[float, float, float, float, float, float, float]


def _check_pose(pose: RawPose | None) -> None:
    if pose is None:
        return
    # Both comparisons are false for a NaN.
    is_near = math.hypot(*pose[:3]) < _MAX_DISTANCE_M
    is_unit = 0.9 < math.hypot(*pose[3:]) < 1.1
    if not (is_near and is_unit):
        raise ValueError(
            f"a pose is a place within {_MAX_DISTANCE_M} m and a unit quaternion, not {list(pose)}"
        )


def is_pseudonym(name: str) -> bool:
    """Whether `name`, without its stray spaces, can be an operator's."""
    tidy = " ".join(name.split())
    return tidy.isprintable() and 1 <= len(tidy) <= MAX_NAME_CHARACTERS


def _check_name(name: str) -> None:
    if not is_pseudonym(name):
        raise Refusal(
            "malformed",
            f"The name must be printable text of 1 to {MAX_NAME_CHARACTERS} characters, "
            "and not only spaces. Choose another pseudonym.",
        )


class Peek(Struct, tag="peek", frozen=True):
    """In place of a hello: asks what the `token` is for, and takes no seat."""

    token: Annotated[str, Meta(max_length=200)]


class Hello(Struct, tag="hello", frozen=True):
    """A client's first message.

    Attributes:
        protocol: The protocol's version.
        token: From the link. It decides the seat.
        automated: False only if a person holds the controls.
        name: The operator's pseudonym.
        device: What the inputs come from.
        client: Random text. A new connection with the same text replaces the old one at once.
        scene: The form in which the client wants the scene.
        voice: Whether the client takes part in voice calls.
        virtual: Whether a program makes the poses up, for the same body as the welcome's `rest`.
            That body needs no calibration.
        assisted: Whether the client wants the aids for a person: it gets `hands` messages, B plays
            the take in review, and its presses wait as a person's do, even if it is `automated`.
    """

    protocol: int
    token: Annotated[str, Meta(max_length=200)]
    automated: bool
    name: str
    device: Annotated[str, Meta(min_length=1, max_length=200)]
    client: Annotated[str, Meta(min_length=8, max_length=64)]
    scene: SceneFormat = "none"
    voice: bool = False
    virtual: bool = False
    assisted: bool = False

    def __post_init__(self) -> None:
        _check_name(self.name)
        if not self.device.isprintable() or not self.device.strip():
            raise ValueError(f"device must be printable text, not {self.device!r}")


class Hand(Struct, frozen=True):
    """One controller, or one bare hand.

    Attributes:
        pose: The controller's grip pose, or the pose of the bare hand's wrist joint. None if it is
            not tracked.
        trigger: Closes the robot's hand.
        squeeze: The side button. It pinches in the whole-body mode, and is otherwise the clutch.
        stick: The deflection to the right, and forward.
        buttons: Whether X and Y (left), or A and B (right), are down.
        joints: The positions of a bare hand's joints, in the space of the poses.
    """

    pose: RawPose | None = None
    trigger: Fraction = 0.0
    squeeze: Fraction = 0.0
    stick: tuple[Axis, Axis] = (0.0, 0.0)
    buttons: tuple[bool, bool] = (False, False)
    joints: Joints | None = None

    def __post_init__(self) -> None:
        _check_pose(self.pose)
        if self.joints is None:
            return
        if self.pose is None:
            raise ValueError("joints need the wrist's pose")
        check_joints(self.joints, self.pose[:3])


class Input(Struct, tag="input", frozen=True):
    """The state of an operator's headset and controllers.

    Attributes:
        seq: The client's own count. Frames say which input was applied.
        frame: The number of the newest frame that the client had.
        head: The head's pose, or None if it is not tracked.
        left: The left controller or hand.
        right: The right controller or hand.
        space: Changes whenever the origin of the poses does.
        discard: Whether the control that discards an episode is down. It must be held for 1 s.
        restore: The same for restoring an episode.
        learning: Whether the operator is in the guided practice.
        clutch: Whether the clutch of both hands is down. Only the whole-body mode reads it.
        lean: The lean in radians, for a client that has no head to bow.
    """

    seq: Count
    frame: Count
    head: RawPose | None = None
    left: Hand = Hand()
    right: Hand = Hand()
    space: Count = 0
    discard: bool = False
    restore: bool = False
    learning: bool = False
    clutch: bool = False
    lean: Lean | None = None

    def __post_init__(self) -> None:
        _check_pose(self.head)

    @property
    def hands(self) -> tuple[Hand, Hand]:
        """The left and the right controller."""
        return self.left, self.right


class Seen(Struct, tag="seen", frozen=True):
    """Acknowledges the frame with the number `frame`. A client sends it in place of inputs."""

    frame: Count


class Signal(Struct, tag="signal", frozen=True):
    """For setting up voice. The server passes `data` on to the operator in the seat `to`."""

    to: Annotated[str, Meta(max_length=40)]
    data: str


class Watch(Struct, tag="watch", frozen=True):
    """Shows the sender the take in review, in place of the scene. Nobody else sees it.

    Attributes:
        take: The take's number. If another is in review, or none, nothing happens.
        tick: The state to go to. None stops watching.
        playing: Whether it plays on from there.
    """

    take: Count
    tick: Count | None = None
    playing: bool = False


Message = Hello | Peek | Input | Seen | Signal | Watch


def parse(text: str | bytes) -> Message:
    """Read and check a client's message.

    Args:
        text: What came through the socket.

    Returns:
        The message. Unknown fields are ignored.

    Raises:
        Refusal: It says what is wrong, and in which field.
    """
    try:
        if not isinstance(text, str):
            raise ValueError("a client's messages are JSON text, not binary")
        # Unlike msgspec's reader, this one accepts a NaN, so the refusal can name its field.
        fields = json.loads(text)
        is_hello = isinstance(fields, dict) and fields.get("type") == "hello"
        if is_hello and fields.get("protocol") != VERSION:
            raise Refusal(
                "wrong_version",
                f"This server speaks protocol {VERSION}. Use the client that came with it.",
            )
        message: Message = msgspec.convert(fields, Message)
    except (ValueError, RecursionError, OverflowError, msgspec.ValidationError) as error:
        raise Refusal("malformed", f"Malformed message: {error!s:.300}") from None
    return message


def encode(message: Message) -> str:
    """Returns `message` as the JSON text to send."""
    return msgspec.json.encode(message).decode()
