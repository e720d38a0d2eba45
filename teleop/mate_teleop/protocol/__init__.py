"""The messages between a server and its clients. See docs/reference/teleop_protocol.md."""

from mate_teleop.protocol.client_messages import (
    Hand,
    Hello,
    Input,
    Message,
    RawPose,
    SceneFormat,
    Seen,
    Signal,
    encode,
    parse,
)
from mate_teleop.protocol.frame import Frame, View
from mate_teleop.protocol.limits import (
    MAX_BYTES_PER_S,
    MAX_MESSAGE_BYTES,
    MAX_MESSAGES_PER_S,
    MAX_SCENE_BYTES,
    MAX_SPECTATORS,
    REFUSED,
    SOCKET_PATH,
    VERSION,
    Refusal,
)
from mate_teleop.protocol.server_messages import (
    IceServer,
    Phase,
    RelayedSignal,
    SeatStatus,
    Status,
    Welcome,
)

__all__ = [
    "MAX_BYTES_PER_S",
    "MAX_MESSAGES_PER_S",
    "MAX_MESSAGE_BYTES",
    "MAX_SCENE_BYTES",
    "MAX_SPECTATORS",
    "REFUSED",
    "SOCKET_PATH",
    "VERSION",
    "Frame",
    "Hand",
    "Hello",
    "IceServer",
    "Input",
    "Message",
    "Phase",
    "RawPose",
    "Refusal",
    "RelayedSignal",
    "SceneFormat",
    "SeatStatus",
    "Seen",
    "Signal",
    "Status",
    "View",
    "Welcome",
    "encode",
    "parse",
]
