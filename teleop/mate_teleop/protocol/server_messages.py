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


class Preview(TypedDict):
    """The answer to a `Peek`, in words for people.

    Attributes:
        title: The task's name.
        seat: The token's robot, or None for a spectator.
        roles: The role of each robot.
        instructions: What each robot is to do in the present scene.
        operator: The pseudonym of who has the seat, or None.
    """

    type: Literal["preview"]
    title: str
    seat: str | None
    roles: dict[str, str]
    instructions: dict[str, str]
    operator: str | None


class Welcome(TypedDict):
    """The answer to an accepted hello.

    Attributes:
        seat: The client's robot, or None for a spectator.
        name: The operator's pseudonym as the session spells it, or None for a spectator.
        session: Random text that is new at each start of the server.
        task: The task's id.
        options: The options of the task and the environment.
        action_mode: The environment's action mode.
        cameras: The names of each robot's cameras.
        start: As in `Status`.
        ice_servers: For voice. A spectator gets none.
        rest: The input that asks for the start pose.
        present: The input that asks for the pose that the robot has, or None for a spectator.
    """

    type: Literal["welcome"]
    protocol: int
    seat: str | None
    name: str | None
    session: str
    task: str
    options: JsonObject
    action_mode: str
    cameras: dict[str, list[str]]
    start: int
    ice_servers: list[IceServer]
    rest: Json
    present: Json


class SeatStatus(TypedDict):
    """Who drives one robot. An empty seat has only `role`, `operator`, `partner` and `notes`.

    Attributes:
        role: The robot's role in the task.
        operator: The operator's pseudonym, or None.
        partner: The kind of driver that fills an empty seat.
        driving: False if the operator joined during the recording, and waits for the next.
        ready: Whether the operator wants to start recording.
        learning: Whether the operator is in the guided practice.
        calibrated: Whether the operator's arms have been measured.
        linked: Whether fresh inputs arrive.
        untracked: Those of `head`, `left` and `right` that have no pose.
        held: The parts of the robot that a returning operator has yet to take over.
        menu_button: The button that a bare hand's menu holds down, or None.
        lag_ms: The age of the frame that the newest input answers.
        notes: All of that in words, and whether the operator is watching the take.
    """

    role: str
    operator: str | None
    partner: NotRequired[str]
    driving: NotRequired[bool]
    ready: NotRequired[bool]
    learning: NotRequired[bool]
    calibrated: NotRequired[bool]
    linked: NotRequired[bool]
    untracked: NotRequired[list[str]]
    held: NotRequired[list[str]]
    menu_button: NotRequired[str | None]
    lag_ms: NotRequired[int]
    notes: list[str]


class TakeStatus(TypedDict):
    """The episode in review.

    Attributes:
        number: Its number in the session.
        ticks: Its length.
        watching: Whether this client's frames show it. Their `tick` is then the episode's.
        playing: Whether it plays, and is not paused.
    """

    number: int
    ticks: int
    watching: bool
    playing: bool


class Words(TypedDict):
    """The parts of a status's `lines`, for a client that arranges them itself.

    Attributes:
        headline: The phase.
        roles: The role of each robot.
        instructions: What each robot is to do.
        milestones: The task's milestones.
        counts: The session's totals.
        hints: What this client's operator should do next, or why their last press did nothing.
    """

    headline: str
    roles: dict[str, str]
    instructions: dict[str, str]
    milestones: list[str]
    counts: str
    hints: list[str]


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
        waiting: Those of `buttons` that do not count yet, so soon after a change.
        take: The episode in review, or None.
        words: The parts of `lines`.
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
    waiting: list[str]
    take: TakeStatus | None
    words: Words
    voices: dict[str, int]


class HandCue(TypedDict):
    """What helps an operator to grasp with one hand.

    Attributes:
        grip: How far the hand is told to close, from 0 to 1.
        touching: Whether it touches anything but itself.
        in_reach: The prop that it would get by closing, in words, or None.
        holding: The prop that it holds, in words, or None.
        surface_m: The height of what is straight below its grasp point.
    """

    grip: float
    touching: bool
    in_reach: str | None
    holding: str | None
    surface_m: float


class HandCues(TypedDict):
    """The cues of the left and the right hand. They are sent when they change."""

    type: Literal["hands"]
    hands: list[HandCue]


#: A client's `Signal` on its way to the listener, with the sender's seat and connection number.
RelayedSignal = TypedDict(
    "RelayedSignal", {"type": Literal["signal"], "from": str, "number": int, "data": str}
)
