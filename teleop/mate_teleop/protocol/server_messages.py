"""The JSON messages that a server sends. `scene` has the one that describes the scene."""

from enum import StrEnum
from typing import Literal, NotRequired, TypedDict

from mate_envs.base.json_types import Json, JsonObject


class Phase(StrEnum):
    """Where a session is in its round. `SAVING` also covers discarding and restoring."""

    PRACTICE = "practice"
    COUNTDOWN = "countdown"
    RECORDING = "recording"
    REVIEW = "review"
    SAVING = "saving"


class IceServer(TypedDict):
    """A STUN or TURN server, as a browser's `RTCPeerConnection` takes it."""

    urls: str
    username: NotRequired[str]
    credential: NotRequired[str]


class Welcome(TypedDict):
    """The answer to an accepted hello.

    Attributes:
        seat: The client's robot, or None for a spectator.
        task: The task's id.
        options: The options of the task and the environment.
        cameras: The names of each robot's cameras.
        start: As in `Status`.
        ice_servers: For voice. A spectator gets none.
        rest: The input that asks for the start pose.
        present: The input that asks for the pose that the robot has, or None for a spectator.
    """

    type: Literal["welcome"]
    protocol: int
    seat: str | None
    task: str
    options: JsonObject
    cameras: dict[str, list[str]]
    start: int
    ice_servers: list[IceServer]
    rest: Json
    present: Json


class SeatStatus(TypedDict):
    """Who drives one robot. An empty seat has only `role`, `operator` and `partner`.

    Attributes:
        role: The robot's role in the task.
        operator: The operator's pseudonym, or None.
        partner: The kind of driver that fills an empty seat.
        driving: False if the operator joined during the recording, and waits for the next.
        ready: Whether the operator wants to start recording.
        calibrated: Whether the operator's arms have been measured.
        linked: Whether fresh inputs arrive.
        untracked: Those of `head`, `left` and `right` that have no pose.
        held: The parts of the robot that a returning operator has yet to take over.
        lag_ms: The age of the frame that the newest input answers.
    """

    role: str
    operator: str | None
    partner: NotRequired[str]
    driving: NotRequired[bool]
    ready: NotRequired[bool]
    calibrated: NotRequired[bool]
    linked: NotRequired[bool]
    untracked: NotRequired[list[str]]
    held: NotRequired[list[str]]
    lag_ms: NotRequired[int]


class Status(TypedDict):
    """The state of the session, for one client.

    Attributes:
        phase: The value of a `Phase`.
        seed: The scene's seed.
        start: Counts the resets of the scene.
        milestones: The names of the task's milestones.
        reached: How many of them have been reached.
        failure: Of the episode in review: its failure, or `""` for a success. Otherwise None.
        seats: By robot.
        kept: How many episodes this session has stored.
        successes: How many of those succeeded.
        discarded: How many episodes can be restored.
        seconds_per_success: Over the time with an operator connected. None before a success.
        lines: The text that the client shows.
        buttons: What each of this client's buttons does at present.
        voices: By seat, the number of each connection that has voice.
    """

    type: Literal["status"]
    phase: str
    seed: int
    start: int
    milestones: list[str]
    reached: int
    failure: str | None
    seats: dict[str, SeatStatus]
    kept: int
    successes: int
    discarded: int
    seconds_per_success: float | None
    lines: list[str]
    buttons: dict[str, str]
    voices: dict[str, int]


#: A client's `Signal` on its way to the listener, with the sender's seat and connection number.
RelayedSignal = TypedDict(
    "RelayedSignal", {"type": Literal["signal"], "from": str, "number": int, "data": str}
)
