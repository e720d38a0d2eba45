"""The messages between a client and the control process.

The *client* is the user's program. Each message is a dict, and its `kind` says which one.

A control process may outlive an upgrade, and the new version must still be able to release the
robot. So `Ask`, `Release`, `Status`, `Refusal` and the `protocol` of `Attach` never change.
"""

from typing import Final, Literal, TypeAlias, TypedDict

from deploy_g1.protocol.settings import LimitValues, SettingValues

#: Raise it when a message changes its meaning.
PROTOCOL = 4


class Attach(TypedDict):
    """Asks to become the one client that drives the robot. A `Status` answers it.

    Attributes:
        protocol: The client's `PROTOCOL`.
        settings: Must equal those that the control process was started with.
        step_s: How long each action lasts.
        limits: The speed limits.
        camera: The ZeroMQ address of the images to watch, or `""`.
        terminal: The device whose keys to read, or `""`.
    """

    kind: Literal["attach"]
    protocol: int
    settings: SettingValues
    step_s: float
    limits: LimitValues
    camera: str
    terminal: str


class Detach(TypedDict):
    """The client leaves. A `Status` answers it."""

    kind: Literal["detach"]


class Ask(TypedDict):
    """Asks for a `Status`. Any program may send it."""

    kind: Literal["ask"]


class Release(TypedDict):
    """Asks to give the robot up. Any program may send it, and a `Status` answers it."""

    kind: Literal["release"]


class Start(TypedDict):
    """Asks the operator for a trial. Reports repeat the number `trial`."""

    kind: Literal["start"]
    trial: int


class Act(TypedDict):
    """The action of one step.

    Attributes:
        action: The bytes of a float32 array.
        step: The step's number in the trial, from 1.
        time: When the step begins, by `time.monotonic`.
    """

    kind: Literal["act"]
    action: bytes
    step: int
    time: float


class Stop(TypedDict):
    """Ends the trial. `reason` becomes its `failure`, and `detail` is a sentence."""

    kind: Literal["stop"]
    reason: str
    detail: str


class Report(TypedDict):
    """What the control process read and did in one tick.

    Attributes:
        trial: The number of the latest `Start`.
        step: The number of the latest `Act`.
        phase: A value of `Phase`.
        reason: Why the trial ended, or `""`.
        detail: The same as a sentence.
        time: When the tick began, by `time.monotonic`.
        state_age_s: The age of the readings.
        is_standin: Whether the robot is the stand-in.
        mode_machine: The robot's build.
        proprio: `agent_pos`, `joint_pos` and `joint_vel`, each as the bytes of a float32 array.
        action: The action in force, within the limits, as the bytes of a float32 array.
    """

    kind: Literal["report"]
    trial: int
    step: int
    phase: str
    reason: str
    detail: str
    time: float
    state_age_s: float
    is_standin: bool
    mode_machine: int
    proprio: dict[str, bytes]
    action: bytes


#: The key under which a `Status` has the settings.
STATUS_SETTINGS: Final = "hookup"
#: The phase of the control process, and the settings that it was started with.
Status = TypedDict(  # noqa: UP013
    "Status", {"kind": Literal["status"], "phase": str, "hookup": SettingValues}
)


class Refusal(TypedDict):
    """The control process refuses a message, for the reason in `detail`, and hangs up."""

    kind: Literal["refusal"]
    detail: str


#: What a client sends.
Request: TypeAlias = Attach | Detach | Ask | Release | Start | Act | Stop
#: What the control process sends.
Reply: TypeAlias = Report | Status | Refusal
