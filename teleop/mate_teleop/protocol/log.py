"""The messages that tell operators what has happened."""

from typing import Literal, TypedDict

LogKind = Literal[
    "joined",
    "left",
    "ready",
    "calibrated",
    "countdown",
    "cancelled",
    "recording",
    "ended",
    "kept",
    "discarded",
    "restored",
    "scene",
    "fault",
    "stopped",
]


class LogEntry(TypedDict):
    """One change of state. `number` counts from 1, and `time_s` is the Unix time."""

    number: int
    time_s: float
    kind: LogKind
    text: str


class LogMessage(TypedDict):
    """The entries that a connection has not been sent yet, oldest first."""

    type: Literal["log"]
    entries: list[LogEntry]


class Stopped(TypedDict):
    """The last message of a server that stops. `message` says what became of the take."""

    type: Literal["stopped"]
    message: str
    #: False if a take could not be written into the store.
    saved: bool
